#include "process/catalog.h"

#include <elf.h>
#include <sys/mman.h>

#include "base/text.h"
#include "binary/describe.h"
#include "binary/jit/jit.h"
#include "binary/jit/script.h"

#define KERNEL_PATH "[kernel.kallsyms]"

enum {
    HUGE_PAGE = 2 << 20,
    MOST_KERNEL_CODE_STARTS = 1 << 13
};

// What the header's table says of one path.
struct listed_path {
    struct build_id id; // the first
    bool has_others;
};

struct seen_module {
    struct module *module;
};

void catalog_deinit(struct catalog *catalog) {
    vec_free(&catalog->listed);
    map_deinit(&catalog->seen);
    string_pool_deinit(&catalog->paths);
    vec_free(&catalog->listed_paths);
    vec_free(&catalog->kernel_code_starts);
}

void catalog_keep_only(struct catalog *catalog, const struct map *set) {
    memset(catalog->recent, 0, sizeof catalog->recent);
    size_t kept = 0;
    VEC_EACH (module, &catalog->listed) {
        if (map_find(set, module))
            catalog->listed.items[kept++] = *module;
        else
            map_remove(&catalog->seen, module);
    }
    catalog->listed.count = kept;
}

// The table may list the kernel under the path of a vmlinux.
static bool names_the_kernel(const struct build_id_entry *entry) {
    if (str_starts(entry->path, "[kernel."))
        return true;
    return entry->cpumode == PERF_RECORD_MISC_KERNEL && entry->path[0] != '[' &&
           !strstr(path_base(entry->path), ".ko") && !str_starts(entry->path, "bpf_");
}

static void index_entry(struct catalog *catalog, uint32_t position) {
    const struct build_id_entry *entries = catalog->header->build_ids.items;
    const struct build_id_entry *entry = &entries[position];
    if (!entry->id.size || entry->cpumode >= PERF_RECORD_MISC_GUEST_KERNEL)
        return;
    if (names_the_kernel(entry) && (!catalog->kernel_id.size || entry->path[0] == '['))
        catalog->kernel_id = entry->id;
    uint32_t number = string_pool_number(&catalog->paths, entry->path);
    if (number >= catalog->listed_paths.count)
        vec_resize(&catalog->listed_paths, number + 1);
    struct listed_path *listed = &catalog->listed_paths.items[number];
    if (!listed->id.size)
        listed->id = entry->id;
    listed->has_others |= !build_id_equal(&listed->id, &entry->id);
}

// A pipe may add to the table at any time.
static void index_new_entries(struct catalog *catalog) {
    if (catalog->entries_indexed < catalog->header->build_ids.count)
        memset(catalog->recent, 0, sizeof catalog->recent);
    while (catalog->entries_indexed < catalog->header->build_ids.count)
        index_entry(catalog, (uint32_t)catalog->entries_indexed++);
}

static struct build_id build_id_of(struct catalog *catalog, const struct mmap_record *mmap) {
    index_new_entries(catalog);
    if (mmap->build_id.size || !catalog->listed_paths.count)
        return mmap->build_id;
    uint32_t number = string_pool_number(&catalog->paths, mmap->path);
    if (number >= catalog->listed_paths.count)
        return mmap->build_id;
    const struct listed_path *listed = &catalog->listed_paths.items[number];
    if (listed->has_others)
        notes_add(catalog->notes,
                  "the recording lists several builds of %s but not which ran when: its names are "
                  "those of the first, and may be wrong; record with 'assay record'",
                  mmap->path);
    return listed->id;
}

static uint64_t end_of(uint64_t start, uint64_t length) {
    return start + length < start ? UINT64_MAX : start + length;
}

static struct mapping mapping_of(struct catalog *catalog, struct module_identity identity,
                                 uint64_t start, uint64_t length, uint64_t offset) {
    uint64_t end = end_of(start, length);
    identity.archive = catalog->archive;
    identity.os_release = catalog->header->os_release;
    identity.kernel_build_id = catalog->kernel_id;
    identity.map_start = start;
    identity.map_end = end;
    struct module *module = modules_intern(catalog->modules, &identity);

    if (!catalog->seen.item_size)
        catalog->seen = MAP_OF(struct seen_module, module);
    bool added;
    map_upsert(&catalog->seen, &module, &added);
    if (added) {
        vec_push(&catalog->listed, module);
        catalog->path_bytes += strlen(identity.path);
    }
    if (catalog->live && identity.kind != MODULE_NAMELESS)
        module_hold(module);
    return (struct mapping){start, end, offset, module};
}

