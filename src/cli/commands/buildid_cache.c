#include <errno.h>

#include "base/text.h"
#include "binary/find/cache.h"
#include "binary/identify.h"
#include "binary/image.h"
#include "cli/options/analysis.h"
#include "view/data/build_ids.h"

struct cache_options {
    string_vec add, remove, purge, update;
    const char *missing;
    bool purge_all, list, json, force, verbose;
    struct workspace *workspace;
    const char *cache;
};

static void tell(const struct cache_options *options, const char *what, const struct build_id *id,
                 const char *path) {
    if (options->verbose)
        console_say("%s %s %s", what, build_id_text(id).hex, path);
}

static struct error *store(const struct cache_options *options, const char *path, bool replace) {
    AUTO(image) *image = NULL;
    TRY(image_open(path, &image));
    AUTO_FREE char *absolute = realpath(path, NULL);
    if (!absolute)
        return error_system(errno, "cannot open %s", path);
    if (!image->build_id.size)
        return error_new("%s has no build id; link it with -Wl,--build-id", path);
    bool only_debug = !image_section(image, ".text") && image_section(image, ".debug_info");
    struct module_source source = {only_debug ? "debug" : "elf", image->build_id, absolute,
                                   image->file.data, image->file.size};
    bool wanted = replace || !cache_has(options->cache, &source.build_id, source.entry);
    if (wanted)
        TRY(cache_store(options->cache, &source));
    tell(options, wanted ? "added" : "already has", &source.build_id, absolute);
    return NULL;
}

static struct error *add(const struct cache_options *options, const char *path) {
    return store(options, path, false);
}

static struct error *update(const struct cache_options *options, const char *path) {
    return store(options, path, true);
}

// Those with the id, or from the path, or all if both are NULL.
static struct error *remove_builds(const struct cache_options *options, const struct build_id *id,
                                   const char *path, size_t *count) {
    AUTO_CACHED_BUILDS cached_build_vec builds = {0};
    TRY(cache_list(options->cache, &builds));
    *count = 0;
    VEC_EACH (build, &builds) {
        if ((id && !build_id_equal(id, &build->id)) || (path && !str_equal(path, build->path)))
            continue;
        TRY(cache_remove(options->cache, build));
        tell(options, "removed", &build->id, build->path);
        ++*count;
    }
    return NULL;
}

static struct error *remove_this_build(const struct cache_options *options, const char *path) {
    struct build_id id;
    size_t count;
    TRY(build_id_of_file(path, &id));
    TRY(remove_builds(options, &id, NULL, &count));
    return count ? NULL : error_new("this build of %s is not in %s", path, options->cache);
}

static struct error *purge(const struct cache_options *options, const char *path) {
    AUTO_FREE char *absolute = realpath(path, NULL); // the file may be long gone
    size_t count;
    TRY(remove_builds(options, NULL, absolute ? absolute : path, &count));
    return count ? NULL : error_new("no build of %s is in %s", path, options->cache);
}

// Goes on after a failure. Returns the exit status.
static int for_each_file(const struct cache_options *options, const string_vec *lists,
                         struct error *(*act)(const struct cache_options *, const char *path)) {
    int status = 0;
    VEC_EACH (list, lists) {
        AUTO_FREE char *copy = str_copy(*list);
        AUTO_VEC string_vec paths = str_split(copy, ",");
        VEC_EACH (path, &paths)
            status |= exit_status(act(options, *path));
    }
    return status;
}

static struct error *print_list(const struct cache_options *options, struct output *out) {
    AUTO_CACHED_BUILDS cached_build_vec builds = {0};
    TRY(cache_list(options->cache, &builds));
    AUTO_VEC listed_binary_vec binaries = {0};
    VEC_EACH (build, &builds)
        vec_push(&binaries, (struct listed_binary){build->path, build->id});
    build_ids_print(&binaries, options->json, out);
    return NULL;
}

