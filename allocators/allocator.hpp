// The arena and the pool for C++17: as a std::pmr::memory_resource, as a standard allocator, and as
// a class's own new and delete.
//
//     inline ht::arena_resource frame_arena;
//     std::vector<Hit, ht::allocator<Hit, frame_arena>> hits;
//     std::pmr::string label(&frame_arena);
//
// A resource must outlive its objects. Without room it throws std::bad_alloc, or aborts in a build
// that has no exceptions.
#ifndef HT_ALLOCATOR_HPP
#define HT_ALLOCATOR_HPP

#include "arena.h"
#include "pool.h"

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <memory_resource>
#include <new>

namespace ht {

namespace detail {

inline constexpr std::size_t plain_alignment = alignof(std::max_align_t);

[[noreturn]] inline void run_out() {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    throw std::bad_alloc();
#else
    std::abort();
#endif
}

// Each living thread has a number from 1, by which it finds its cursor in any arena.
inline constexpr unsigned most_threads = 256;
inline std::atomic<bool> is_number_taken[most_threads + 1];
inline thread_local unsigned thread_number = 0;

struct number_holder {
    ~number_holder() {
        is_number_taken[thread_number] = false;
        thread_number = 0;
    }
};

inline unsigned take_number() {
    static thread_local number_holder holder;
    for (unsigned number = 1; number <= most_threads; number++) {
        if (!is_number_taken[number].exchange(true)) {
            return thread_number = number;
        }
    }
    run_out();
}

} // namespace detail

// For objects of any size that soon die. Up to 256 threads may allocate at once, and any may free.
// An object that outlives its frame does no harm, but keeps its block of 64 KiB from being reused.
class arena_resource final : public std::pmr::memory_resource {
  public:
    arena_resource() {
        ht_setup setup = {};
        setup.alignment = detail::plain_alignment;
        if (!ht_arena_create(&arena, &setup, HT_ARENA_BLOCK_BYTES)) {
            detail::run_out();
        }
    }
    ~arena_resource() override {
        ht_arena_destroy(&arena);
    }
    arena_resource(const arena_resource &) = delete;
    arena_resource &operator=(const arena_resource &) = delete;

    // These two hide the base's, and make no virtual call.
    void *allocate(std::size_t size, std::size_t alignment = detail::plain_alignment) {
        const unsigned number =
            detail::thread_number ? detail::thread_number : detail::take_number();
        void *object = ht_arena_alloc(&arena, &places[number].cursor, size, alignment);
        if (!object) {
            detail::run_out();
        }
        return object;
    }
    void deallocate(void *object, std::size_t size, std::size_t = detail::plain_alignment) {
        ht_arena_free(&arena, &places[detail::thread_number].cursor, object, size);
    }

    // As realloc does. The last object that a thread allocated grows where it is.
    void *reallocate(void *object, std::size_t old_size, std::size_t size) {
        if (object && ht_arena_resize(&arena, &places[detail::thread_number].cursor, object,
                                      old_size, size)) {
            return object;
        }
        void *moved = allocate(size);
        if (object) {
            std::memcpy(moved, object, ht_min(old_size, size));
            deallocate(object, old_size);
        }
        return moved;
    }

    // As in arena.h, no other call may overlap these. The first frees every object at once.
    void reset() {
        ht_arena_reset(&arena);
    }
    void trim() {
        ht_arena_trim(&arena);
    }

  private:
    void *do_allocate(std::size_t size, std::size_t alignment) override {
        return allocate(size, alignment);
    }
    void do_deallocate(void *object, std::size_t size, std::size_t) override {
        deallocate(object, size);
    }
    bool do_is_equal(const std::pmr::memory_resource &other) const noexcept override {
        return this == &other;
    }

    struct alignas(64) place {
        ht_arena_cursor cursor;
    };

