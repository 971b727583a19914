/* Puts one of the C++ standard library's pool resources behind ht_allocator. C++17. */
#ifndef HT_PMR_ALLOCATOR_H
#define HT_PMR_ALLOCATOR_H

#include "backend.h"

#include <atomic>
#include <memory_resource>
#include <mutex>
#include <new>
#include <unordered_map>

namespace peer {

/* The default upstream resource, counted. */
class counting_resource final : public std::pmr::memory_resource {
  public:
    size_t held_bytes() const {
        return total_bytes;
    }

  private:
    void *do_allocate(size_t bytes, size_t alignment) override {
        void *block = std::pmr::new_delete_resource()->allocate(bytes, alignment);
        total_bytes += bytes;
        return block;
    }
    void do_deallocate(void *block, size_t bytes, size_t alignment) override {
        total_bytes -= bytes;
        std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
    }
    bool do_is_equal(const memory_resource &other) const noexcept override {
        return this == &other;
    }

    std::atomic<size_t> total_bytes{0};
};

/* A resource must be given back the alignment that it was asked for, and `free` is told none. This
 * remembers it for the few objects of a trace that ask for more than their table's. */
class alignment_map {
  public:
    explicit alignment_map(counting_resource &upstream) : alignments(&upstream) {
    }

    void put(const void *object, size_t alignment) {
        const std::lock_guard<std::mutex> guard(mutex);
        alignments.emplace(object, alignment);
        count_near(object)++;
    }

    size_t take(const void *object, size_t usual) {
        if (count_near(object) == 0) {
            return usual;
        }
        const std::lock_guard<std::mutex> guard(mutex);
        const auto entry = alignments.extract(object);
        count_near(object) -= entry.empty() ? 0 : 1;
        return entry.empty() ? usual : entry.mapped();
    }

  private:
    /* Spares nearly all other objects the lock and the search. */
    std::atomic<uint32_t> &count_near(const void *object) {
        return counts[reinterpret_cast<uintptr_t>(object) * 0x9E3779B97F4A7C15U >> 56];
    }

    std::atomic<uint32_t> counts[256] = {};
    std::mutex mutex;
    std::pmr::unordered_map<const void *, size_t> alignments;
};

enum { LARGEST_OPTION, CHUNK_OPTION };

inline constexpr ht_option pool_options[] = {
    {"largest", HT_OPTION_BYTES, "0", 0, 1 << 22, nullptr,
     "largest_required_pool_block; 0 is the library's default"},
    {"chunk", HT_OPTION_COUNT, "0", 0, 1 << 20, nullptr,
     "max_blocks_per_chunk; 0 is the library's default"},
    {}};

template <class Resource> class pool {
  public:
    explicit pool(const ht_table_config &config)
        : usual_alignment(config.alignment), overaligned(upstream),
          resource({static_cast<size_t>(config.options[CHUNK_OPTION].number),
                    static_cast<size_t>(config.options[LARGEST_OPTION].number)},
                   &upstream) {
    }

    void *allocate(size_t size, size_t wanted) noexcept {
        const size_t alignment = wanted > usual_alignment ? wanted : usual_alignment;
        void *object = nullptr;
        try {
            object = resource.allocate(rounded(size, alignment), alignment);
            if (alignment > usual_alignment) {
                overaligned.put(object, alignment);
            }
            return object;
        } catch (const std::bad_alloc &) {
            if (object) {
                resource.deallocate(object, rounded(size, alignment), alignment);
            }
            return nullptr;
        }
    }

    void release(void *object, size_t size) noexcept {
        const size_t alignment = overaligned.take(object, usual_alignment);
        resource.deallocate(object, rounded(size, alignment), alignment);
    }

    size_t footprint_bytes() const {
        return sizeof *this + upstream.held_bytes();
    }

  private:
    /* libstdc++ 12 picks a pool by size, so allocate(20, 16) would get blocks 24 bytes apart. */
    static size_t rounded(size_t size, size_t alignment) {
        return (size + alignment - 1) & ~(alignment - 1);
    }

    size_t usual_alignment;
    counting_resource upstream;
    alignment_map overaligned;
    Resource resource;
};

template <class Resource> void *create_pool(const ht_table_config *config) noexcept {
    try {
        return new pool<Resource>(*config);
    } catch (const std::bad_alloc &) {
        return nullptr;
    }
}

template <class Resource>
constexpr ht_allocator describe_pool(const char *name, const char *summary,
                                     uint64_t flags = 0) noexcept {
    using own = pool<Resource>;
    ht_allocator allocator = {};
    allocator.abi = HT_ABI;
    allocator.struct_size = sizeof allocator;
    allocator.name = name;
    allocator.summary = summary;
    allocator.options = pool_options;
    allocator.flags = flags;
    allocator.create = create_pool<Resource>;
    allocator.destroy = [](void *state) { delete static_cast<own *>(state); };
    allocator.allocate = [](void *state, size_t size, size_t alignment) {
        return static_cast<own *>(state)->allocate(size, alignment);
    };
    allocator.free = [](void *state, void *object, size_t size) {
        static_cast<own *>(state)->release(object, size);
    };
    allocator.account = [](void *state, ht_usage *usage) {
        usage->footprint_bytes = static_cast<own *>(state)->footprint_bytes();
    };
    return allocator;
}

} // namespace peer

#endif
