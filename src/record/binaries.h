// The binaries that a recording needs: which to list in its header, when to copy them to the
// build-id cache, and when to let go of them.
//
// The stream opens every binary as it is mapped. One that no running process maps any more is
// saved, if a sample led through it, and freed within seconds. So the recorder's memory, and the
// disk space of deleted files, follow what is running and not what has run.
#pragma once

#include "record/runtimes/perf_maps.h"
#include "stream/copy.h"

struct binaries_options {
    bool unlisted; // no build ids are recorded, so none is listed or saved
    bool no_cache;
    bool all; // those that no sample led through are needed too
};

struct binaries;

struct binaries *binaries_create(struct binaries_options options, struct perf_map_keeper *perf_maps,
                                 struct notes *notes);
void binaries_destroy(struct binaries *binaries);
// Before any of the rest. Both must outlive the last call of those.
void binaries_watch(struct binaries *binaries, struct copy_stream *stream, struct modules *modules);

// Right after READ_IDLE: frees what it can, if that is due. `unwritten_from` is 0 if every record
// so far has been written. Otherwise it is the time of the oldest that may yet be, `now` that of
// the latest; nothing is then saved, and what was hit in between is kept.
void binaries_release(struct binaries *binaries, uint64_t unwritten_from, uint64_t now);

// For each MMAP2 that goes into the present file.
void binaries_note_mapping(struct binaries *binaries, const struct record *record);
// At the end of each file: the first replaces the header's table of build ids.
void binaries_list(struct binaries *binaries, struct header *header);
void binaries_save(struct binaries *binaries);
