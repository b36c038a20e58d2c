// Runs the two commands of `assay compare`.
//
// A round runs each command twice: once only counted, so that sampling does not disturb its times,
// and once recorded, for its functions. Which command goes first is drawn by lot each time, so that
// neither gains from what the other left in the caches, or from a rhythm in the machine's load.
//
// The kernel counts a parent's memory at fork into the child's peak. So this process must stay
// small until the last round, and whatever reads recordings before that does so in a child.
#pragma once

#include "analysis/diff/diff.h"
#include "count/run.h"

struct runner_options {
    const char *commands[SIDES];
    string_vec prepare; // none, one for both commands, or one for each
    struct event_list events;
    const char *frequency, *sampler; // as for record, or NULL
    bool off_cpu, show_output;
};

struct runner;

// The options must outlive it.
MUST_USE struct error *runner_create(struct runner_options *options, struct notes *notes,
                                     struct runner **runner);
// Removes the recordings.
void runner_destroy(struct runner *runner);
DEFINE_AUTO(runner);

// Each of these does nothing more once the user has interrupted.
MUST_USE struct error *runner_warm_up(struct runner *runner);
// `runs` then holds each command's counts until the next round, or is NULL after an interruption.
MUST_USE struct error *runner_round(struct runner *runner, const struct totals **runs);
bool runner_interrupted(const struct runner *runner);

// Appends the paths of one side's recordings, which live as long as the runner.
void runner_recordings(const struct runner *runner, int side, string_vec *paths);

// Calls `work` in a child process, and gives its result as a shell would. Only after a first run.
MUST_USE struct error *call_in_child(int (*work)(void *context), void *context, int *status);
