// Opens what a path names as the parts that hold its records, and reads what lies outside them.
#pragma once

#include "perfdata/read/part.h"

enum {
    SOURCE_MOST_PARTS = 8192
};

// All zeroes, with `notes` set, is ready to be opened.
struct source {
    struct notes *notes; // not owned
    struct header header;
    struct layout layout;
    VEC(struct part) parts; // the first is the file that has the header
    bool truncated;
};

MUST_USE struct error *source_open(struct source *source, const char *path);
MUST_USE struct error *source_open_live(struct source *source, struct live_source live);
void source_deinit(struct source *source);
