// The critical path as text. Consecutive steps of one program make a line, and lines too short to
// matter are joined, so that the lengths shown still add up to the whole.
#include <inttypes.h>

#include "base/clock.h"
#include "base/containers/map.h"
#include "base/text.h"
#include "view/short_name.h"
#include "view/waits/waits.h"
#include "view/waits/words.h"

enum {
    STATES = STEP_WAITING + 1,
    TASK_WIDTH = 72,
    SHORT_PARTS = 100, // a line is short if it is less than one in so many of the whole
    MOST_TOTALS = 10
};

struct stretch {
    const char *comm;
    const struct path_step *first, *longest_wait;
    uint64_t length, by_state[STATES];
    size_t programs;
};

static void stretch_add(struct stretch *stretch, const struct path_step *step) {
    if (!stretch->first)
        stretch->first = step;
    if (step->state == STEP_WAITING &&
        (!stretch->longest_wait || step->length > stretch->longest_wait->length))
        stretch->longest_wait = step;
    stretch->length += step->length;
    stretch->by_state[step->state] += step->length;
}

static void put_times(const struct stretch *stretch, uint64_t whole, struct output *out) {
    output_printf(out, " %8s %5.1f%%", duration_text(stretch->length).text,
                  100 * (double)stretch->length / (double)whole);
    for (size_t state = 0; state < STATES; state++)
        output_printf(out, " %8s",
                      stretch->by_state[state] ? duration_text(stretch->by_state[state]).text
                                               : "-");
    output_str(out, "  ");
}

static void put_activity(const struct history *history, const struct stretch *stretch,
                         struct output *out) {
    const struct path_step *first = stretch->first, *wait = stretch->longest_wait;
    const struct function *function;
    if (wait && stretch->by_state[STEP_WAITING] > stretch->by_state[STEP_RUNNING]) {
        output_printf(out, ": %s",
                      wait_reason_name(history_stack(history, wait->stack)->site.reason));
        function = history_function(history, wait->stack);
    } else {
        function =
            busiest_function(history, first->thread, first->start, first->start + stretch->length);
        output_str(out, function ? ": mostly" : "");
    }
    if (function) {
        AUTO_FREE char *name = short_name(function->label);
        output_str(out, " in ");
        output_text(out, name);
    }
}

static void put_stretch(const struct waits_view *view, const struct stretch *stretch,
                        struct output *out) {
    const struct history *history = view->history;
    const struct path_step *first = stretch->first;
    if (!first)
        return;
    output_printf(out, "%9.3f s",
                  (double)(first->start - first->thread->origin) / (double)NS_PER_SECOND);
    put_times(stretch, history->end - history->start, out);
    if (stretch->programs > 1) {
        output_printf(out, "(%zu short steps)\n", stretch->programs);
        return;
    }
    if (first->arguments && first->thread->pid == first->thread->tid)
        output_command_line(out, first->arguments, view->everything ? SIZE_MAX : TASK_WIDTH);
    else
        output_text(out, first->program->comm);
    output_printf(out, " (%d)", first->thread->tid);
    put_activity(history, stretch, out);
    output_char(out, '\n');
}

// Returns how much of the time went into lines of short steps.
static uint64_t put_chain(const struct waits_view *view, struct output *out) {
    uint64_t whole = view->history->end - view->history->start, in_short_steps = 0;
    const struct path_step *end = view->path.items + view->path.count;
    struct stretch shorts = {0};
    for (const struct path_step *step = view->path.items; step < end;) {
        struct stretch own = {.programs = 1};
        do
            stretch_add(&own, step++);
        while (step < end && step->program == own.first->program);
        if (!view->everything && own.length < whole / SHORT_PARTS) {
            for (const struct path_step *each = own.first; each < step; each++)
                stretch_add(&shorts, each);
            shorts.programs++;
            in_short_steps += own.length;
            continue;
        }
        put_stretch(view, &shorts, out);
        put_stretch(view, &own, out);
        shorts = (struct stretch){0};
    }
    put_stretch(view, &shorts, out);
    return in_short_steps;
}

static int compare_lengths(const void *left, const void *right) {
    const struct stretch *a = left, *b = right;
    return a->length != b->length ? compare_u64(b->length, a->length) : strcmp(a->comm, b->comm);
}

static void put_totals(const struct waits_view *view, struct output *out) {
    CLEANUP(map_deinit) struct map by_name = MAP_OF(struct stretch, comm);
    VEC_EACH (step, &view->path)
        stretch_add(map_upsert(&by_name, &step->program->comm, NULL), step);
    AUTO_FREE struct stretch *totals = mem_copy(by_name.items, by_name.count * sizeof *totals);
    qsort(totals, by_name.count, sizeof *totals, compare_lengths);
    output_str(out, "\nThe same time by thread name:\n");
    for (size_t i = 0; i < by_name.count && i < MOST_TOTALS; i++) {
        output_repeat(out, ' ', 11);
        put_times(&totals[i], view->history->end - view->history->start, out);
        output_text(out, totals[i].comm);
        output_char(out, '\n');
    }
}

void critical_path_print(const struct waits_view *view, struct output *out) {
    uint64_t whole = view->history->end - view->history->start;
    if (!view->path.count) {
        output_str(out, "No thread ran in the chosen time, so there is no critical path.\n");
        return;
    }
    output_printf(out, "Critical path of %s\n\n%11s %8s %6s %8s %8s %8s  Task (tid)\n",
                  duration_text(whole).text, "Start", "Length", "Share", "Running", "Queued",
                  "Waiting");
    if (put_chain(view, out) > whole / 10)
        put_totals(view, out);
}
