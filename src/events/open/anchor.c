#include "events/open/anchor.h"

#include <errno.h>

#include "events/open/fallback.h"
#include "events/uprobe.h"

static const struct event_spec *inherited_uprobe(const struct opener *opener) {
    AUTO_FREE char *definitions = NULL;
    VEC_EACH (item, &opener->list->specs) {
        const struct event_spec *spec = *item;
        if (!spec->tracepoint || !spec->event.attr.inherit || !spec->event.ids.count)
            continue;
        if (!definitions)
            definitions = uprobe_definitions(opener->counters->kernel);
        if (uprobe_is_among(definitions, spec->tracepoint))
            return spec;
    }
    return NULL;
}

// Since Linux 6.12 an inherited event may read its counter in samples, and is then never swapped.
// One that is not inherited only makes the thread's own children differ from it and each other.
static int open_anchor(const struct kernel *kernel, pid_t tid, bool inherited) {
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = PERF_ATTR_SIZE_VER0,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID,
                                   .inherit = inherited,
                                   .disabled = true,
                                   .exclude_kernel = true};
    return open_placed(kernel, &attr, (struct placement){.tid = tid, .cpu = -1, .group_fd = -1});
}

struct error *open_anchors(struct opener *opener) {
    struct counters *counters = opener->counters;
    const struct event_spec *probe = counters->threads.count ? inherited_uprobe(opener) : NULL;
    if (!probe)
        return NULL;
    bool inherited = true;
    VEC_EACH (thread, &counters->threads) {
        int fd = open_anchor(counters->kernel, thread->tid, inherited);
        if (fd == -EINVAL && inherited)
            fd = open_anchor(counters->kernel, thread->tid, inherited = false);
        if (fd >= 0)
            vec_push(&counters->anchors, fd);
        else if (fd != -ESRCH)
            return error_system(-fd, "cannot open %s", probe->event.name);
    }
    if (!inherited)
        notes_add(opener->notes,
                  "before Linux 6.12, %s can miss calls once a child starts processes of its own; "
                  "-a misses none",
                  probe->event.name);
    return NULL;
}
