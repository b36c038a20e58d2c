#include "analysis/quality.h"

#include <inttypes.h>

#include "base/containers/map.h"
#include "base/text.h"
#include "perfdata/arguments.h"

enum {
    FUNCTIONS_PER_TASK = 2048,
    PATHS_PER_TASK = 2048,
    READ_AHEAD = 16,
    WORKERS_APART = 3,      // unused items, which keep two workers off one cache line
    MOST_MODULES_NOTED = 4, // each with its cure
    MOST_MODULES_LISTED = 6
};

// The ways in which stacks end, and one that needs advice of its own.
enum {
    CAUSE_JIT_CODE = STACK_END_COUNT,
    CAUSE_COUNT
};

// `event` is NULL if the stacks are not those of one event; `copy` is the bytes copied of each.
static const char *cure_for(unsigned cause, const struct event *event, uint64_t copy) {
    switch (cause) {
    case STACK_COPY_TOO_SHORT:
        if (copy >= LARGEST_STACK_COPY)
            return "record with --sampler ptrace, or rebuild with -fno-omit-frame-pointer; the "
                   "kernel copies no more of a stack";
        return "copy more of the stack: record with --call-graph auto,65528";
    case STACK_NO_RULES:
        return event ? "rebuild the code that has no CFI with -fasynchronous-unwind-tables or "
                       "-fno-omit-frame-pointer"
                     : "see in 'assay report' which code has neither CFI nor frame pointers";
    case CAUSE_JIT_CODE:
        return "make the JIT keep frame pointers; for Java that is -XX:+PreserveFramePointer";
    case STACK_BINARY_MISSING:
        return "supply the missing binaries with --symfs, or run 'assay archive --all' on the "
               "machine that has them";
    case STACK_COPY_DROPPED:
        return !event             ? "sample less often, so that no stack copy is dropped"
               : event->attr.freq ? "record with a lower -F, so that no stack copy is dropped"
                                  : "record with a larger -c, so that no stack copy is dropped";
    case STACK_UNREADABLE:
        return "record with --sampler ptrace, or rebuild with -fstack-clash-protection or "
               "-fno-omit-frame-pointer; the kernel's copy of a stack stops at a large array that "
               "was never touched";
    default:
        return NULL;
    }
}

static void weigh_causes(struct completeness *result, const uint64_t weights[CAUSE_COUNT],
                         const struct event *event, uint64_t copy) {
    uint64_t all = 0, most = 0;
    for (unsigned cause = 0; cause < CAUSE_COUNT; cause++)
        all += weights[cause];
    // Advice is not worth reading where it would add less than one percent.
    for (unsigned cause = 0; cause < CAUSE_COUNT; cause++) {
        const char *cure = cure_for(cause, event, copy);
        if (weights[cause] > most && weights[cause] >= all / 100 && cure) {
            most = weights[cause];
            result->cure = cure;
        }
    }
    uint64_t tenths = all ? (uint64_t)((__uint128_t)weights[STACK_COMPLETE] * 1000 / all) : 0;
    result->percent = (double)tenths / 10;
}