    ht_arena arena;
    place places[detail::most_threads + 1] = {}; // the first is for threads that only free
};

// For objects of up to one size, on one thread at a time. A larger or over-aligned request, such as
// a hash table's buckets, goes to operator new.
class pool_resource final : public std::pmr::memory_resource {
  public:
    explicit pool_resource(std::size_t size) : object_bytes(ht_round_up(size, sizeof(ht_handle))) {
        ht_setup setup = {};
        setup.size = object_bytes + sizeof(ht_handle);
        setup.alignment = detail::plain_alignment;
        if (!ht_pool_create(&pool, &setup)) {
            detail::run_out();
        }
    }
    ~pool_resource() override {
        ht_pool_destroy(&pool);
    }
    pool_resource(const pool_resource &) = delete;
    pool_resource &operator=(const pool_resource &) = delete;

    // Each object's handle is kept behind it.
    void *allocate(std::size_t size, std::size_t alignment = detail::plain_alignment) {
        if (!fits(size, alignment)) {
            return std::pmr::new_delete_resource()->allocate(size, alignment);
        }
        ht_handle handle = 0;
        void *object = ht_pool_spawn(&pool, &handle);
        if (!object) {
            detail::run_out();
        }
        std::memcpy(static_cast<char *>(object) + object_bytes, &handle, sizeof handle);
        return object;
    }
    void deallocate(void *object, std::size_t size,
                    std::size_t alignment = detail::plain_alignment) {
        if (!fits(size, alignment)) {
            std::pmr::new_delete_resource()->deallocate(object, size, alignment);
            return;
        }
        ht_handle handle = 0;
        std::memcpy(&handle, static_cast<char *>(object) + object_bytes, sizeof handle);
        ht_pool_kill(&pool, handle);
    }

  private:
    bool fits(std::size_t size, std::size_t alignment) const {
        return size <= object_bytes && alignment <= detail::plain_alignment;
    }
    void *do_allocate(std::size_t size, std::size_t alignment) override {
        return allocate(size, alignment);
    }
    void do_deallocate(void *object, std::size_t size, std::size_t alignment) override {
        deallocate(object, size, alignment);
    }
    bool do_is_equal(const std::pmr::memory_resource &other) const noexcept override {
        return this == &other;
    }

    std::size_t object_bytes;
    ht_pool pool;
};

// It has no state, since its resource is a global one. So a container needs only its type changed.
template <class T, auto &resource> struct allocator {
    using value_type = T;
    template <class U> struct rebind { using other = allocator<U, resource>; };

    allocator() = default;
    template <class U> allocator(const allocator<U, resource> &) noexcept {
    }

    T *allocate(std::size_t count) {
        if (count > SIZE_MAX / object_bytes()) {
            detail::run_out();
        }
        return static_cast<T *>(resource.allocate(count * object_bytes(), alignof(T)));
    }
    void deallocate(T *objects, std::size_t count) noexcept {
        resource.deallocate(objects, count * object_bytes(), alignof(T));
    }

    template <class U> bool operator==(const allocator<U, resource> &) const noexcept {
        return true;
    }
    template <class U> bool operator!=(const allocator<U, resource> &) const noexcept {
        return false;
    }

  private:
    static constexpr std::size_t object_bytes() {
        return sizeof(T); // NOLINT(bugprone-sizeof-expression): T may well be a pointer
    }
};

// `new` and `delete` of a class that derives from this use the resource.
template <auto &resource> struct allocated_from {
    // NOLINTNEXTLINE(misc-new-delete-overloads,cert-dcl54-cpp): its delete needs the size
    static void *operator new(std::size_t size) {
        return resource.allocate(size);
    }
    static void *operator new(std::size_t size, std::align_val_t alignment) {
        return resource.allocate(size, static_cast<std::size_t>(alignment));
    }
    static void operator delete(void *object, std::size_t size) noexcept {
        if (object) {
            resource.deallocate(object, size);
        }
    }
    static void operator delete(void *object, std::size_t size,
                                std::align_val_t alignment) noexcept {
        if (object) {
            resource.deallocate(object, size, static_cast<std::size_t>(alignment));
        }
    }
};

} // namespace ht

#endif
