#include "cli/options/analysis.h"

#include <sys/stat.h>
#include <unistd.h>

#include "analysis/quality.h"
#include "base/text.h"
#include "cli/heap.h"

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct analysis_options, member, value, help)

const struct option_spec input_options[] = {
    SPEC('i', "input", LIST, inputs, "FILE...",
         "recordings or archives to read; - is standard input (default: perf.data)"),
    SPEC('f', "force", FLAG, force, NULL, "read files that another user owns"),
    SPEC(0, "jobs", NUMBER, jobs, "N", "worker threads (default: one for each CPU)"),
    {0},
};

static struct error *choose_frames(void *frames, const char *name) {
    static const char *const names[] = {
        [FRAMES_ALL] = "all", [FRAMES_NATIVE] = "native", [FRAMES_SCRIPT] = "script"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (str_equal(name, names[i])) {
            *(enum frame_view *)frames = (enum frame_view)i;
            return NULL;
        }
    }
    return error_new("choose all, native or script, not '%s'", name);
}

const struct option_spec naming_options[] = {
    SPEC(0, "symfs", PATH, search.symfs, "DIR", "look for binaries under this directory"),
    SPEC(0, "kallsyms", PATH, search.kallsyms, "FILE",
         "read kernel symbols from this copy of /proc/kallsyms"),
    SPEC('k', "vmlinux", PATH, search.vmlinux, "FILE", "read kernel symbols from this vmlinux"),
    SPEC(0, "no-demangle", FLAG, search.no_demangle, NULL, "leave C++ and Rust symbols mangled"),
    SPEC(0, "no-inline", FLAG, no_inline, NULL, "leave inlined functions out of stacks"),
    OPTION_CALLING(0, "frames", choose_frames, struct analysis_options, frames, "WHICH",
                   "where Python frames were recorded, show native, script, or all, which is both "
                   "without the interpreter's own (default: all)"),
    SPEC(0, "max-stack", NUMBER, max_stack, "N", "keep only the innermost N frames of a stack"),
    {0},
};

const struct option_spec filter_options[] = {
    SPEC('c', "comms", TEXT, filter.comms, "LIST", "only threads with these command names"),
    SPEC('d', "dsos", TEXT, filter.dsos, "LIST", "only samples in these binaries or libraries"),
    SPEC('S', "symbols", TEXT, filter.symbols, "LIST", "only samples in these functions"),
    SPEC(0, "focus", TEXT, filter.focus, "PATTERN",
         "only stacks that pass through a function that matches this regular expression"),
    SPEC(0, "ignore", TEXT, filter.ignore, "PATTERN",
         "drop stacks that pass through a function that matches this regular expression"),
    SPEC(0, "pid", TEXT, filter.pids, "LIST", "only these process ids"),
    SPEC(0, "tid", TEXT, filter.tids, "LIST", "only these thread ids"),
    SPEC('C', "cpu", TEXT, filter.cpus, "LIST", "only these CPUs, such as 0,2-3"),
    SPEC(0, "time", TEXT, filter.time, "SPAN",
         "only this time span: START,STOP as timestamps in seconds; +1.5s,+2s from the start of "
         "the recording; 0%-30%; or 10%/2 for the second tenth"),
    {0},
};

static void show_progress(struct analysis *analysis, const char *what, double share) {
    HOLD_LOCK(&analysis->progress_lock);
    progress_bar_update(&analysis->progress, what, share);
}

static void show_reading(void *analysis, double share) {
    show_progress(analysis, "Reading", share);
}

static void show_download(void *analysis, const char *what, uint64_t done, uint64_t total) {
    AUTO_FREE char *label = str_format("Downloading %s", what);
    show_progress(analysis, label, total ? (double)done / (double)total : -1);
}

// As in perf, a pipe on standard input is the default. But scripts often have an idle one.
static const char *default_input(void) {
    struct stat status;
    bool piped = fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
    return piped && access("perf.data", F_OK) != 0 ? "-" : "perf.data";
}

struct error *analysis_open(struct analysis *analysis) {
    struct analysis_options *options = &analysis->options;
    heap_want_huge_pages();
    analysis->notes = notes_create();
    analysis->progress = progress_bar_start();
    pthread_mutex_init(&analysis->progress_lock, NULL);
    options->search.force = options->force;
    options->search.progress = show_download;
    options->search.progress_context = analysis;
    analysis->workspace = workspace_create(&options->search, options->jobs, analysis->notes);
    analysis->workspace->frame_view = options->frames;
    if (!options->inputs.count)
        vec_push(&options->inputs, default_input());
    VEC_EACH (path, &options->inputs) {
        struct input *input;
        TRY(input_open(*path, options->force, analysis->notes, &input));
        vec_push(&analysis->inputs, input);
    }
    return NULL;
}

struct error *analysis_create_profile(struct analysis *analysis, struct profile_options wanted) {
    const struct analysis_options *options = &analysis->options;
    wanted.filter = options->filter;
    if (filter_needs_stacks(&wanted.filter))
        wanted.stacks = STACKS_FULL;
    wanted.most_frames = (uint32_t)min_u64(options->max_stack, UINT32_MAX);
    if (!options->no_inline && wanted.stacks == STACKS_FULL)
        wanted.detail |= NAME_INLINES;
    wanted.progress = show_reading;
    wanted.progress_context = analysis;
    TRY(profile_create(analysis->workspace, &wanted, &analysis->profile));
    if (analysis->observer)
        observer_attach(analysis->observer, analysis->profile);
    if (analysis->prepare)
        analysis->prepare(analysis->profile, analysis->prepare_context);
    return NULL;
}

struct error *analysis_read(struct analysis *analysis, struct profile_options wanted) {
    TRY(analysis_create_profile(analysis, wanted));
    VEC_EACH (input, &analysis->inputs)
        TRY(profile_read(analysis->profile, *input));
    if (analysis->observer)
        TRY(observer_check(analysis->observer));
    profile_finish(analysis->profile);
    if (!analysis->shows_no_names) {
        profile_note_missing_names(analysis->profile, analysis->options.verbose);
        profile_note_reused_code(analysis->profile, analysis->options.verbose);
    }
    progress_bar_erase(&analysis->progress);
    return NULL;
}

void analysis_deinit(struct analysis *analysis) {
    progress_bar_erase(&analysis->progress);
    if (analysis->notes)
        console_print_notes(analysis->notes);
    profile_destroy(analysis->profile);
    observer_destroy(analysis->observer);
    workspace_destroy(analysis->workspace);
    VEC_EACH (input, &analysis->inputs)
        input_destroy(*input);
    vec_free(&analysis->inputs);
    vec_free(&analysis->options.inputs);
    notes_destroy(analysis->notes);
}