static bool is_anonymous(const struct mmap_record *mmap) {
    static const char *const prefixes[] = {"//anon", "[heap]",    "[stack",        "[anon",
                                           "/SYSV",  "/dev/zero", "/anon_hugepage"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (str_starts(mmap->path, prefixes[i]))
            return true;
    // .NET maps its code twice from a memfd, so that no page is both writable and executable.
    return (mmap->flags & MAP_HUGETLB) || str_starts(mmap->path, "/memfd:doublemapper");
}

static enum module_kind user_kind(const struct mmap_record *mmap) {
    const char *name = path_base(mmap->path);
    if (str_starts(name, "jit-") && str_ends(name, ".dump"))
        return MODULE_JIT_DUMP;
    if (!mmap->executable)
        return MODULE_NAMELESS;
    if (is_anonymous(mmap))
        return MODULE_JIT_MAP;
    if (str_starts(mmap->path, "[vdso"))
        return MODULE_VDSO;
    return mmap->path[0] == '[' || !mmap->path[0] ? MODULE_NAMELESS : MODULE_FILE;
}

// The kernel gives such a process another vdso, under the same name.
static bool is_of_32_bit_process(const struct catalog *catalog, const struct mmap_record *mmap) {
    return header_machine(catalog->header) == EM_X86_64 && mmap->start <= UINT32_MAX;
}

static struct mapping script_mapping(struct catalog *catalog, const struct mmap_record *mmap,
                                     const char *file) {
    struct module_identity identity = {.kind = MODULE_SCRIPT, .path = file, .pid = mmap->pid};
    struct mapping mapping = mapping_of(catalog, identity, mmap->start, mmap->length, 0);
    mapping.offset = module_add_script_function(mapping.module, mmap->path);
    return mapping;
}

// The hash tells apart the processes of several recordings that had the same pid.
static struct mapping jit_map_mapping(struct catalog *catalog, const struct mmap_record *mmap) {
    struct kept_perf_map kept = perf_maps_find(catalog->header, mmap->pid);
    AUTO_FREE char *path = str_format("/tmp/perf-%d.map", mmap->pid);
    struct module_identity identity = {
        .kind = MODULE_JIT_MAP, .path = path, .inode = kept.hash, .pid = mmap->pid};
    struct mapping mapping = mapping_of(catalog, identity, mmap->start, mmap->length, mmap->start);
    if (kept.frame)
        jit_use_kept_map(mapping.module, kept);
    return mapping;
}

static struct mapping identify(struct catalog *catalog, const struct mmap_record *mmap) {
    AUTO_FREE char *script = script_file_of(mmap->path);
    if (script)
        return script_mapping(catalog, mmap, script);
    struct module_identity identity = {
        .kind = user_kind(mmap), .path = mmap->path, .pid = mmap->pid};
    struct mmap_record renamed = *mmap;
    uint64_t offset = mmap->start;
    switch (identity.kind) {
    case MODULE_FILE:
        identity.build_id = build_id_of(catalog, mmap);
        identity.inode = identity.build_id.size ? 0 : mmap->inode;
        offset = mmap->offset;
        break;
    case MODULE_VDSO:
        if (is_of_32_bit_process(catalog, mmap)) {
            renamed.path = identity.path = "[vdso32]"; // as perf calls it
            mmap = &renamed;
        }
        identity.build_id = build_id_of(catalog, mmap);
        offset = 0;
        break;
    case MODULE_JIT_MAP:
        return jit_map_mapping(catalog, mmap);
    default:
        break;
    }
    return mapping_of(catalog, identity, mmap->start, mmap->length, offset);
}

static bool is_like(const struct recent_module *recent, const struct mmap_record *mmap) {
    prefetch(recent->module); // whoever gets the mapping asks for its kind
    return recent->module && recent->inode == mmap->inode &&
           recent->is_huge == !!(mmap->flags & MAP_HUGETLB) &&
           recent->executable == mmap->executable &&
           build_id_equal(&recent->build_id, &mmap->build_id) &&
           str_equal(recent->path, mmap->path);
}

// Each process of a build maps the same libraries again, and most records are of nothing else.
struct mapping catalog_user_mapping(struct catalog *catalog, const struct mmap_record *mmap) {
    index_new_entries(catalog);
    uint64_t hash = hash_bytes(mmap->path, strlen(mmap->path)) + mmap->executable;
    struct recent_module *pair = catalog->recent[hash % RECENT_PAIRS];
    for (const struct recent_module *recent = pair; recent < pair + 2; recent++)
        if (is_like(recent, mmap))
            return (struct mapping){mmap->start, end_of(mmap->start, mmap->length),
                                    recent->module->identity.kind == MODULE_FILE ? mmap->offset
                                                                                 : mmap->start,
                                    recent->module};
    struct mapping mapping = identify(catalog, mmap);
    enum module_kind kind = mapping.module->identity.kind;
    if (kind == MODULE_NAMELESS || (kind == MODULE_FILE && !catalog->live)) {
        pair[1] = pair[0];
        pair[0] =
            (struct recent_module){mapping.module, mapping.module->identity.path, mmap->inode,
                                   mmap->build_id, mmap->flags & MAP_HUGETLB,     mmap->executable};
    }
    return mapping;
}

// munmap leaves no record, so a JIT's code may also follow a library that was unloaded. It does not
// fill whole huge pages of that library's text, though.
void catalog_keep_moved_text(const struct space *space, struct mapping *mapping) {
    enum module_kind kind = mapping->module->identity.kind;
    if ((kind != MODULE_JIT_MAP && kind != MODULE_NAMELESS) || mapping->start % HUGE_PAGE ||
        mapping->end % HUGE_PAGE)
        return;
    // If the text was moved before the recording began, only what lies below it is still mapped.
    const uint64_t places[] = {mapping->start, mapping->end - 1, mapping->start - 1};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const struct mapping *file = space_find_code(space, places[i]);
        if (!file || file->module->identity.kind != MODULE_FILE)
            continue;
        uint64_t start = max_u64(mapping->start, file->start);
        uint64_t offset = start - file->start + file->offset;
        uint64_t text = module_text_after(file->module, offset);
        if (text && mapping->end <= round_up(start + text, HUGE_PAGE)) {
            *mapping = (struct mapping){start, mapping->end, offset, file->module};
            return;
        }
    }
}

