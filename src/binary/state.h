// What this folder keeps for each module. Every part is filled in on first need.
#pragma once

#include "base/containers/map.h"
#include "binary/files.h"
#include "binary/jit/script.h"
#include "binary/kernel/kallsyms_index.h"
#include "binary/shared_text.h"

// A kallsyms file, which the kernel and its modules share.
struct shared_kallsyms {
    char *path;
    struct bytes text;
    bool is_mapped;               // else it is on the heap
    struct kallsyms_index *index; // or NULL
    struct once parsed;
    struct kallsyms list; // what the index lacks
    struct shared_kallsyms *next;
};

struct modules {
    struct module_search search;
    struct notes *notes;
    struct shared_texts strings;
    struct map by_identity;
    atomic_size_t copied_bytes; // of the binaries that a live capture holds in memory

    pthread_mutex_t kallsyms_lock;
    struct shared_kallsyms *kallsyms;

    pthread_mutex_t server_lock;
    bool server_failed; // debuginfod is not asked again
};

// How a module's offsets lead to symbols.
struct module_symbols {
    const struct symbol_table *functions; // NULL if there are none
    struct symbol_table own, stubs;
    struct kallsyms_index *kernel; // if it is not NULL, `functions` is empty
    const struct image *layout; // its segments turn offsets into addresses; if NULL, `shift` does
    uint64_t shift;             // from an offset to an address in `functions`
    bool stripped;              // only exported functions are known
};

struct module_files {
    struct modules *owner;
    atomic_size_t copied_bytes; // its part of the owner's

    struct once image_found, debug_found, vmlinux_found;
    const struct image *image, *debug_image, *vmlinux;
    const char *obstacle; // why there is no image or JIT file, if there is more to say than that

    struct once symbols_loaded;
    struct module_symbols symbols;

    struct once debug_info_opened;
    struct debug_info *debug_info;
    uint64_t debug_shift; // from a kernel address at run time to one in vmlinux

    struct once rules_made;
    void *rules;
    void (*destroy_rules)(void *rules);

    pthread_mutex_t jit_lock;
    struct jit *jit;
    struct script script;

    pthread_mutex_t lock; // for what follows; never held while taking another
    struct arena arena;
    struct map shown_names, linkage_names;
    VEC(struct image *) images;
};

static inline const struct module_search *module_search_of(const struct module *module) {
    return &module->files->owner->search;
}

static inline struct notes *module_notes(const struct module *module) {
    return module->files->owner->notes;
}

// These make something live as long as the module.
void *module_keep(struct module *module, const void *bytes, size_t size);
PRINTF_LIKE(2, 3) const char *module_keep_text(struct module *module, const char *format, ...);
// Accepts NULL.
const struct image *module_keep_image(struct module *module, struct image *image);

// The name as it is shown: demangled, and for a stub with @plt.
const char *module_shown_name(struct module *module, const char *stored, bool is_stub);
