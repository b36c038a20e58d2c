// Chooses samples by thread, CPU, time, module and symbol.
#pragma once

#include "profile/names.h"
#include "stream/stream.h"

// As typed: lists with commas, or NULL.
struct filter_options {
    const char *comms, *dsos, *symbols, *pids, *tids, *cpus;
    const char *time; // perf's START,STOP in seconds, or 10%/2 and 0%-10%
};

struct filter;

MUST_USE struct error *filter_create(const struct filter_options *options, struct filter **filter);
void filter_destroy(struct filter *filter);
DEFINE_AUTO(filter);

// A time given in percent needs the span of the recording, which a pipe cannot tell beforehand.
MUST_USE struct error *filter_begin_recording(struct filter *filter, const char *path);

bool filter_keeps_moment(const struct filter *filter, uint64_t time, int32_t cpu);
bool filter_keeps_thread(const struct filter *filter, const char *comm, int32_t pid, int32_t tid);
bool filter_keeps_function(const struct filter *filter, const struct function *function);
bool filter_chooses_functions(const struct filter *filter);
// All three, for a sample. `names` is asked only if modules or symbols are chosen.
bool filter_keeps(const struct filter *filter, const struct stream_item *item, struct names *names);
