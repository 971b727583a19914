#include "harness/profile/sites/page_model.h"

#include "allocators/internal/sizes.h"
#include "base/memory.h"

enum { PAGE_BYTES = 4096, MOST_SMALL_BYTES = PAGE_BYTES / 4, GRAIN = 16 };

typedef struct ht_model_page {
    uint32_t live_bytes;
    uint32_t epoch; /* of its latest object */
    uint32_t next_open;
    bool is_open;
} model_page;

static uint32_t room_for(uint64_t size) {
    return (uint32_t)ht_round_up(ht_max(size, 1), GRAIN);
}

static void open_page(ht_page_model *model, uint32_t page) {
    model->pages[page].is_open = true;
    model->pages[page].next_open = model->first_open;
    model->first_open = page + 1;
}

uint32_t ht_page_model_place(ht_page_model *model, uint64_t size) {
    if (size > MOST_SMALL_BYTES) {
        return HT_NO_PAGE;
    }
    while (model->first_open &&
           model->pages[model->first_open - 1].live_bytes + room_for(size) > PAGE_BYTES) {
        model->pages[model->first_open - 1].is_open = false;
        model->first_open = model->pages[model->first_open - 1].next_open;
    }
    if (!model->first_open) {
        model->pages = ht_make_room(model->pages, &model->room, model->count, sizeof(model_page));
        model->pages[model->count] = (model_page){0};
        open_page(model, (uint32_t)model->count++);
    }
    model_page *page = &model->pages[model->first_open - 1];
    page->live_bytes += room_for(size);
    page->epoch = model->epoch;
    return model->first_open - 1;
}

void ht_page_model_remove(ht_page_model *model, uint32_t page, uint64_t size) {
    if (page != HT_NO_PAGE) {
        model->pages[page].live_bytes -= room_for(size);
        if (!model->pages[page].is_open && model->pages[page].live_bytes <= PAGE_BYTES / 2) {
            open_page(model, page);
        }
    }
}

uint64_t ht_page_model_pinned(const ht_page_model *model, uint32_t page, uint64_t size) {
    if (page == HT_NO_PAGE || model->pages[page].epoch == model->epoch) {
        return 0;
    }
    const uint64_t live = model->pages[page].live_bytes;
    return live <= PAGE_BYTES / 4 ? (PAGE_BYTES - live) * room_for(size) / live : 0;
}
