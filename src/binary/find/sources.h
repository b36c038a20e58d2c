// The files that name a module, for saving them; and where a saved one is looked for.
//
// A build-id cache, and the root of an unpacked archive (module_identity.archive), hold
//     .build-id/XX/REST/{elf,debug,kallsyms,vdso}    where REST may be a link to a folder
// An archive also holds files by their absolute path, as a --symfs folder does:
//     files/PATH                                     binaries without an id, .dwo and JIT files
#pragma once

#include "base/error.h"
#include "binary/module.h"

struct module_source {
    // Either an entry of the cache layout: "elf", "debug", "kallsyms" or "vdso" under `build_id`,
    // which for a dwz file is its own. Or NULL, and the file belongs at files/PATH.
    const char *entry;
    struct build_id build_id;
    const char *path; // absolute, or [kernel.kallsyms] or [vdso]
    // The verified contents, even if the file has since been deleted; NULL if it was not found.
    // They last until `visit` returns.
    const void *data;
    size_t size;
};

enum source_scope {
    SOURCES_BINARY, // what perf's cache holds: the binary, the vdso or kallsyms
    SOURCES_ALL     // also debug, dwz, .dwo and JIT files
};

// Stops at the first error. A kernel module yields the kernel's kallsyms, as the kernel does.
MUST_USE struct error *
module_each_source(struct module *module, enum source_scope scope,
                   struct error *(*visit)(void *context, const struct module_source *source),
                   void *context);

// The folder of the build-id cache, or NULL if there is no home.
const char *modules_cache_folder(const struct modules *modules);
