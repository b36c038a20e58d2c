// A profile reduced to what the page needs: one tree of all stacks, and rows that give the weights
// of its nodes for each track and step of time.
//
// The tree's nodes are numbered depth first, so the subtree of a node is a run of numbers, and the
// page gets any frame's total as the difference of two running sums.
#pragma once

#include "analysis/diff/diff.h"
#include "view/export/export.h"
#include "view/export/stack_tree.h"
#include "view/frame_class.h"

struct page_function {
    struct page_function_key {
        uint32_t name, module, category; // a comparison goes by the name alone
    } key;
    uint32_t module, category;
};

struct page_node {
    uint32_t parent, function, depth;
    uint32_t end; // the first node after its subtree
};

struct page_thread {
    struct task_id id;
    const char *comm; // the last that it had
};

struct page_track {
    struct page_track_key {
        uint32_t event, thread;
        uint32_t state;    // 0 for running, else 1 + an enum wait_reason
        uint32_t complete; // its stacks reach their thread's first function
    } key;
    uint32_t rows;
};

struct page_row {
    uint32_t track, step;
    uint32_t span; // how many more steps its weights are spread over, evenly
    uint32_t node;
    uint32_t inlined; // how many of its innermost frames are, so how far above the symbol is
    uint64_t samples, weight, time_ns;
};

struct page_model {
    struct string_pool names, modules;
    struct map functions, threads, tracks;
    VEC(struct page_node) nodes;
    VEC(struct page_row) rows;
    uint64_t step_ns, steps;
    u32_vec function_of_id; // by the ids of the last profile: 1 + a position in `functions`, or 0
};

// Every stack lies under the name of its thread. Events are numbered as in the profile.
struct page_model page_model_of_profile(const struct export_request *request);
// Without time or threads, and with the names by which the diff matches functions. The two sides
// are events 0 and 1. There is one row for each of their entries, in their order.
struct page_model page_model_of_diff(const struct diff *diff);
void page_model_deinit(struct page_model *model);

// Its position in `threads`, where it is added if need be.
uint32_t page_model_thread(struct page_model *model, struct task_id id, const char *comm);

// The time, on a recording's clock, at which the page's first step begins.
uint64_t page_origin(const struct profile *profile, uint32_t recording);
