// Why a thread waited, and in which of the program's own functions, judged from the names in the
// stack with which it left the CPU. The kernel's frames decide where they have names; else those of
// the C library do.
#pragma once

#include "base/error.h"
#include "profile/names.h"

enum wait_reason {
    REASON_LOCK,
    REASON_SLEEP,
    REASON_DISK,
    REASON_NETWORK,
    REASON_PIPE,
    REASON_POLL,
    REASON_CHILD,
    REASON_PAGE_FAULT,
    REASON_CPU_QUEUE,
    REASON_SIGNAL,
    REASON_TERMINAL,
    REASON_OTHER,
    REASON_UNKNOWN, // there is no stack
    REASON_COUNT
};

// "lock", "page-fault": what the user calls the kind of a wait.
const char *wait_reason_name(enum wait_reason reason);
// Adds those of a list such as "lock,disk" to a set with one bit for each.
MUST_USE struct error *wait_reasons_parse(const char *list, unsigned *set);

bool function_in_kernel(const struct function *function);
// It belongs to the C library or to a language's runtime.
bool function_is_runtime(const struct function *function);

// Function ids, innermost first, as in struct path.
struct call_chain {
    const struct names *names;
    const uint32_t *functions;
    uint32_t depth;
};

struct wait_site {
    enum wait_reason reason;
    uint32_t frame; // the index of the function that waited; `depth` if there is none
    bool may_join;  // a lock, unless the times of its waits show that it joins threads
};

// The chain of a wait starts with the marker [blocked] or [preempted].
struct wait_site wait_site_of(struct call_chain chain);
// The innermost function that is not the kernel's, the C library's or a language runtime's; or
// the nearest thing to it. For any stack.
uint32_t own_frame_of(struct call_chain chain);
// The chain of a wakeup in a softirq: the interrupted task itself caused it, by sending a packet to
// this machine.
bool wakeup_is_by_sender(struct call_chain chain);
// How many innermost frames of a chain belong to the interrupt that it was taken in.
uint32_t interrupt_depth_of(struct call_chain chain);

static inline const struct function *call_chain_at(struct call_chain chain, uint32_t index) {
    return names_function(chain.names, chain.functions[index]);
}
