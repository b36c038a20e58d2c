// Writes the build-id cache, in perf's layout:
//
//     PATH/ID/{elf,debug,kallsyms,vdso}
//     .build-id/XX/REST -> ../../PATH/ID
//     files/PATH                             our own: JIT files that would be out of reach
//
// A file appears whole or not at all, and its link only after it.
#pragma once

#include "base/containers/vec.h"
#include "binary/find/sources.h"

// For the end of a recording: copies the binaries, vdso and kallsyms behind these modules, unless
// the cache has them. What fails is a note, as the recording is good without it.
void cache_save_modules(struct modules *modules, struct module *const *hit, size_t count,
                        struct notes *notes);

// The names in the layout, relative to the cache, for the caller to free.
char *cache_link_name(const struct build_id *id);
char *cache_folder_name(const char *path, const struct build_id *id);
char *cache_file_name(const char *path);
// Whether a file in an id's folder may be called this.
bool cache_is_entry_name(const char *name);

// Replaces what the cache has in that place.
MUST_USE struct error *cache_store(const char *cache, const struct module_source *source);
// Only a sound copy counts, not a hard link that a rebuild could change.
bool cache_has(const char *cache, const struct build_id *id, const char *entry);

struct cached_build {
    struct build_id id;
    char *path; // that it was saved from
};

typedef VEC(struct cached_build) cached_build_vec;

#define AUTO_CACHED_BUILDS CLEANUP(cached_builds_deinit)

// By path. A cache that does not exist is empty.
MUST_USE struct error *cache_list(const char *cache, cached_build_vec *builds);
void cached_builds_deinit(cached_build_vec *builds);
// Removes only files that the layout names, so a mistaken `cache` costs nothing else.
MUST_USE struct error *cache_remove(const char *cache, const struct cached_build *build);