static struct error *print_missing(const struct cache_options *options, struct output *out) {
    AUTO(input) *input = NULL;
    TRY(input_open(options->missing, options->force, options->workspace->notes, &input));
    AUTO_VEC listed_binary_vec hit = {0};
    TRY(recording_binaries(options->workspace, input, true, &hit));
    AUTO_VEC listed_binary_vec missing = {0};
    VEC_EACH (binary, &hit) {
        AUTO_FREE char *name = cache_link_name(&binary->id);
        AUTO_FREE char *link = str_format("%s/%s", options->cache, name);
        AUTO_FREE char *folder = binary->id.size ? realpath(link, NULL) : NULL;
        if (!folder)
            vec_push(&missing, *binary);
    }
    build_ids_print(&missing, options->json, out);
    return NULL;
}

static int run_actions(const struct cache_options *options) {
    if (!options->cache)
        return exit_status(error_new("there is no cache; set HOME or PERF_BUILDID_DIR"));
    if (!(options->add.count || options->update.count || options->remove.count ||
          options->purge.count || options->purge_all || options->list || options->missing))
        return exit_status(error_new(
            "no action was given, such as --list or --add; see 'assay buildid-cache --help'"));
    size_t count;
    int status = options->purge_all ? exit_status(remove_builds(options, NULL, NULL, &count)) : 0;
    status |= for_each_file(options, &options->purge, purge);
    status |= for_each_file(options, &options->remove, remove_this_build);
    status |= for_each_file(options, &options->add, add);
    status |= for_each_file(options, &options->update, update);
    AUTO_OUTPUT struct output out = console_stdout();
    if (options->list)
        status |= exit_status(print_list(options, &out));
    if (options->missing)
        status |= exit_status(print_missing(options, &out));
    return status | exit_status(output_flush(&out));
}

extern const struct command buildid_cache_command;

static int run(int argc, char **argv) {
    struct cache_options options = {0};
    int status = exit_status(options_parse(&buildid_cache_command, &argc, &argv, &options));
    if (!status) {
        AUTO(notes) *notes = notes_create();
        AUTO(workspace) *workspace = workspace_create(&(struct module_search){0}, 0, notes);
        options.workspace = workspace;
        options.cache = modules_cache_folder(workspace->modules);
        status = run_actions(&options);
        console_print_notes(notes);
    }
    vec_free(&options.add);
    vec_free(&options.remove);
    vec_free(&options.purge);
    vec_free(&options.update);
    return status;
}

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct cache_options, member, value, help)

static const struct option_spec cache_options[] = {
    SPEC('a', "add", LIST, add, "FILES", "add these binaries or debug files to the cache"),
    SPEC('u', "update", LIST, update, "FILES", "add them, replacing any cached copies"),
    SPEC('r', "remove", LIST, remove, "FILES",
         "remove the cached copies that have these files' build ids"),
    SPEC('p', "purge", LIST, purge, "FILES", "remove every cached build of these paths"),
    SPEC('P', "purge-all", FLAG, purge_all, NULL, "empty the cache"),
    SPEC('l', "list", FLAG, list, NULL, "list the cached binaries"),
    SPEC('M', "missing", PATH, missing, "FILE",
         "list the binaries that have samples in this recording and are not cached"),
    SPEC(0, "json", FLAG, json, NULL, "print lists as JSON"),
    SPEC('f', "force", FLAG, force, NULL, "read a recording that another user owns"),
    SPEC('v', "verbose", FLAG, verbose, NULL, "print what is added and removed"),
    {0},
};

const struct command buildid_cache_command = {
    .name = "buildid-cache",
    .summary = "manage the build-id cache, which keeps profiled binaries",
    .example = "assay buildid-cache --list\n"
               "assay buildid-cache --add build/app",
    .details = "The cache is ~/.debug, or the directory in PERF_BUILDID_DIR, and perf shares it.\n"
               "FILES are separated by commas.",
    .groups = (const struct option_group[]){{"Options", cache_options, 0}, {0}},
    .refused = PERF_OPTIONS(
        {"-k --kcore", "it keeps the kernel's symbols, and never a copy of kernel memory"},
        {"--debuginfod", "set DEBUGINFOD_URLS, and debug files are fetched when they are needed"},
        {"--target-ns", "name the file through /proc/PID/root"}),
    .run = run,
};
