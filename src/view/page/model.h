// A profile reduced to what the page needs: one tree of all stacks, and for each thread the weights
// of its nodes in each step of time.
#pragma once

#include "base/containers/map.h"
#include "view/export/export.h"
#include "view/export/stack_tree.h"

struct page_function {
    struct page_function_key {
        uint32_t name, module, category;
    } key;
    uint32_t module, category; // as shown: the key may leave them out
};

struct page_thread {
    struct page_thread_key {
        int32_t recording, pid, tid;
    } key;
    const char *comm; // the last that it had
};

struct page_track {
    struct page_track_key {
        uint32_t event, thread, state;
    } key;
    uint32_t rows;
};

struct page_row {
    uint32_t track, step;
    uint32_t span; // how many more steps its weights are spread over, evenly
    uint32_t node;
    uint32_t self; // how far above the node the symbol is that its samples count for
    uint64_t samples, weight, time_ns;
};

static inline void page_row_add(struct page_row *sum, const struct page_row *row) {
    sum->samples += row->samples;
    sum->weight += row->weight;
    sum->time_ns += row->time_ns;
}

struct page_model {
    struct string_pool names, modules;
    struct map functions, threads, tracks;
    struct stack_tree tree; // labelled with positions in `functions`
    VEC(struct page_row) rows;
    uint64_t step_ns, steps;
};

void page_model_init(struct page_model *model);
void page_model_deinit(struct page_model *model);

// Adds every moment, under the name of its thread. The page numbers events as the profile does.
void page_model_add_moments(struct page_model *model, const struct export_request *request);
// Adds one event as number `side`, without time or threads, and with functions known by name alone.
void page_model_add_side(struct page_model *model, const struct export_request *request,
                         uint32_t side);