// From Linux 6.4 a module's text and data lie apart, and /proc/modules gives the start of its text
// but the size of all. So a module ends, at the latest, where other code begins.
static uint64_t length_until_other_code(const struct catalog *catalog, uint64_t start,
                                        uint64_t length) {
    VEC_EACH (other, &catalog->kernel_code_starts)
        if (*other > start)
            length = min_u64(length, *other - start);
    return length;
}

static void note_kernel_code(struct catalog *catalog, uint64_t start) {
    if (catalog->kernel_code_starts.count < MOST_KERNEL_CODE_STARTS)
        vec_push(&catalog->kernel_code_starts, start);
}

struct mapping catalog_kernel_mapping(struct catalog *catalog, const struct mmap_record *mmap) {
    struct module_identity identity = {
        .path = mmap->path, .build_id = build_id_of(catalog, mmap), .pid = -1};
    if (str_starts(mmap->path, KERNEL_PATH)) {
        if (mmap->build_id.size)
            catalog->kernel_id = mmap->build_id;
        const char *anchor = mmap->path + strlen(KERNEL_PATH);
        identity.kind = MODULE_KERNEL;
        identity.path = KERNEL_PATH;
        identity.build_id = catalog->kernel_id;
        identity.anchor_symbol = *anchor ? anchor : "_text";
        identity.anchor_address = mmap->offset;
        uint64_t length = mmap->start || mmap->length ? mmap->length : UINT64_MAX;
        return mapping_of(catalog, identity, mmap->start, length, mmap->start);
    }
    if (mmap->path[0] != '/' && mmap->path[0] != '[')
        return (struct mapping){0};
    identity.kind = MODULE_KERNEL_MODULE;
    identity.anchor_address = mmap->start;
    note_kernel_code(catalog, mmap->start);
    return mapping_of(catalog, identity, mmap->start,
                      length_until_other_code(catalog, mmap->start, mmap->length), 0);
}

struct mapping catalog_kernel_symbol(struct catalog *catalog, const struct ksymbol_record *symbol) {
    struct module_identity identity = {
        .kind = MODULE_KERNEL_SYMBOL, .path = symbol->name, .pid = -1};
    note_kernel_code(catalog, symbol->address);
    return mapping_of(catalog, identity, symbol->address, symbol->length, 0);
}
