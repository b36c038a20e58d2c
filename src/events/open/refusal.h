// Turns an errno of perf_event_open into an error that names the real cause, and the command that
// removes it.
#pragma once

#include "events/open/counters.h"

// What decides whether this process may watch something.
struct privileges {
    int64_t paranoid;
    bool perfmon, sys_admin, sys_ptrace; // capabilities that the kernel honours here
    bool seccomp;                        // a filter is installed
    bool user_namespace;                 // in which capabilities do not count
};

struct privileges privileges_of(const struct kernel *kernel);

// Why perf_event_open failed for `tid`, which is -1 for a CPU-wide event. It keeps `errnum`.
struct error *refusal_of_event(const struct kernel *kernel, const struct event_spec *spec,
                               pid_t tid, int errnum);
// The same without the event's name.
struct error *refusal_cause(const struct kernel *kernel, const struct event_spec *spec, pid_t tid,
                            int errnum);
// Why this user can open no event at all; NULL if some can be opened.
struct error *refusal_of_everything(const struct kernel *kernel);
// Why only user mode may be measured.
struct error *refusal_of_kernel_mode(const struct kernel *kernel);
// Why the CPU's events cannot be opened.
struct error *refusal_of_hardware(const struct kernel *kernel);
// Why mmap failed for `count` rings of `bytes` each.
struct error *refusal_of_ring(const struct kernel *kernel, size_t count, size_t bytes, int errnum);
// Why /proc/kallsyms shows this user no addresses; NULL if it does show them.
struct error *refusal_of_kernel_symbols(const struct kernel *kernel);
