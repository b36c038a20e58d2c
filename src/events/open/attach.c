// Opens events on running threads, which may be starting more threads meanwhile.
//
// A thread that is born meanwhile has inherited the events if its parent had them already, and
// nothing tells who the parent was: opening them on it could count it twice, and not opening them
// could miss it. But closing an event also takes it from all that inherited it, and only a thread
// that ran can have had any. So we close the events of the threads that ran and open them afresh,
// with the newcomers', until one such round passes without a birth. Later rounds are short, since
// they leave sleeping threads alone.
#include <errno.h>

#include "base/clock.h"
#include "base/containers/map.h"
#include "events/open/fallback.h"
#include "events/open/opener.h"

enum {
    LEAST_ROUNDS = 4,
    MOST_ROUNDS = 1000
};

#define PATIENCE_NS NS_PER_SECOND

struct attached {
    struct target_thread thread;
    int witness; // an event whose time is 0 until the thread runs, or negative
};

struct attachment {
    struct opener *opener;
    const struct kernel *kernel;
    struct map threads; // of struct attached
    thread_vec listed;
    size_t denied;
    struct error *denial; // the first
};

static void close_witness(const struct kernel *kernel, int witness) {
    if (witness >= 0)
        kernel->close(kernel->context, witness);
}

static void attachment_deinit(struct attachment *attachment) {
    MAP_EACH (struct attached, attached, &attachment->threads)
        close_witness(attachment->kernel, attached->witness);
    map_deinit(&attachment->threads);
    vec_free(&attachment->listed);
    error_free(attachment->denial);
}

static int open_witness(const struct kernel *kernel, pid_t tid) {
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = PERF_ATTR_SIZE_VER0,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
                                   .exclude_kernel = true};
    return open_placed(kernel, &attr, (struct placement){.tid = tid, .cpu = -1, .group_fd = -1});
}

static bool may_have_run(const struct kernel *kernel, int witness) {
    uint64_t count_and_time[2];
    return witness < 0 ||
           kernel->read(kernel->context, witness, count_and_time, sizeof count_and_time) !=
               sizeof count_and_time ||
           count_and_time[1];
}

static void detach_those_that_ran(struct attachment *attachment) {
    const struct kernel *kernel = attachment->kernel;
    for (size_t i = attachment->threads.count; i--;) {
        struct attached attached = *(struct attached *)map_at(&attachment->threads, i);
        if (may_have_run(kernel, attached.witness)) {
            close_witness(kernel, attached.witness);
            map_remove(&attachment->threads, &attached.thread);
        }
    }
    struct counters *counters = attachment->opener->counters;
    size_t kept = 0;
    VEC_EACH (counter, &counters->all) {
        if (counter->tid < 0 ||
            map_find(&attachment->threads, &(struct target_thread){counter->pid, counter->tid}))
            counters->all.items[kept++] = *counter;
        else
            kernel->close(kernel->context, counter->fd);
    }
    counters->all.count = kept;
}

static struct error *attach_listed(struct attachment *attachment, bool with_witnesses) {
    attachment->denied = 0;
    VEC_EACH (thread, &attachment->listed) {
        if (map_find(&attachment->threads, thread))
            continue;
        int witness = with_witnesses ? open_witness(attachment->kernel, thread->tid) : -1;
        struct error *error = open_on_thread(attachment->opener, *thread);
        if (!error) {
            ((struct attached *)map_upsert(&attachment->threads, thread, NULL))->witness = witness;
            continue;
        }
        close_witness(attachment->kernel, witness);
        // Some processes of a user or a tree, such as ssh-agent, may not be profiled.
        if (error->errnum == EACCES && !target_names(attachment->opener->target, *thread)) {
            attachment->denied++;
            attachment->denial = error_first(attachment->denial, error);
        } else if (error->errnum == ESRCH) {
            error_free(error);
        } else {
            return error;
        }
    }
    return NULL;
}

static size_t count_newcomers(const struct attachment *attachment) {
    AUTO_VEC thread_vec now = {0};
    target_threads(attachment->opener->target, &now);
    size_t count = 0;
    VEC_EACH (thread, &now)
        count += !bsearch(thread, attachment->listed.items, attachment->listed.count,
                          sizeof *thread, target_thread_compare);
    return count;
}

static bool can_gain_threads(const struct opener *opener) {
    bool inherits = false;
    VEC_EACH (spec, &opener->list->specs)
        inherits |= (*spec)->event.attr.inherit;
    return inherits &&
           (opener->target->kind == TARGET_PROCESSES || opener->target->kind == TARGET_USER);
}

static struct error *attach_until_still(struct attachment *attachment) {
    struct opener *opener = attachment->opener;
    uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
    for (unsigned round = 1;; round++) {
        // The list comes first: whoever is on it was born before its parent is checked.
        target_threads(opener->target, &attachment->listed);
        detach_those_that_ran(attachment);
        TRY(attach_listed(attachment, round > 1));
        size_t newcomers =
            attachment->listed.count && can_gain_threads(opener) ? count_newcomers(attachment) : 0;
        if (!newcomers)
            return NULL;
        if (round == MOST_ROUNDS ||
            (round >= LEAST_ROUNDS && clock_ns(CLOCK_MONOTONIC) > deadline)) {
            notes_add(opener->notes,
                      "threads start faster than they can be attached to, so up to %zu that "
                      "started just now may be left out",
                      newcomers);
            return NULL;
        }
    }
}

struct error *open_on_threads(struct opener *opener) {
    CLEANUP(attachment_deinit)
    struct attachment attachment = {.opener = opener,
                                    .kernel = opener->counters->kernel,
                                    .threads = MAP_OF(struct attached, thread)};
    TRY(attach_until_still(&attachment));
    if (!attachment.threads.count && attachment.denial)
        return TAKE(attachment.denial);
    if (!attachment.threads.count)
        return error_new(opener->target->kind == TARGET_USER
                             ? "that user has no processes"
                             : "there is nothing to watch: it has already ended");
    if (attachment.denied)
        notes_add(opener->notes, "%zu threads are left out: %s", attachment.denied,
                  attachment.denial->message);
    MAP_EACH (struct attached, attached, &attachment.threads)
        vec_push(&opener->counters->threads, attached->thread);
    vec_sort(&opener->counters->threads, target_thread_compare);
    return NULL;
}
