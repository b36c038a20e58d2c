// Chooses samples by thread, CPU, time, module, symbol, and the functions in their stacks.
#pragma once

#include "profile/names.h"
#include "profile/time_filter.h"
#include "stream/stream.h"

// As typed: lists with commas, or NULL.
struct filter_options {
    const char *comms, *dsos, *symbols, *pids, *tids, *cpus;
    const char *time; // perf's START,STOP in seconds, or 10%/2 and 0%-10%
    // Patterns (profile/pattern.h). A stack must pass through `focus` and `parent`, and not
    // `ignore`.
    const char *focus, *parent, *ignore;
    const char *ignore_callees; // a pattern; what such a function calls counts as its own
    const char *symbol_part;    // the sampled function's name must contain it
    bool hide_unresolved;       // that function must have a name
};

// The filters look at callers, so the stream must give STACKS_FULL.
static inline bool filter_needs_stacks(const struct filter_options *options) {
    return options->focus || options->parent || options->ignore || options->ignore_callees;
}

struct filter;

MUST_USE struct error *filter_create(const struct filter_options *options, struct filter **filter);
void filter_destroy(struct filter *filter);
DEFINE_AUTO(filter);

// A time given in percent needs the span of the recording, which a pipe cannot tell beforehand.
MUST_USE struct error *filter_begin_recording(struct filter *filter, const char *path);

bool filter_keeps_moment(const struct filter *filter, uint64_t time, int32_t cpu);
// The same for a sample, or for a wait of which any part is chosen.
bool filter_keeps_time(const struct filter *filter, const struct stream_item *item);
// Narrows the range to its first part that --time chooses. False if it has none.
bool filter_clip(const struct filter *filter, struct time_range *range);
// How much of the range it chooses in all.
uint64_t filter_chosen_ns(const struct filter *filter, struct time_range whole);
bool filter_keeps_thread(const struct filter *filter, const char *comm, int32_t pid, int32_t tid);
bool filter_keeps_function(const struct filter *filter, const struct function *function);
// Some filter needs names.
bool filter_chooses_functions(const struct filter *filter);
// All those filters, for a stack of function ids whose frame `self` was sampled. Not thread-safe.
bool filter_keeps_frames(const struct filter *filter, const struct names *names,
                         const uint32_t *functions, uint32_t depth, uint32_t self);
// For --ignore-callees: the stack from its outermost matching frame on. Its names must be resolved.
bool filter_cuts_callees(const struct filter *filter);
const struct stack *filter_cut_callees(const struct filter *filter, struct names *names,
                                       struct stacks *stacks, const struct stack *stack);
// Verdicts are remembered by function id, so call this when the ids may have changed.
void filter_forget_functions(struct filter *filter);
// All filters, for one sample. `names` is asked only if a filter needs it.
bool filter_keeps(const struct filter *filter, const struct stream_item *item, struct names *names);
