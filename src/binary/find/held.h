// Binaries that were opened the moment that a process mapped them.
//
// A recording's reader sees a mapping only some tens of milliseconds later, by when a test binary
// or a configure probe has run and been deleted. So the thread that receives mappings opens their
// files at once, and the search for a module falls back on these descriptors. Only the latest few
// are kept, and only for a few seconds. Any thread may call these functions.
#pragma once

#include "base/build_id.h"

struct held_files;
struct search;

struct held_files *held_files_create(void);
void held_files_destroy(struct held_files *held);

// The build id or the inode tells one version of a path from the next. Failing to open is no error.
void held_files_add(struct held_files *held, int32_t pid, const char *path,
                    const struct build_id *id, uint64_t inode);
// Closes those that have had their time.
void held_files_expire(struct held_files *held);
// Offers the search each file that was opened under its module's path. `held` may be NULL.
void held_files_search(struct held_files *held, struct search *search);
