#include "binary/module.h"

#include "base/text.h"
#include "binary/describe.h"
#include "binary/dwarf/debug_info.h"
#include "binary/find/locate.h"
#include "binary/find/sources.h"
#include "binary/jit/jit.h"
#include "binary/kernel/kernel.h"
#include "binary/state.h"
#include "binary/symbols/demangle.h"

// Its strings are interned, so that it compares as bytes.
struct identity_key {
    const char *path, *archive, *anchor_symbol;
    uint64_t inode, anchor_address;
    struct build_id build_id;
    uint8_t kind, unused[2];
};

struct known_module {
    struct identity_key key;
    struct module *module;
};

struct shown_name {
    struct stored_name {
        const char *text;
        uintptr_t is_stub;
    } stored;
    const char *shown;
};

struct linkage_name {
    const char *shown, *stored;
};

static const char *intern(struct modules *modules, const char *text) {
    return shared_text_retain(&modules->strings, text);
}

static char *default_cache_folder(void) {
    const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
    if (chosen && *chosen)
        return str_copy(chosen);
    return home && *home ? str_format("%s/.debug", home) : NULL;
}

struct modules *modules_create(const struct module_search *search, struct notes *notes) {
    struct modules *modules = NEW(struct modules);
    AUTO_FREE char *default_cache = default_cache_folder();
    modules->search = *search;
    modules->search.symfs = intern(modules, search->symfs);
    modules->search.kallsyms = intern(modules, search->kallsyms);
    modules->search.vmlinux = intern(modules, search->vmlinux);
    modules->search.cache = intern(modules, search->cache ?: default_cache);
    modules->notes = notes_of_workers(notes);
    modules->by_identity = MAP_OF(struct known_module, key);
    return modules;
}

static void release_key(struct modules *modules, const struct identity_key *key) {
    shared_text_release(&modules->strings, key->path);
    shared_text_release(&modules->strings, key->archive);
    shared_text_release(&modules->strings, key->anchor_symbol);
}

static void drop_rules(struct module_files *files) {
    if (files->destroy_rules)
        files->destroy_rules(files->rules);
    files->destroy_rules = NULL;
    files->rules_made.done = false;
}

void module_shrink(struct module *module, bool has_ended) {
    if (has_ended)
        drop_rules(module->files);
    VEC_EACH (image, &module->files->images)
        image_release_pages(*image);
}

// Frees what is large, and the module's alone. Only module_destroy may follow.
static void unload(struct module_files *files) {
    drop_rules(files);
    debug_info_destroy(TAKE(files->debug_info));
    symbol_table_deinit(&files->symbols.own);
    symbol_table_deinit(&files->symbols.stubs);
    VEC_EACH (image, &files->images) {
        image_release_pages(*image); // several threads can do this at once, but not unmap
        image_destroy(*image);
    }
    vec_free(&files->images);
    map_deinit(&files->shown_names);
    map_deinit(&files->linkage_names);
    arena_deinit(&files->arena);
}

struct unloading {
    struct modules *modules;
    VEC(struct module_files *) opened;
};

static void unload_part(void *context, size_t index, size_t worker) {
    (void)worker;
    const struct unloading *unloading = context;
    if (index < unloading->opened.count)
        unload(unloading->opened.items[index]);
    else
        kernel_free_kallsyms(unloading->modules);
}

void modules_unload(struct modules *modules, struct workers *workers) {
    struct unloading unloading = {.modules = modules};
    MAP_EACH (struct known_module, known, &modules->by_identity)
        if (known->module->files->images.count)
            vec_push(&unloading.opened, known->module->files);
    workers_for(workers, unloading.opened.count + 1, unload_part, &unloading);
    vec_free(&unloading.opened);
}

static void module_destroy(struct module *module) {
    struct module_files *files = module->files;
    unload(files);
    jit_destroy(files->jit);
    script_deinit(&files->script);
    files->owner->copied_bytes -= files->copied_bytes;
    shared_text_release(&files->owner->strings, module->name);
    shared_text_release(&files->owner->strings, module->identity.os_release);
    free(files);
    free(module);
}

void modules_destroy(struct modules *modules) {
    if (!modules)
        return;
    MAP_EACH (struct known_module, known, &modules->by_identity)
        module_destroy(known->module);
    kernel_free_kallsyms(modules);
    map_deinit(&modules->by_identity);
    shared_texts_deinit(&modules->strings);
    free(modules);
}

size_t modules_count(const struct modules *modules) {
    return modules->by_identity.count;
}

void modules_keep_only(struct modules *modules, const struct map *set) {
    for (size_t i = modules->by_identity.count; i-- > 0;) {
        struct known_module known = *(struct known_module *)map_at(&modules->by_identity, i);
        if (map_find(set, &known.module))
            continue;
        map_remove(&modules->by_identity, &known.key);
        module_destroy(known.module);
        release_key(modules, &known.key);
    }
}

const char *modules_cache_folder(const struct modules *modules) {
    return modules->search.cache;
}

