#include "binary/find/cache.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/files.h"
#include "binary/identify.h"

#define LINK_TO_ROOT "../../"

// perf adds "probes", and we remove it with the rest.
static const char *const entry_names[] = {"elf", "debug", "kallsyms", "vdso", "probes"};

bool cache_is_entry_name(const char *name) {
    for (size_t i = 0; i < COUNT_OF(entry_names); i++)
        if (str_equal(name, entry_names[i]))
            return true;
    return false;
}

char *cache_link_name(const struct build_id *id) {
    struct build_id_text text = build_id_text(id);
    return str_format(".build-id/%.2s/%s", text.hex, text.hex + 2);
}

char *cache_folder_name(const char *path, const struct build_id *id) {
    AUTO_FREE char *inside = path_confined(path);
    return str_format("%s%s%s", inside, *inside ? "/" : "", build_id_text(id).hex);
}

char *cache_file_name(const char *path) {
    AUTO_FREE char *inside = path_confined(path);
    return str_format("files/%s", inside);
}

static char *link_path(const char *cache, const struct build_id *id) {
    AUTO_FREE char *name = cache_link_name(id);
    return str_format("%s/%s", cache, name);
}

bool cache_has(const char *cache, const struct build_id *id, const char *entry) {
    AUTO_FREE char *link = link_path(cache, id);
    AUTO_FREE char *path = str_format("%s/%s", link, entry);
    struct stat status;
    if (!id->size || stat(path, &status) < 0 || !status.st_size || status.st_nlink > 1)
        return false;
    struct build_id found;
    return str_equal(entry, "kallsyms") ||
           (!error_discard(build_id_of_file(path, &found)) && build_id_equal(&found, id));
}

static struct error *write_copy(const char *path, const struct module_source *source) {
    AUTO_STAGED_FILE struct staged_file file = {0};
    // The original may be private, and kallsyms gives away where the kernel is.
    TRY(staged_file_open(&file, path, 0600));
    int errnum = write_all(file.out.fd, source->data, source->size);
    return errnum ? error_system(errnum, "cannot write to %s", path) : staged_file_commit(&file);
}