struct completeness completeness_of_ends(const uint64_t stack_ends[STACK_END_COUNT],
                                         uint64_t copy) {
    struct completeness result = {.complete = stack_ends[STACK_COMPLETE]};
    uint64_t weights[CAUSE_COUNT] = {0};
    for (enum stack_end end = 0; end < STACK_END_COUNT; end++)
        result.judged += weights[end] = stack_ends[end];
    weigh_causes(&result, weights, NULL, copy);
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

static const struct function *root_of(const struct profile *profile, const struct entry *entry) {
    return profile_function(profile, entry->path->functions[entry->path->depth - 1]);
}

bool entry_stack_is_complete(const struct profile *profile, const struct entry *entry) {
    return entry->key.stack_end == STACK_END_COUNT ? starts_a_thread(root_of(profile, entry))
                                                   : entry->key.stack_end == STACK_COMPLETE;
}

// The root of an unfinished stack is a marker in the module where the walk stopped.
static unsigned cause_of(const struct profile *profile, const struct entry *entry) {
    bool in_jit_code =
        entry->key.stack_end == STACK_NO_RULES && module_is_jit(root_of(profile, entry)->module);
    return in_jit_code ? CAUSE_JIT_CODE : entry->key.stack_end;
}

static void judge_by_ends(const struct profile *profile, uint32_t event,
                          struct completeness *result) {
    uint64_t weights[CAUSE_COUNT] = {0};
    VEC_EACH (entry, &profile->entries) {
        if (entry->key.event != event || entry->key.stack_end == STACK_END_COUNT)
            continue;
        result->judged += entry->weights.samples;
        result->complete += entry->key.stack_end == STACK_COMPLETE ? entry->weights.samples : 0;
        weights[cause_of(profile, entry)] +=
            result->by_time ? entry->weights.time_ns : entry->weights.samples;
    }
    const struct event *recorded = profile->events.items[event].event;
    weigh_causes(result, weights, recorded, recorded ? recorded->attr.sample_stack_user : 0);
}

static void judge_by_roots(const struct profile *profile, uint32_t event,
                           struct completeness *result) {
    AUTO_FREE struct weights *as_root =
        NEW_ARRAY(struct weights, names_function_count(profile->names));
    VEC_EACH (entry, &profile->entries) {
        if (vec_last(&profile->entries) - entry >= READ_AHEAD)
            prefetch_bytes(entry[READ_AHEAD].path, 128);
        if (entry->key.event == event)
            weights_add(&as_root[entry->path->functions[entry->path->depth - 1]], &entry->weights);
    }
    uint64_t weights[CAUSE_COUNT] = {0};
    for (uint32_t id = 0; id < names_function_count(profile->names); id++) {
        uint64_t weight = result->by_time ? as_root[id].time_ns : as_root[id].samples;
        bool complete =
            (weight || as_root[id].samples) && starts_a_thread(profile_function(profile, id));
        result->judged += as_root[id].samples;
        result->complete += complete ? as_root[id].samples : 0;
        weights[complete ? STACK_COMPLETE : STACK_CORRUPT] += weight;
    }
    weigh_causes(result, weights, NULL, 0);
    result->estimated = true;
    if (result->percent < 99)
        result->cure = "record with 'assay record -g', which needs no frame pointers";
}

struct completeness profile_completeness(const struct profile *profile, uint32_t event) {
    const struct profile_options *options = &profile->options;
    struct completeness result = {.by_time = profile->events.items[event].period_kind >=
                                             PERIOD_OFF_CPU_TIME};
    if (!profile->events.items[event].has_stacks || (options->dimensions & BY_BRANCH))
        return result;
    judge_by_ends(profile, event, &result);
    if (!result.judged && options->stacks == STACKS_FULL && !options->most_frames)
        judge_by_roots(profile, event, &result);
    return result;
}

void profile_note_namesakes(const struct profile *profile) {
    struct first_process {
        const char *comm;
        int32_t pid;
        uint16_t recording;
    };
    CLEANUP(map_deinit) struct map by_name = MAP_OF(struct first_process, comm);
    VEC_EACH (entry, &profile->entries) {
        const struct entry_key *key = &entry->key;
        bool added;
        struct first_process *first = map_upsert(&by_name, &key->comm, &added);
        if (added || first->recording != key->recording)
            *first = (struct first_process){key->comm, key->pid, key->recording};
        struct cursor lines = command_lines_of(profile->recordings.items[key->recording].header);
        if (first->pid != key->pid && !cursor_left(&lines)) {
            notes_add(profile->workspace->notes,
                      "several processes are called %s; to tell them apart by their arguments, "
                      "record with --args and report with --sort args",
                      key->comm);
            return;
        }
    }
}

struct nameless {
    struct module *module;
    uint64_t samples; // that were taken in it, or have it in their stack
    size_t last_path;
};

typedef VEC(struct nameless) nameless_vec;

static int compare_nameless(const void *left, const void *right) {
    const struct nameless *a = left, *b = right;
    return a->samples != b->samples ? compare_u64(b->samples, a->samples)
                                    : strcmp(a->module->identity.path, b->module->identity.path);
}

static bool lacks_name(const struct function *function) {
    return (function->kind == FUNCTION_STRIPPED || function->kind == FUNCTION_UNKNOWN) &&
           function->module->identity.kind != MODULE_NAMELESS;
}

struct path_search {
    const struct profile *profile;
    uint32_t *position_after; // by function: its module's in names_modules, or 0 if it has a name
    atomic_bool has_nameless;
    const uint64_t *samples; // by path
    size_t module_count;
    struct nameless *found; // for each worker, for each module
};

static void search_paths(void *context, size_t start, size_t end, size_t worker) {
    const struct path_search search = *(struct path_search *)context;
    struct nameless *found = search.found + worker * (search.module_count + WORKERS_APART);
    for (size_t id = start; id < end; id++) {
        if (id + READ_AHEAD < end)
            prefetch_bytes(search.profile->paths.items[id + READ_AHEAD], 128);
        const struct path *path = search.profile->paths.items[id];
        for (uint32_t i = 0; i < path->depth; i++) {
            uint32_t after = search.position_after[path->functions[i]];
            if (after && found[after - 1].last_path != id + 1) {
                found[after - 1].last_path = id + 1;
                found[after - 1].samples += search.samples[id];
            }
        }
    }
}

static void search_functions(void *context, size_t start, size_t end, size_t worker) {
    (void)worker;
    struct path_search *search = context;
    const struct map *modules = names_modules(search->profile->names);
    bool found = false;
    for (uint32_t id = (uint32_t)start; id < end; id++) {
        const struct function *function = profile_function_in_turn(search->profile, id);
        if (!lacks_name(function))
            continue;
        search->position_after[id] =
            map_position(modules, map_find(modules, &function->module)) + 1;
        found = true;
    }
    if (found)
        search->has_nameless = true;
}

static void count_nameless(const struct profile *profile, nameless_vec *modules) {
    struct workers *workers = profile->workspace->workers;
    const struct map *all = names_modules(profile->names);
    AUTO_FREE uint32_t *position_after = NEW_ARRAY(uint32_t, names_function_count(profile->names));
    struct path_search search = {profile, position_after, .module_count = all->count};
    workers_for_slices(workers, names_function_count(profile->names), FUNCTIONS_PER_TASK,
                       search_functions, &search);
    if (!search.has_nameless)
        return;
    AUTO_FREE uint64_t *samples = NEW_ARRAY(uint64_t, profile->paths.count);
    VEC_EACH (entry, &profile->entries) {
        if (vec_last(&profile->entries) - entry >= READ_AHEAD)
            prefetch(entry[READ_AHEAD].path);
        samples[entry->path->id] += entry->weights.samples;
    }
    size_t stride = all->count + WORKERS_APART;
    AUTO_FREE struct nameless *found = NEW_ARRAY(struct nameless, workers_count(workers) * stride);
    search.samples = samples;
    search.found = found;
    workers_for_slices(workers, profile->paths.count, PATHS_PER_TASK, search_paths, &search);
    for (size_t i = 0; i < all->count; i++) {
        struct nameless sum = {.module = *(struct module **)map_at(all, i)};
        for (size_t worker = 0; worker < workers_count(workers); worker++)
            sum.samples += found[worker * stride + i].samples;
        if (sum.samples)
            vec_push(modules, sum);
    }
}

static uint64_t kept_samples(const struct profile *profile) {
    uint64_t all = 0;
    VEC_EACH (event, &profile->events)
        all += event->kept.samples;
    return all;
}

void profile_note_missing_names(const struct profile *profile, bool verbose) {
    AUTO_VEC nameless_vec modules = {0};
    count_nameless(profile, &modules);
    vec_sort(&modules, compare_nameless);
    uint64_t all = kept_samples(profile);
    size_t noted = 0, others = 0;
    AUTO_OUTPUT struct output list = {0};
    VEC_EACH (nameless, &modules) {
        double percent = 100.0 * (double)nameless->samples / (double)all;
        bool matters = verbose || percent >= 1;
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

void profile_note_reused_code(const struct profile *profile, bool verbose) {
    uint64_t samples = profile->in_reused_code;
    if (samples && (verbose || samples * 1000 >= kept_samples(profile)))
        notes_add(profile->workspace->notes,
                  "%" PRIu64 " sample%s may have the wrong name: a JIT reused %s, and its perf map "
                  "does not say when; a jitdump does, as from 'node --perf-prof'",
                  samples, samples == 1 ? "" : "s",
                  samples == 1 ? "its address" : "their addresses");
}