// /lib/modules/6.1/snd-pcm.ko.zst is [snd_pcm].
static char *kernel_module_name(const char *path) {
    const char *base = path_base(path), *suffix = strstr(base, ".ko");
    char *name = suffix ? str_format("[%.*s]", (int)(suffix - base), base) : str_copy(base);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}

static char *name_of(const struct module_identity *identity) {
    switch (identity->kind) {
    case MODULE_KERNEL_MODULE:
        return kernel_module_name(identity->path);
    case MODULE_JIT_MAP:
    case MODULE_JIT_DUMP:
        return str_format("[JIT] tid %d", identity->pid);
    case MODULE_FILE:
    case MODULE_SCRIPT:
        return str_copy(path_base(identity->path));
    default:
        return str_copy(identity->path);
    }
}

struct module *modules_intern(struct modules *modules, const struct module_identity *identity) {
    struct identity_key key = {
        .path = intern(modules, identity->path),
        .archive = intern(modules, identity->archive),
        .anchor_symbol = intern(modules, identity->anchor_symbol),
        .inode = identity->build_id.size ? 0 : identity->inode,
        .anchor_address = identity->anchor_address,
        .kind = (uint8_t)identity->kind,
    };
    memcpy(key.build_id.bytes, identity->build_id.bytes, BUILD_ID_MAX); // its size may be padded
    struct known_module *known = map_upsert(&modules->by_identity, &key, NULL);
    if (known->module) {
        release_key(modules, &key);
        return known->module;
    }

    struct module *module = known->module = NEW(struct module);
    AUTO_FREE char *name = name_of(identity);
    module->name = intern(modules, name);
    module->identity = *identity;
    module->identity.path = key.path;
    module->identity.archive = key.archive;
    module->identity.anchor_symbol = key.anchor_symbol;
    module->identity.os_release = intern(modules, identity->os_release);
    module->files = NEW(struct module_files);
    module->files->owner = modules;
    module->files->shown_names = MAP_OF(struct shown_name, stored);
    module->files->linkage_names = MAP_OF(struct linkage_name, shown);
    return module;
}

void module_hold(struct module *module) {
    if (module_is_jit(module))
        jit_hold(module);
    else if (module->identity.kind == MODULE_FILE || module->identity.kind == MODULE_VDSO)
        module_image(module);
}

uint64_t module_add_script_function(struct module *module, const char *mapping_path) {
    return script_add_function(&module->files->script, mapping_path);
}

void *module_rule_cache(struct module *module, void *(*create)(struct module *module),
                        void (*destroy)(void *cache)) {
    struct module_files *files = module->files;
    if (once_begin(&files->rules_made)) {
        files->rules = create(module);
        files->destroy_rules = destroy;
        once_end(&files->rules_made);
    }
    return files->rules;
}

void *module_keep(struct module *module, const void *bytes, size_t size) {
    HOLD_LOCK(&module->files->lock);
    return arena_copy(&module->files->arena, bytes, size);
}

const char *module_keep_text(struct module *module, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = str_vformat(format, arguments);
    va_end(arguments);
    return module_keep(module, text, strlen(text) + 1);
}

const struct image *module_keep_image(struct module *module, struct image *image) {
    HOLD_LOCK(&module->files->lock);
    if (image)
        vec_push(&module->files->images, image);
    return image;
}

static const char *known_name(struct module_files *files, struct stored_name stored) {
    HOLD_LOCK(&files->lock);
    const struct shown_name *name = map_find(&files->shown_names, &stored);
    return name ? name->shown : NULL;
}

// Another thread may have been quicker, and its copy is then the one.
static const char *remember_name(struct module_files *files, struct stored_name stored,
                                 const char *shown, bool was_mangled) {
    HOLD_LOCK(&files->lock);
    struct shown_name *name = map_upsert(&files->shown_names, &stored, NULL);
    name->shown = name->shown ?: shown;
    if (was_mangled)
        ((struct linkage_name *)map_upsert(&files->linkage_names, &name->shown, NULL))->stored =
            stored.text;
    return name->shown;
}

static bool needs_demangling(const struct module *module, const char *stored) {
    return may_be_mangled(stored) && !module_search_of(module)->no_demangle;
}

const char *module_shown_name(struct module *module, const char *stored, bool is_stub) {
    // A live profile names its modules again and again, which must not undo module_shrink.
    if (!module_search_of(module)->live && !is_stub && !needs_demangling(module, stored))
        return stored;
    struct stored_name key = {stored, is_stub};
    const char *known = known_name(module->files, key);
    if (known)
        return known;
    AUTO_FREE char *plain = needs_demangling(module, stored) ? demangle(stored) : NULL;
    const char *shown = module_keep_text(module, "%s%s", plain ?: stored, is_stub ? "@plt" : "");
    return remember_name(module->files, key, shown, plain && !is_stub);
}

const char *module_linkage_name(struct module *module, const char *shown) {
    HOLD_LOCK(&module->files->lock);
    const struct linkage_name *name = map_find(&module->files->linkage_names, &shown);
    return name ? name->stored : NULL;
}
