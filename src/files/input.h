// What `-i` names: a recording in any container, or an archive that holds one.
#pragma once

#include "files/unpack.h"
#include "perfdata/read/reader.h"

struct input {
    char *name; // as the user gave it
    char *path; // of the recording itself: the same, unless that names an archive
    struct reader *reader;
    const char *archive; // the private folder that the archive was unpacked into, or NULL
    struct unpacked unpacked;
};

// Without `force`, refuses a recording that neither root nor the caller owns.
MUST_USE struct error *input_open(const char *path, bool force, struct notes *notes,
                                  struct input **input);
// Removes the archive's folder, so it must outlive the last look at a name.
void input_destroy(struct input *input);
DEFINE_AUTO(input);
