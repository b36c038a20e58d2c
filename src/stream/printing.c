#include "stream/printing.h"

// A deep stack gives a hundred times the text of a sample without one.
enum {
    USUAL_TEXT = 128 << 10, // of a batch
    MOST_TEXT = 512 << 10   // later samples are left to the reading thread
};

void printing_run(struct sample_printer printer, struct batch *batch, size_t worker) {
    struct pending *items = batch->items.items;
    size_t left = 0, tried = 0;
    for (size_t i = 0; i < batch->items.count; i++) {
        struct stream_item *item = batch_item(batch, i);
        if (i + 2 < batch->items.count)
            prefetch_bytes(items[i + 2].item.stack, 128);
        bool has_room = batch->text.size < MOST_TEXT;
        tried += has_room;
        if (!has_room || item->kind != ITEM_SAMPLE ||
            !printer.print(printer.context, worker, item, &batch->text)) {
            items[left++] = items[i];
        } else if (left && items[left - 1].item.kind == ITEM_TEXT) {
            *vec_last(&batch->text_ends) = batch->text.size;
        } else {
            items[left++] = (struct pending){.item.kind = ITEM_TEXT};
            vec_push(&batch->text_ends, batch->text.size);
        }
    }
    batch->items.count = left;
    batch->most_records = min_u64(1 + tried * USUAL_TEXT / (batch->text.size + 1), BATCH_RECORDS);
}
