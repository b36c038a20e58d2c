// Searches for ELF files. A search is given places to try, and keeps the first file that fits.
#pragma once

#include "binary/files.h"
#include "binary/find/debuginfod.h"

struct search {
    struct module *module;
    struct build_id wanted; // if there is none, any build fits
    bool (*fits)(const struct search *search, const struct image *image); // a further test, or NULL
    const struct image *found; // lives as long as the module
    const char *other_build;   // the first file that had another build id
};

PRINTF_LIKE(2, 3) void search_path(struct search *search, const char *format, ...);
// An entry of the recording's archive or of the build-id cache: "elf", "debug" or "vdso".
void search_saved(struct search *search, const char *entry);
// An absolute path as recorded: in the archive, under --symfs, on this machine, and in the
// process's own mount namespace.
PRINTF_LIKE(2, 3) void search_recorded_path(struct search *search, const char *format, ...);
// The places where debug files are kept by build id.
void search_debug_folders(struct search *search);
void search_server(struct search *search, enum download_kind kind);

// ROOT/.build-id/XX/REST, for the caller to free.
char *build_id_path(const char *root, const struct build_id *id);
// Whether the module was recorded under the kernel that is running now, as far as can be told.
bool recorded_on_this_kernel(const struct module *module);
