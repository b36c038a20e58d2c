#include "base/threads/parallel_print.h"

enum {
    PARTS_PER_WORKER = 3
};

struct part {
    struct task task;
    void (*print)(void *context, size_t index, struct output *text);
    void *context;
    size_t index;
    struct output text;
};

static void print_part(void *context, size_t worker) {
    (void)worker;
    struct part *part = context;
    struct output text = part->text; // so that no two workers write to one cache line
    text.size = 0;
    part->print(part->context, part->index, &text);
    part->text = text;
}

void parallel_print(struct workers *workers, size_t count,
                    void (*print)(void *context, size_t index, struct output *text), void *context,
                    struct output *out) {
    size_t ring_size = min_u64(count, PARTS_PER_WORKER * workers_count(workers)), started = 0;
    if (ring_size < 2 || workers_count(workers) == 1) {
        for (size_t i = 0; i < count && !out->errnum; i++)
            print(context, i, out);
        return;
    }
    AUTO_FREE struct part *ring = NEW_ARRAY(struct part, ring_size);
    for (size_t done = 0; done < started || (started < count && !out->errnum); done++) {
        for (; started < count && started < done + ring_size && !out->errnum; started++) {
            struct part *part = &ring[started % ring_size];
            *part = (struct part){
                {.run = print_part, .context = part}, print, context, started, part->text};
            workers_start(workers, &part->task);
        }
        struct part *oldest = &ring[done % ring_size];
        workers_wait(workers, &oldest->task);
        output_block(out, oldest->text.data, oldest->text.size);
    }
    for (size_t i = 0; i < ring_size; i++)
        output_deinit(&ring[i].text);
}
