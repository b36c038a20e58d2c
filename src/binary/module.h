// A module is one build of a binary, or one body of JIT code. Making one reads nothing: its files
// are found and opened when something is first asked of it.
#pragma once

#include "base/build_id.h"
#include "base/containers/map.h"
#include "base/notes.h"
#include "base/threads/workers.h"

// The kind says what an offset in the module means.
enum module_kind {
    MODULE_NAMELESS,      // an address; there are never symbols
    MODULE_FILE,          // an offset in the mapped ELF file
    MODULE_VDSO,          // the same
    MODULE_KERNEL,        // the address at run time
    MODULE_KERNEL_MODULE, // the distance from the start of its text
    MODULE_KERNEL_SYMBOL, // the same; generated code, such as BPF, that is one function named
                          // `path`
    MODULE_JIT_MAP,       // the address at run time
    MODULE_JIT_DUMP,      // see struct jit_load
    MODULE_SCRIPT         // a source file of an interpreted language; see binary/jit/script.h
};

struct module_identity {
    enum module_kind kind;
    const char *path; // as recorded; /tmp/perf-PID.map for a JIT map; [kernel.kallsyms]; [vdso]
    struct build_id build_id;
    uint64_t inode;      // tells builds apart where there is no id; 0 if unknown
    const char *archive; // the folder of the unpacked archive that it came from, or NULL

    // The kernel's reference symbol and where it was, or 0; for a kernel module, only its start.
    const char *anchor_symbol;
    uint64_t anchor_address;

    // Hints, which do not make two modules different.
    const char *os_release; // of the recording, or NULL
    int32_t pid;            // of a process that mapped it
    uint64_t map_start, map_end;
    struct build_id
        kernel_build_id; // of the recording, for a kernel module or a vdso without an id
};

struct module {
    struct module_identity identity;
    const char *name;           // as the dso column shows it: libc.so.6, [ext4], [JIT] tid 42
    struct module_files *files; // private to this folder
};

static inline bool module_is_kernel(const struct module *module) {
    enum module_kind kind = module->identity.kind;
    return kind == MODULE_KERNEL || kind == MODULE_KERNEL_MODULE || kind == MODULE_KERNEL_SYMBOL;
}

static inline bool module_is_jit(const struct module *module) {
    return module->identity.kind == MODULE_JIT_MAP || module->identity.kind == MODULE_JIT_DUMP;
}

static inline bool module_is_script(const struct module *module) {
    return module->identity.kind == MODULE_SCRIPT;
}

// Where to look for files. The strings are copied, and each may be NULL.
struct module_search {
    const char *symfs, *kallsyms, *vmlinux;
    const char *cache; // by default PERF_BUILDID_DIR, or else ~/.debug
    bool no_demangle;
    bool force; // use JIT maps whoever owns them
    bool live;  // the processes are running: reach files through /proc, and let JIT files grow
    struct held_files *held; // or NULL; see binary/find/held.h
    // Told of a download from debuginfod, on any thread. `total` is 0 while unknown.
    void (*progress)(void *context, const char *what, uint64_t done, uint64_t total);
    void *progress_context;
};

struct modules;
struct workers;

struct modules *modules_create(const struct module_search *search, struct notes *notes);
// Does the slow part of modules_destroy on the workers. Only that may follow.
void modules_unload(struct modules *modules, struct workers *workers);
void modules_destroy(struct modules *modules);
DEFINE_AUTO(modules);

// The one module with this identity. For one thread at a time; what is asked of a module, here and
// in the other headers, may be asked from any.
struct module *modules_intern(struct modules *modules, const struct module_identity *identity);
// Opens the file now, while its process lives, so that deleting it later does no harm.
void module_hold(struct module *module);
// As script_add_function, for a MODULE_SCRIPT.
uint64_t module_add_script_function(struct module *module, const char *mapping_path);

// A set of modules: add to it with map_upsert(&set, &module, NULL).
#define MODULE_SET ((struct map){.item_size = sizeof(void *), .key_size = sizeof(void *)})

size_t modules_count(const struct modules *modules);
// Destroys all others, which nothing may refer to any more.
void modules_keep_only(struct modules *modules, const struct map *set);
// Frees the pages of its files, and the unwind rules of one that has ended; both come back on need.
// No other thread may use the module, or hold one of its rules.
void module_shrink(struct module *module, bool has_ended);
