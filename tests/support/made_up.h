// A made-up recording for unit tests: describe it in `header`, add records, and read it back.
#pragma once

#include "perfdata/read/reader.h"
#include "perfdata/write/encode.h"
#include "perfdata/write/writer.h"

struct made_up {
    struct header header;
    struct output records; // any function of encode.h may add to these
    struct notes *notes;   // of the newest reader
    int fd;                // a file in memory, which holds the recording once it is written
    char *path;
};

#define AUTO_MADE_UP CLEANUP(made_up_deinit)

struct made_up made_up_init(void);
void made_up_deinit(struct made_up *made);

// With one id, and PERF_SAMPLE_IDENTIFIER beside `fields`.
struct event *made_up_event(struct made_up *made, const char *name, uint64_t fields);
struct stamp made_up_stamp(const struct event *event, int32_t tid, uint64_t time);
void made_up_sample(struct made_up *made, const struct event *event, struct sample sample);
void made_up_end_round(struct made_up *made);

// Returns the size of the file.
uint64_t made_up_write(struct made_up *made, struct writer_options options);
struct reader *made_up_read(struct made_up *made);
