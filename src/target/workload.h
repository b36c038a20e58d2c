// The command being measured. It is forked first and held, so that events can be opened on it.
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "base/error.h"

enum workload_output {
    WORKLOAD_OUTPUT_SHARED,
    WORKLOAD_OUTPUT_TO_STDERR, // our standard output carries data
    WORKLOAD_OUTPUT_NONE       // the terminal is ours: all three streams are /dev/null
};

// All zeroes is no workload, which every function accepts.
struct workload {
    pid_t pid;
    const char *name;
    int channel; // to the held child
    bool started, ended;
    int wait_status;
    struct rusage usage;
};

#define AUTO_WORKLOAD CLEANUP(workload_deinit)

// Call it before opening counters, which may raise our limit on open files. The command starts
// with no signal blocked. `argv` ends with NULL.
MUST_USE struct error *workload_prepare(struct workload *workload, char *const *argv,
                                        enum workload_output output);
// Lets it exec, and waits to learn whether that worked.
MUST_USE struct error *workload_start(struct workload *workload);
// Without waiting. Ask after each SIGCHLD.
bool workload_has_ended(struct workload *workload);
void workload_wait(struct workload *workload);
void workload_signal(const struct workload *workload, int signal_number);
// As a shell gives it: the exit code, or 128 plus the signal. 0 until it has ended.
int workload_exit_status(const struct workload *workload);
// Sends SIGTERM, and SIGKILL 5 seconds later, and waits for the end.
void workload_terminate(struct workload *workload);
// A held child never runs the command, and a running one is terminated.
void workload_deinit(struct workload *workload);

// Runs a line of the shell to its end. `status` is as for workload_exit_status.
MUST_USE struct error *workload_run_shell(const char *script, enum workload_output output,
                                          int *status);
// From what waitpid gives to what a shell would.
int shell_status(int wait_status);
// The executable file that execvp would run, for the caller to free; or NULL.
char *program_find(const char *name);