static struct error *write_entry(const char *folder, const struct module_source *source) {
    AUTO_FREE char *path = str_format("%s/%s", folder, source->entry);
    return write_copy(path, source);
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static struct error *make_link(const char *link, const char *folder_name) {
    AUTO_FREE char *target = str_format(LINK_TO_ROOT "%s", folder_name);
    TRY(make_parent_directories(link, 0755));
    if (!is_folder(link))
        unlink(link); // it may lead nowhere
    // If another program has made it meanwhile, that one is as good.
    return symlink(target, link) == 0 || errno == EEXIST
               ? NULL
               : error_system(errno, "cannot create %s", link);
}

struct error *cache_store(const char *cache, const struct module_source *source) {
    AUTO_FREE char *link = link_path(cache, &source->build_id);
    if (is_folder(link))
        return write_entry(link, source);
    AUTO_FREE char *name = cache_folder_name(source->path, &source->build_id);
    AUTO_FREE char *folder = str_format("%s/%s", cache, name);
    TRY(make_directories(folder, 0755));
    TRY(write_entry(folder, source));
    return make_link(link, name);
}

static struct error *save_source(void *cache, const struct module_source *source) {
    bool wanted = source->entry && source->data && source->build_id.size &&
                  (str_equal(source->entry, "kallsyms") || // see has_kernel_module
                   !cache_has(cache, &source->build_id, source->entry));
    return wanted ? cache_store(cache, source) : NULL;
}

// For a JIT's file that a later report could not reach where it is.
static struct error *save_by_path(void *cache, const struct module_source *source) {
    if (!source->data)
        return NULL;
    AUTO_FREE char *name = cache_file_name(source->path);
    AUTO_FREE char *path = str_format("%s/%s", (const char *)cache, name);
    TRY(make_parent_directories(path, 0755));
    return write_copy(path, source);
}

// One kernel's kallsyms covers only the modules that were loaded when it was saved.
static bool has_kernel_module(const char *cache, const struct module *module) {
    AUTO_FREE char *link = link_path(cache, &module->identity.kernel_build_id);
    AUTO_FREE char *path = str_format("%s/kallsyms", link);
    AUTO_FREE char *text = file_read_text(path);
    return text && strstr(text, module->name);
}

// Asked first, because merely reading kallsyms takes longer than a short recording.
static bool has_module(const char *cache, const struct module *module) {
    const struct module_identity *identity = &module->identity;
    switch (identity->kind) {
    case MODULE_FILE:
        return cache_has(cache, &identity->build_id, "elf");
    case MODULE_VDSO:
        return cache_has(cache, &identity->build_id, "vdso");
    case MODULE_KERNEL:
        return cache_has(cache, &identity->build_id, "kallsyms");
    case MODULE_KERNEL_MODULE:
        return has_kernel_module(cache, module);
    default:
        return false;
    }
}

void cache_save_modules(struct modules *modules, struct module *const *hit, size_t count,
                        struct notes *notes) {
    const char *cache = modules_cache_folder(modules);
    for (size_t i = 0; cache && i < count; i++) {
        if (has_module(cache, hit[i]))
            continue;
        struct error *error =
            module_each_source(hit[i], SOURCES_BINARY,
                               module_is_jit(hit[i]) ? save_by_path : save_source, (void *)cache);
        const struct image *image =
            hit[i]->identity.kind == MODULE_FILE ? module_image(hit[i]) : NULL;
        image_release_pages(image);
        // EFAULT is what writing from a mapping gives, once the file behind it has shrunk.
        if (error ? error->errnum == EFAULT : image && image_overwritten(image)) {
            notes_add(notes, "%s was overwritten in place, so its functions will have no names",
                      hit[i]->identity.path);
            error_free(error);
        } else if (error) { // the rest would fail in the same way
            notes_add(notes, "binaries were not saved: %s; PERF_BUILDID_DIR names another cache",
                      error->message);
            error_free(error);
            return;
        }
    }
}

// False unless it is a link of the layout, which stays inside the cache.
static bool read_link(const char *link, struct cached_build *build) {
    char target[PATH_MAX] = "";
    if (readlink(link, target, sizeof target - 1) < 0 || !str_starts(target, LINK_TO_ROOT))
        return false;
    const char *name = target + strlen(LINK_TO_ROOT);
    AUTO_FREE char *inside = path_confined(name);
    const char *hex = path_base(inside);
    if (strstr(target + strlen("../.."), "/../") || hex == inside ||
        !build_id_parse(hex, &build->id))
        return false;
    AUTO_FREE char *own_name = cache_link_name(&build->id);
    if (!str_ends(link, own_name))
        return false;
    build->path = str_format("%s%.*s", *inside == '[' ? "" : "/", (int)(hex - inside - 1), inside);
    return true;
}

static int compare_builds(const void *left, const void *right) {
    const struct cached_build *a = left, *b = right;
    int order = strcmp(a->path, b->path);
    return order ? order : memcmp(a->id.bytes, b->id.bytes, BUILD_ID_MAX);
}

struct error *cache_list(const char *cache, cached_build_vec *builds) {
    AUTO_FREE char *links = str_format("%s/.build-id", cache);
    if (access(links, R_OK | X_OK) < 0)
        return errno == ENOENT ? NULL : error_system(errno, "cannot read %s", links);
    AUTO_OUTPUT struct output pattern = {0};
    for (const char *c = links; *c; c++)
        output_printf(&pattern, "%s%c", strchr("*?[\\", *c) ? "\\" : "", *c);
    output_str(&pattern, "/*/*");
    CLEANUP(globfree) glob_t found = {0};
    glob(output_string(&pattern), GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct cached_build build;
        if (read_link(found.gl_pathv[i], &build))
            vec_push(builds, build);
    }
    vec_sort(builds, compare_builds);
    return NULL;
}

void cached_builds_deinit(cached_build_vec *builds) {
    VEC_EACH (build, builds)
        free(build->path);
    vec_free(builds);
}

static struct error *remove_file(const char *path) {
    return unlink(path) == 0 || errno == ENOENT ? NULL
                                                : error_system(errno, "cannot remove %s", path);
}

static void remove_empty_parents(const char *cache, char *path) {
    do
        *strrchr(path, '/') = '\0';
    while (strlen(path) > strlen(cache) && rmdir(path) == 0);
}

struct error *cache_remove(const char *cache, const struct cached_build *build) {
    AUTO_FREE char *link = link_path(cache, &build->id);
    AUTO_FREE char *name = cache_folder_name(build->path, &build->id);
    AUTO_FREE char *folder = str_format("%s/%s", cache, name);
    TRY(remove_file(link));
    remove_empty_parents(cache, link);
    if (is_folder(folder)) {
        for (size_t i = 0; i < COUNT_OF(entry_names); i++) {
            AUTO_FREE char *path = str_format("%s/%s", folder, entry_names[i]);
            TRY(remove_file(path));
        }
        rmdir(folder);
    } else {
        TRY(remove_file(folder)); // in old caches it is the binary itself
    }
    remove_empty_parents(cache, folder);
    return NULL;
}
