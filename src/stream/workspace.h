// What all recordings that are analysed together share.
#pragma once

#include "base/containers/string_pool.h"
#include "stream/script_view.h"
#include "stream/stacks.h"

struct workspace {
    struct workers *workers;
    struct notes *notes; // not owned
    struct modules *modules;
    struct stacks *stacks;
    uint32_t stacks_generation; // grows when `stacks` is replaced
    struct string_pool *comms;  // thread names; for the thread that reads
    struct module *unknown;     // [unknown]
    enum frame_view frame_view; // which frames stacks show, where a recording has script frames
    bool live;
};

// 0 jobs means all CPUs.
struct workspace *workspace_create(const struct module_search *search, size_t jobs,
                                   struct notes *notes);
void workspace_destroy(struct workspace *workspace);
DEFINE_AUTO(workspace);
