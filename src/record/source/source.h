// A source of samples: perf_event_open, or whatever stands in for it.
//
// A source watches a target from a thread of its own, and puts perf.data records into a backlog.
// It ends by itself when the command or the target has ended, or when it is told to stop, and then
// closes the backlog. The capture that owns it adds the records of what existed beforehand, and
// starts the command. The calls come in this order:
//
//     open -> start -> enable and stop, any number of times, from any thread -> finish -> destroy
//
// After a failure, `stop`, `finish` and `destroy` follow `open` or `start` at once. A source embeds
// struct sample_source as its first member, and may wrap another source to add records to it.
#pragma once

#include "base/clock.h"
#include "binary/find/held.h"
#include "record/sampling.h"
#include "record/source/backlog.h"
#include "target/workload.h"

// What a source is opened with. All that it points at outlives the source.
struct source_setup {
    struct sampling_options *sampling; // as the user gave them; the source completes the events
    const struct target *target;
    // The command, forked and held before exec; or all zeroes. Whoever reaps it must store the
    // result here. Nobody else waits for it between `start` and `finish`, unless exec fails.
    struct workload *workload;
    struct backlog *backlog;
    struct held_files *held; // to be told of new mappings, unless their process is stopped
    struct notes *notes;
};

// The records say so too.
struct source_losses {
    uint64_t stacks, samples; // given up because the reader fell behind
    bool rings_filled;        // if not, whatever the kernel lost was not for want of room
    uint64_t starved_ns;      // if the source's thread could not get a CPU: its longest pause
    uint64_t needed_mlock_kb; // see struct ring_plan
};

struct sample_source {
    const struct source_methods *methods;
    // Events may be added until `start`. All must have sample_id_all and the same trailer, with a
    // time in it, and PERF_SAMPLE_IDENTIFIER if there are several.
    struct header *header;
    bool unwinds; // its samples carry stack copies that are to be unwound at once, not stored
    struct source_losses losses; // complete after `finish`
};

struct source_methods {
    // From now on no new mapping, thread or name is missed. A command is sampled from its exec on,
    // unless sampling->paused; any other target once `enable` is called.
    struct error *(*start)(struct sample_source *source);
    // `event` is one of the header's, or NULL for all. Does nothing once the source has ended.
    struct error *(*enable)(struct sample_source *source, const struct event *event, bool enable);
    // Does not wait. What was sampled so far is still delivered.
    void (*stop)(struct sample_source *source);
    // Waits for its threads, after `stop` or once the backlog is closed. Records that it puts
    // meanwhile are still read. It may be called again.
    void (*finish)(struct sample_source *source);
    void (*destroy)(struct sample_source *source);
    // May be NULL. On the reader's thread, it may change or replace each block, or empty it.
    void (*filter)(struct sample_source *source, struct block *block);
};

// Stops it first. Accepts NULL.
void sample_source_destroy(struct sample_source *source);
DEFINE_AUTO(sample_source);

// Now, as a sample would give it; 0 under the kernel's own clock, which cannot be read from here.
uint64_t source_time(const struct sample_source *source);
// Relates the clock of the header's first event to the time of day.
void source_describe_clock(struct header *header);
