// Tells which module a recorded mapping is of, and lists a recording's modules.
#pragma once

#include "base/containers/map.h"
#include "base/containers/string_pool.h"
#include "base/notes.h"
#include "perfdata/record.h"
#include "process/space.h"

enum {
    RECENT_PAIRS = 512
};

// A module, and all of the record that led to it.
struct recent_module {
    struct module *module;
    const char *path;
    uint64_t inode;
    struct build_id build_id;
    bool is_huge, executable;
};

typedef VEC(struct module *) module_vec;

struct catalog {
    struct modules *modules;
    const struct header *header;
    struct notes *notes;
    const char *archive;
    bool live; // take hold of each file as it is mapped

    module_vec listed;   // in the order of first appearance
    uint64_t path_bytes; // of all that were ever listed

    // catalog.c's own.
    struct map seen;
    struct recent_module recent[RECENT_PAIRS][2]; // by the hash of the path; the later first
    struct string_pool paths;                     // of the header's build ids
    VEC(struct listed_path) listed_paths;         // by the number of the path
    size_t entries_indexed;
    struct build_id kernel_id;
    u64_vec kernel_code_starts; // of modules and generated code
};

void catalog_deinit(struct catalog *catalog);

// Unlists the modules that are not in the set.
void catalog_keep_only(struct catalog *catalog, const struct map *set);

struct mapping catalog_user_mapping(struct catalog *catalog, const struct mmap_record *mmap);
// Some programs copy their own text to anonymous huge pages at the same address. If the new mapping
// is such a copy, this turns it into a mapping of the file. Call it before the space changes.
void catalog_keep_moved_text(const struct space *space, struct mapping *mapping);
// Its module is NULL if the record describes neither the kernel nor one of its modules.
struct mapping catalog_kernel_mapping(struct catalog *catalog, const struct mmap_record *mmap);
struct mapping catalog_kernel_symbol(struct catalog *catalog, const struct ksymbol_record *symbol);
