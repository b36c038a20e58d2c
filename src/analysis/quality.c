#include "analysis/quality.h"

#include <inttypes.h>

#include "base/containers/map.h"
#include "base/text.h"

enum {
    MOST_MODULES_NOTED = 4, // each with its cure
    MOST_MODULES_LISTED = 6
};

static const char *cure_for(enum stack_end end) {
    switch (end) {
    case STACK_COPY_TOO_SHORT:
        return "copy more of the stack: record with --call-graph auto,65528";
    case STACK_NO_RULES:
        return "build the code that has no unwind rules with -fasynchronous-unwind-tables or "
               "-fno-omit-frame-pointer";
    case STACK_BINARY_MISSING:
        return "supply the missing binaries with --symfs, or use 'assay archive --all' where they "
               "are";
    case STACK_COPY_DROPPED:
        return "record with a lower -F, so that no stack copy is given up";
    default:
        return NULL;
    }
}

struct completeness completeness_of_ends(const uint64_t stack_ends[STACK_END_COUNT]) {
    struct completeness result = {.complete = stack_ends[STACK_COMPLETE]};
    uint64_t most = 0;
    for (enum stack_end end = 0; end < STACK_END_COUNT; end++) {
        result.judged += stack_ends[end];
        if (stack_ends[end] > most && cure_for(end)) {
            most = stack_ends[end];
            result.cure = cure_for(end);
        }
    }
    return result;
}

// A frame-pointer chain ends one frame early in a C library that has no frame pointers itself.
static bool starts_a_thread(const struct function *function) {
    static const char *const roots[] = {"_start",
                                        "main",
                                        "__libc_start_main",
                                        "__libc_start_call_main",
                                        "_dl_start_user",
                                        "_dl_start",
                                        "start_thread",
                                        "thread_start",
                                        "clone",
                                        "clone3",
                                        "__clone",
                                        "__clone3",
                                        "runtime.goexit",
                                        "runtime.mstart",
                                        "ret_from_fork",
                                        "ret_from_fork_asm",
                                        "common_startup_64",
                                        "secondary_startup_64",
                                        "secondary_startup_64_no_verify",
                                        "__secondary_switched",
                                        "__primary_switched"};
    size_t length = strcspn(function->name, "@");
    if (str_ends(function->name, ".abi0"))
        length -= min_u64(length, strlen(".abi0"));
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (strncmp(function->name, roots[i], length) == 0 && !roots[i][length])
            return true;
    return false;
}

struct completeness profile_completeness(const struct profile *profile, uint32_t event) {
    const struct profile_options *options = &profile->options;
    struct completeness result = completeness_of_ends(profile->events.items[event].stack_ends);
    if (result.judged || !profile->events.items[event].has_stacks ||
        options->stacks != STACKS_FULL || options->most_frames || (options->dimensions & BY_BRANCH))
        return result;

    AUTO_FREE uint64_t *as_root = NEW_ARRAY(uint64_t, names_function_count(profile->names));
    VEC_EACH (entry, &profile->entries)
        if (entry->key.event == event)
            as_root[entry->path->functions[entry->path->depth - 1]] += entry->weights.samples;
    for (uint32_t id = 0; id < names_function_count(profile->names); id++) {
        result.judged += as_root[id];
        if (as_root[id] && starts_a_thread(profile_function(profile, id)))
            result.complete += as_root[id];
    }
    result.estimated = true;
    if (result.complete < result.judged)
        result.cure = "record with 'assay record -g', which needs no frame pointers";
    return result;
}

struct nameless {
    struct module *module;
    uint64_t samples; // that were taken in it, or have it in their stack
    size_t last_path;
};

static int compare_nameless(const void *left, const void *right) {
    const struct nameless *a = left, *b = right;
    return a->samples != b->samples ? compare_u64(b->samples, a->samples)
                                    : strcmp(a->module->identity.path, b->module->identity.path);
}

static bool lacks_name(const struct function *function) {
    return (function->kind == FUNCTION_STRIPPED || function->kind == FUNCTION_UNKNOWN) &&
           function->module->identity.kind != MODULE_NAMELESS;
}

static void count_nameless(const struct profile *profile, struct map *modules) {
    AUTO_FREE uint32_t *position_after = NEW_ARRAY(uint32_t, names_function_count(profile->names));
    for (uint32_t id = 0; id < names_function_count(profile->names); id++) {
        const struct function *function = profile_function(profile, id);
        if (lacks_name(function))
            position_after[id] =
                map_position(modules, map_upsert(modules, &function->module, NULL)) + 1;
    }
    if (!modules->count)
        return;
    AUTO_FREE uint64_t *samples = NEW_ARRAY(uint64_t, profile->paths.count);
    VEC_EACH (entry, &profile->entries)
        samples[entry->path->id] += entry->weights.samples;
    VEC_EACH (each, &profile->paths) {
        const struct path *path = *each;
        for (uint32_t i = 0; i < path->depth; i++) {
            uint32_t after = position_after[path->functions[i]];
            struct nameless *nameless = after ? map_at(modules, after - 1) : NULL;
            if (nameless && nameless->last_path != path->id + 1) {
                nameless->last_path = path->id + 1;
                nameless->samples += samples[path->id];
            }
        }
    }
}

void profile_note_missing_names(const struct profile *profile, bool verbose) {
    CLEANUP(map_deinit) struct map modules = MAP_OF(struct nameless, module);
    count_nameless(profile, &modules);
    if (modules.count > 1)
        qsort(modules.items, modules.count, modules.item_size, compare_nameless);
    uint64_t all = 0;
    VEC_EACH (event, &profile->events)
        all += event->kept.samples;
    size_t noted = 0, others = 0;
    AUTO_OUTPUT struct output list = {0};
    MAP_EACH (struct nameless, nameless, &modules) {
        double percent = 100.0 * (double)nameless->samples / (double)all;
        bool matters = nameless->samples && (verbose || percent >= 1);
        const char *advice = matters ? module_naming_advice(nameless->module) : NULL;
        if (!advice)
            continue;
        if (verbose || noted < MOST_MODULES_NOTED) {
            notes_add(profile->workspace->notes,
                      "%s lacks names in %" PRIu64 " sample%s (%.1f%%): %s", nameless->module->name,
                      nameless->samples, nameless->samples == 1 ? "" : "s", percent, advice);
            noted++;
        } else if (others++ < MOST_MODULES_LISTED) {
            output_printf(&list, "%s%s (%" PRIu64 ")", list.size ? ", " : "",
                          nameless->module->name, nameless->samples);
        }
    }
    if (others > MOST_MODULES_LISTED)
        output_printf(&list, " and %zu more", others - MOST_MODULES_LISTED);
    if (others)
        notes_add(profile->workspace->notes,
                  "names are also missing in %s; 'assay report -v' gives the cure for each",
                  output_string(&list));
}
