// The threads and address spaces of one recorded machine, as its records change them.
#pragma once

#include "base/error.h"
#include "process/catalog.h"
#include "process/jit.h"

struct process {
    int32_t pid;
    struct space *space;
    struct jit_player jit;
    size_t thread_count;
};

struct thread {
    int32_t pid, tid;
    const char *comm;
    struct process *process;
    bool born_here; // the kernel reported its fork
    bool exited;
    uint64_t exit_time;
    void *account; // the user's; see machine_setup.retire
};

// A thread whose name is not known is called by its number, as in ":1234".
static inline bool thread_has_name(const struct thread *thread) {
    return thread->comm[0] != ':';
}

struct machine_setup {
    struct modules *modules;
    struct string_pool *comms;
    struct notes *notes;
    const struct header *header;
    const char *archive;
    bool live;
    bool plays_jit; // read jitdump files
    // For restating records, not for placing samples: every mapping is taken as it stands, no file
    // is opened, and exec empties the address space.
    bool as_recorded;
    // Called just before a thread is freed.
    void (*retire)(void *context, struct thread *thread);
    void *context;
};

struct machine;

struct machine *machine_create(const struct machine_setup *setup);
void machine_destroy(struct machine *machine);
DEFINE_AUTO(machine);

// Takes records in time order, and ignores those that change nothing. False for a damaged one.
bool machine_apply(struct machine *machine, const struct record *record);

// Makes a nameless one if need be. It is valid until the next call of this or of machine_apply.
struct thread *machine_thread(struct machine *machine, int32_t pid, int32_t tid);
bool machine_has_live_thread(const struct machine *machine, int32_t tid);
// The latest version of any space. The next mapping gets the one after it.
uint32_t machine_version(const struct machine *machine);
// The caller retains a space to keep it as it is.
struct space *machine_user_space(struct machine *machine, const struct thread *thread,
                                 uint64_t time);
struct space *machine_kernel_space(const struct machine *machine);

// An error if the recording has more threads, modules or names than any real one.
MUST_USE struct error *machine_check_limits(const struct machine *machine);

void machine_each_thread(struct machine *machine,
                         void (*visit)(void *context, struct thread *thread), void *context);
const module_vec *machine_modules(const struct machine *machine);
// Adds the modules that the kernel or any known thread maps to a MODULE_SET.
void machine_add_mapped(const struct machine *machine, struct map *set);
// Forgets the threads that exited before `time`, and then the modules that are neither mapped nor
// in the MODULE_SET. Those that are mapped are added to it.
void machine_forget(struct machine *machine, uint64_t time, struct map *used);
