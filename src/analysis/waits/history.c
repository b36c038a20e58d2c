#include "analysis/waits/history.h"

struct history *history_create(struct workspace *workspace, const struct history_options *options) {
    struct history *history = NEW(struct history);
    history->workspace = workspace;
    history->options = *options;
    history->names = names_create(workspace->stacks, options->name_detail, workspace->workers);
    history->stacks = MAP_OF(struct history_stack, stack);
    return history;
}

void history_destroy(struct history *history) {
    if (!history)
        return;
    VEC_EACH (thread, &history->threads) {
        vec_free(&thread->waits);
        vec_free(&thread->programs);
        vec_free(&thread->samples);
    }
    vec_free(&history->threads);
    vec_free(&history->wakeups);
    MAP_EACH (struct history_stack, stack, &history->stacks)
        free(stack->functions);
    map_deinit(&history->stacks);
    names_destroy(history->names);
    free(history);
}

const struct function *history_function(const struct history *history, uint32_t stack) {
    if (stack == HISTORY_NONE)
        return NULL;
    struct call_chain chain = history_chain(history, stack);
    uint32_t frame = history_stack(history, stack)->site.frame;
    return frame < chain.depth ? call_chain_at(chain, frame) : NULL;
}

size_t count_before(const void *items, size_t count, size_t item_size, uint64_t time) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (load_u64((const char *)items + middle * item_size) < time)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

const struct program *history_program(const struct history_thread *thread, uint64_t time) {
    return &thread->programs.items[max_u64(COUNT_BEFORE(&thread->programs, time), 1) - 1];
}

const struct command_line *history_arguments(const struct history *history,
                                             const struct history_thread *thread, uint64_t time) {
    const struct program *program = history_program(&history->threads.items[thread->leader], time);
    return program->arguments.size ? &program->arguments : NULL;
}

struct call_chain wakeup_chain(const struct history *history, const struct wakeup *wakeup) {
    if (wakeup->by_exit)
        return (struct call_chain){0};
    struct call_chain chain = history_chain(history, wakeup->stack);
    if (wakeup->in_interrupt)
        chain.depth = interrupt_depth_of(chain);
    return chain;
}
