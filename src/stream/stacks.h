// Locations and stacks, each stored once. Any thread may add to them and read them.
//
// Workers race to add, so the numbers differ from run to run: they name things and index side
// tables, but no output may depend on their order.
#pragma once

#include <stdatomic.h>

#include "base/threads/shared_set.h"
#include "base/threads/workers.h"
#include "binary/module.h"
#include "unwind/unwind.h"

enum location_kind {
    LOCATION_EXACT,     // the instruction that was running
    LOCATION_RETURN,    // a return address, which is named by the call before it
    LOCATION_STACK_END, // the root of an unfinished stack: `offset` is the enum stack_end, and
                        // `module` is where the walk stopped
    LOCATION_WAIT,      // the leaf of a wait: `offset` is the enum wait_kind
    LOCATION_SKID       // user code that is not known, as the interrupt came late, in the kernel
};

enum wait_kind {
    WAIT_BLOCKED,
    WAIT_PREEMPTED
};

struct location {
    struct module *module; // never NULL: outside all mappings it is the nameless [unknown]
    uint64_t offset;
    uint32_t kind;
    uint32_t cpumode; // PERF_RECORD_MISC_KERNEL, _USER and so on
};

static inline bool location_is_code(const struct location *location) {
    return location->kind == LOCATION_EXACT || location->kind == LOCATION_RETURN;
}

static inline uint64_t location_named_offset(const struct location *location) {
    return location->offset - (location->kind == LOCATION_RETURN);
}

struct stack {
    uint32_t depth;
    uint32_t number;      // see stacks_drain
    uint32_t locations[]; // innermost first, and at least one: the sampled address
};

static inline void stack_fill(struct stack *stack, const uint32_t *locations, uint32_t depth) {
    *stack = (struct stack){.depth = depth};
    memcpy(stack->locations, locations, depth * sizeof *locations);
}

static inline bool stack_has(const struct stack *stack, const uint32_t *locations, uint32_t depth) {
    return stack->depth == depth &&
           memcmp(stack->locations, locations, depth * sizeof *locations) == 0;
}

enum {
    LOCATION_ID_BITS = 28,
    LOCATION_PAGE_BITS = 13
};

struct location_slot {
    struct location location;
    // The stack of this location only. Having it here spares a flat profile a second table.
    uint32_t alone[sizeof(struct stack) / sizeof(uint32_t) + 1];
};

struct stacks {
    // Slots never move, so reading them takes no lock.
    _Atomic(struct location_slot *) pages[1 << (LOCATION_ID_BITS - LOCATION_PAGE_BITS)];
    struct shared_set locations; // only its indexes, whose positions are ids
    struct shared_set stacks;
    atomic_uint location_count, stack_count;
};

struct stacks *stacks_create(void);
void stacks_destroy(struct stacks *stacks);
DEFINE_AUTO(stacks);

uint32_t stacks_intern_location(struct stacks *stacks, const struct location *location);
// `hash` is stacks_hash of the locations.
const struct stack *stacks_intern(struct stacks *stacks, const uint32_t *locations, uint32_t depth,
                                  uint64_t hash);
// Starts to load what that will need.
void stacks_prefetch(const struct stacks *stacks, uint64_t hash);
uint64_t stacks_hash(const uint32_t *locations, uint32_t depth);

// Neither of these two may run beside any other call. The first frees what only finding a stack
// needs, until the next is added.
void stacks_rest(struct stacks *stacks);
// Frees all stacks of more than one frame, some at a time, after showing them to `visit` on a
// worker. Their numbers are below stacks_count.
void stacks_drain(struct stacks *stacks, struct workers *workers,
                  void (*visit)(void *context, const struct stack *const *some, size_t count,
                                size_t worker),
                  void *context);

static inline struct location_slot *stacks_slot(const struct stacks *stacks, uint32_t id) {
    // gcc 12 reads an atomic pointer plainly where it is only subscripted.
    return atomic_load(&stacks->pages[id >> LOCATION_PAGE_BITS]) + id % (1 << LOCATION_PAGE_BITS);
}

static inline const struct location *stacks_location(const struct stacks *stacks, uint32_t id) {
    return &stacks_slot(stacks, id)->location;
}

// As stacks_intern for a stack of one frame, and quicker.
static inline const struct stack *stacks_alone(const struct stacks *stacks, uint32_t location) {
    return (const struct stack *)stacks_slot(stacks, location)->alone;
}

uint32_t stacks_location_count(const struct stacks *stacks);
// Of more than one frame.
uint32_t stacks_count(const struct stacks *stacks);
