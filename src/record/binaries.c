#include "record/binaries.h"

#include "base/clock.h"
#include "binary/files.h"
#include "binary/find/cache.h"

#define SHORTEST_INTERVAL (200 * NS_PER_MS)
#define LONGEST_INTERVAL (5 * NS_PER_SECOND)

enum {
    FEWEST_NEW_MODULES = 32, // that are worth a release before LONGEST_INTERVAL
    RELEASE_COST_RATIO = 20  // releasing takes at most one part in so many of a CPU
};

struct needed_module {
    struct module *module;
    uint64_t last_hit; // no earlier than its latest sample
    bool saved;
};

// One that the present file maps.
struct mapped_build {
    struct build_id id;
    char *path; // once it is known to be needed
    bool is_kernel;
};

struct binaries {
    struct binaries_options options;
    struct notes *notes;
    struct perf_map_keeper *perf_maps;
    struct copy_stream *stream;
    struct modules *modules;
    struct map needed, mapped;
    uint64_t last_release, next_release; // by CLOCK_MONOTONIC
    size_t modules_after_release;
};

struct binaries *binaries_create(struct binaries_options options, struct perf_map_keeper *perf_maps,
                                 struct notes *notes) {
    struct binaries *binaries = NEW(struct binaries);
    *binaries = (struct binaries){.options = options,
                                  .notes = notes,
                                  .perf_maps = perf_maps,
                                  .needed = MAP_OF(struct needed_module, module),
                                  .mapped = MAP_OF(struct mapped_build, id),
                                  .last_release = clock_ns(CLOCK_MONOTONIC)};
    return binaries;
}

void binaries_destroy(struct binaries *binaries) {
    if (!binaries)
        return;
    MAP_EACH (struct mapped_build, build, &binaries->mapped)
        free(build->path);
    map_deinit(&binaries->mapped);
    map_deinit(&binaries->needed);
    free(binaries);
}

void binaries_watch(struct binaries *binaries, struct copy_stream *stream,
                    struct modules *modules) {
    binaries->stream = stream;
    binaries->modules = modules;
}

static void gather_hits(struct binaries *binaries, uint64_t now) {
    if (binaries->options.unlisted)
        return;
    AUTO_VEC module_vec hit = copy_stream_hit_modules(binaries->stream);
    const module_vec *wanted = binaries->options.all ? copy_stream_modules(binaries->stream) : &hit;
    VEC_EACH (module, wanted) {
        struct needed_module *needed = map_upsert(&binaries->needed, module, NULL);
        needed->last_hit = max_u64(needed->last_hit, now);
    }
}

// Where the mapping had no build id, the file itself tells it.
static void list_module(struct binaries *binaries, struct module *module) {
    struct mapped_build *build = map_find(&binaries->mapped, &module->identity.build_id);
    bool has_file = module->identity.kind == MODULE_FILE || module->identity.kind == MODULE_VDSO;
    const struct image *image =
        has_file && !module->identity.build_id.size ? module_image(module) : NULL;
    if (image && image->build_id.size)
        build = map_upsert(&binaries->mapped, &image->build_id, NULL);
    if (build && !build->path) {
        build->path = str_copy(module->identity.path);
        build->is_kernel = module_is_kernel(module);
    }
}

static void save(struct binaries *binaries, const module_vec *modules) {
    if (!binaries->options.no_cache)
        cache_save_modules(binaries->modules, modules->items, modules->count, binaries->notes);
}

static bool release_is_due(const struct binaries *binaries, uint64_t now) {
    bool has_grown = modules_count(binaries->modules) >
                     binaries->modules_after_release * 5 / 4 + FEWEST_NEW_MODULES;
    return now >= binaries->next_release &&
           (has_grown || now - binaries->last_release >= LONGEST_INTERVAL);
}

void binaries_release(struct binaries *binaries, uint64_t unwritten_from, uint64_t now) {
    if (!release_is_due(binaries, clock_ns(CLOCK_MONOTONIC)))
        return;
    uint64_t used = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    gather_hits(binaries, now);
    CLEANUP(map_deinit) struct map kept = MODULE_SET;
    if (!copy_stream_forget(binaries->stream, &kept))
        return;
    used = clock_ns(CLOCK_THREAD_CPUTIME_ID) - used;

    AUTO_VEC module_vec unsaved = {0};
    for (size_t i = binaries->needed.count; i-- > 0;) {
        struct needed_module needed = *(struct needed_module *)map_at(&binaries->needed, i);
        if (unwritten_from && needed.last_hit >= unwritten_from)
            map_upsert(&kept, &needed.module, NULL);
        if (map_find(&kept, &needed.module))
            continue;
        list_module(binaries, needed.module);
        if (!unwritten_from)
            perf_map_keeper_add(binaries->perf_maps, needed.module);
        if (!unwritten_from && !needed.saved)
            vec_push(&unsaved, needed.module);
        map_remove(&binaries->needed, &needed.module);
    }
    save(binaries, &unsaved);
    modules_keep_only(binaries->modules, &kept);
    binaries->modules_after_release = modules_count(binaries->modules);
    binaries->last_release = clock_ns(CLOCK_MONOTONIC);
    binaries->next_release =
        binaries->last_release + max_u64(SHORTEST_INTERVAL, RELEASE_COST_RATIO * used);
}

void binaries_note_mapping(struct binaries *binaries, const struct record *record) {
    struct mmap_record mmap;
    if (record_mmap(record, &mmap) && mmap.build_id.size)
        map_upsert(&binaries->mapped, &mmap.build_id, NULL);
}

// The mappings hold every id already. The table is for tools that look only there.
void binaries_list(struct binaries *binaries, struct header *header) {
    gather_hits(binaries, 0);
    MAP_EACH (struct needed_module, needed, &binaries->needed) {
        list_module(binaries, needed->module);
        perf_map_keeper_add(binaries->perf_maps, needed->module);
    }
    perf_map_keeper_store(binaries->perf_maps, header);
    while (header->build_ids.count)
        free(header->build_ids.items[--header->build_ids.count].path);
    MAP_EACH (struct mapped_build, build, &binaries->mapped)
        if (build->path)
            vec_push(&header->build_ids,
                     (struct build_id_entry){.path = build->path,
                                             .id = build->id,
                                             .pid = -1,
                                             .cpumode = build->is_kernel ? PERF_RECORD_MISC_KERNEL
                                                                         : PERF_RECORD_MISC_USER});
    map_deinit(&binaries->mapped);
}

void binaries_save(struct binaries *binaries) {
    AUTO_VEC module_vec unsaved = {0};
    MAP_EACH (struct needed_module, needed, &binaries->needed) {
        if (!needed->saved)
            vec_push(&unsaved, needed->module);
        needed->saved = !module_is_jit(needed->module); // a JIT's files go on growing
    }
    save(binaries, &unsaved);
}
