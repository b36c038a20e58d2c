#include "stream/batch.h"

void batch_clear(struct batch *batch) {
    VEC_EACH (chunk, &batch->chunks)
        chunk_release(*chunk);
    VEC_EACH (space, &batch->spaces)
        space_release(*space);
    arena_deinit(&batch->stacks);
    memset(batch->held, 0, sizeof batch->held);
    batch->items.count = batch->addresses.count = batch->new_hits.count = 0;
    batch->runs.count = batch->chunks.count = batch->spaces.count = 0;
    batch->bytes = batch->damaged_samples = batch->text.size = batch->text_ends.count = 0;
}

void batch_deinit(struct batch *batch) {
    batch_clear(batch);
    vec_free(&batch->items);
    vec_free(&batch->runs);
    vec_free(&batch->addresses);
    vec_free(&batch->new_hits);
    output_deinit(&batch->text);
    vec_free(&batch->text_ends);
    vec_free(&batch->chunks);
    vec_free(&batch->spaces);
}

struct pending pending_keep(const struct pending *pending) {
    struct pending kept = *pending;
    kept.item.record = record_copy(&pending->item.record);
    space_retain(kept.item.user_space);
    space_retain(kept.item.kernel_space);
    return kept;
}

void pending_release(const struct pending *kept) {
    chunk_release(kept->item.record.chunk);
    space_release(kept->item.user_space);
    space_release(kept->item.kernel_space);
}

const struct stack *batch_keep_stack(struct batch *batch, const u32_vec *locations) {
    size_t size = locations->count * sizeof *locations->items;
    struct stack *stack = arena_take(&batch->stacks, sizeof *stack + size);
    stack_fill(stack, locations->items, (uint32_t)locations->count);
    return stack;
}

void batch_give_addresses(struct batch *batch, struct pending *pending, const void *addresses,
                          size_t count) {
    size_t first = batch->addresses.count;
    vec_resize(&batch->addresses, first + count);
    if (count)
        memcpy(batch->addresses.items + first, addresses, count * sizeof(uint64_t));
    pending->first_address = (uint32_t)first;
    pending->item.address_count = (uint32_t)count;
}
