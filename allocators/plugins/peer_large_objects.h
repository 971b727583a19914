/* Objects too large to be rows: the peer's container holds a pointer to each. C++17. */
#ifndef HT_PEER_LARGE_OBJECTS_H
#define HT_PEER_LARGE_OBJECTS_H

#include "peer_table.h"

#include <cstring>

namespace peer {

/* `Pointers` is the peer's table for rows of a pointer's size. */
template <class Pointers> class boxed final : public table {
  public:
    explicit boxed(const ht_table_config &config)
        : table(config), pointers(config), object_bytes(std::max<size_t>(config.max_size, 1)) {
    }
    ~boxed() override {
        release_all();
    }

    size_t spawn(size_t count, ht_handle *handles, void **objects) noexcept override {
        const size_t rows = pointers.spawn(count, handles, objects);
        size_t made = 0;
        try {
            for (; made < rows; made++) {
                void *object = memory.allocate(object_bytes);
                std::memcpy(objects[made], &object, sizeof object);
                objects[made] = object;
            }
        } catch (const std::bad_alloc &) {
            pointers.kill(rows - made, handles + made);
        }
        return made;
    }

    void kill(size_t count, const ht_handle *handles) noexcept override {
        for (size_t index = 0; index < count; index++) {
            void *object = nullptr;
            resolve(1, handles + index, &object);
            if (object) {
                memory.release(object, object_bytes);
                pointers.kill(1, handles + index);
            }
        }
    }

    void resolve(size_t count, const ht_handle *handles, void **objects) noexcept override {
        pointers.resolve(count, handles, objects);
        for (size_t index = 0; index < count; index++) {
            objects[index] = objects[index] ? object_in(objects[index]) : nullptr;
        }
    }

    void visit(ht_visitor visitor, void *context) noexcept override {
        void *objects[HT_BATCH_MAX];
        ht_span span = {0, objects, nullptr, 0, nullptr};
        each([&](void *object) {
            objects[span.count++] = object;
            if (span.count == HT_BATCH_MAX) {
                visitor(&span, context);
                span.count = 0;
            }
        });
        if (span.count) {
            visitor(&span, context);
        }
    }

    void clear() noexcept override {
        release_all();
        pointers.clear();
    }

    void trim() noexcept override {
        pointers.trim();
    }

    /* The gaps between the objects belong to malloc, so holes and spare stay unknown. */
    void account(ht_usage &usage) noexcept override {
        ht_usage list = usage;
        pointers.account(list);
        usage.object_bytes = memory.held_bytes();
        usage.metadata_bytes = list.footprint_bytes + sizeof *this - sizeof pointers;
        usage.footprint_bytes = usage.object_bytes + usage.metadata_bytes;
        usage.moved_bytes = 0;
    }

  private:
    static void *object_in(const void *pointer_row) {
        void *object = nullptr;
        std::memcpy(&object, pointer_row, sizeof object);
        return object;
    }

    template <class Action> static void act_on_row(void *pointer_row, void *action) {
        (*static_cast<Action *>(action))(object_in(pointer_row));
    }

    template <class Action> void each(Action action) {
        const ht_visitor visitor = [](const ht_span *span, void *context) {
            ht_span_each(span, act_on_row<Action>, context);
        };
        pointers.visit(visitor, &action);
    }

    void release_all() {
        each([this](void *object) { memory.release(object, object_bytes); });
    }

    Pointers pointers;
    size_t object_bytes;
};

} // namespace peer

#endif
