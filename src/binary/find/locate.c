#include "binary/find/locate.h"

#include <sys/utsname.h>

#include "base/text.h"
#include "binary/identify.h"
#include "binary/state.h"

enum {
    MOST_COPIED_BYTES = 32 << 20
};

// Package managers replace files by renaming, which leaves a mapping intact.
static bool is_packaged(const char *path) {
    return (str_starts(path, "/usr/") && !str_starts(path, "/usr/local/")) ||
           str_starts(path, "/lib") || str_starts(path, "/bin/") || str_starts(path, "/sbin/") ||
           str_starts(path, "/nix/store/");
}

static bool is_wanted_build(struct search *search, const struct image *image) {
    if (!search->wanted.size || build_id_equal(&search->wanted, &image->build_id))
        return true;
    if (!search->other_build && !str_starts(image->path, "/proc/"))
        search->other_build = module_keep_text(search->module, "%s", image->path);
    return false;
}

static void try_file(struct search *search, const char *path) {
    struct module *module = search->module;
    AUTO(image) *image = NULL;
    // A build may write over its output while a live capture still needs the old one.
    bool copy = module_search_of(module)->live && module->identity.kind == MODULE_FILE &&
                !is_packaged(module->identity.path) &&
                module->files->owner->copied_bytes < MOST_COPIED_BYTES;
    if (!error_discard((copy ? image_open_copy : image_open)(path, &image)) &&
        is_wanted_build(search, image) && (!search->fits || search->fits(search, image)))
        search->found = module_keep_image(module, TAKE(image));
    if (copy && search->found && !search->found->mapped) {
        module->files->copied_bytes += search->found->file.size;
        module->files->owner->copied_bytes += search->found->file.size;
    }
}

void search_path(struct search *search, const char *format, ...) {
    if (search->found)
        return;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *path = str_vformat(format, arguments);
    va_end(arguments);
    try_file(search, path);
}

char *build_id_path(const char *root, const struct build_id *id) {
    struct build_id_text text = build_id_text(id);
    return str_format("%s/.build-id/%.2s/%s", root, text.hex, text.hex + 2);
}

void search_saved(struct search *search, const char *entry) {
    const char *roots[] = {search->module->identity.archive,
                           module_search_of(search->module)->cache};
    const char *other_build = search->other_build;
    for (size_t i = 0; i < COUNT_OF(roots) && search->wanted.size; i++) {
        if (!roots[i])
            continue;
        AUTO_FREE char *place = build_id_path(roots[i], &search->wanted);
        search_path(search, "%s/%s", place, entry);
        search_path(search, "%s", place); // in old caches, the link leads to the file itself
    }
    search->other_build = other_build; // a stale hard link is not worth a word
}

void search_recorded_path(struct search *search, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *path = str_vformat(format, arguments);
    va_end(arguments);
    const struct module_identity *identity = &search->module->identity;
    const char *symfs = module_search_of(search->module)->symfs;
    bool verified = search->wanted.size || search->fits;
    AUTO_FREE char *confined = path_confined(path);
    if (identity->archive)
        search_path(search, "%s/files/%s", identity->archive, confined);
    if (symfs) {
        search_path(search, "%s/%s", symfs, confined);
        if (verified)
            search_path(search, "%s/%s", symfs, path_base(path));
    }
    if (verified || (!symfs && !identity->archive))
        search_path(search, "%s", path);
    if (verified && identity->pid > 0)
        search_path(search, "/proc/%d/root%s", identity->pid, path);
}

void search_debug_folders(struct search *search) {
    if (!search->wanted.size)
        return;
    AUTO_FREE char *place = build_id_path("/usr/lib/debug", &search->wanted);
    search_saved(search, "debug");
    search_recorded_path(search, "%s.debug", place);
}

void search_server(struct search *search, enum download_kind kind) {
    AUTO_FREE char *path =
        search->found ? NULL : debuginfod_download(search->module, kind, &search->wanted);
    if (path)
        try_file(search, path);
}

bool recorded_on_this_kernel(const struct module *module) {
    const struct module_identity *identity = &module->identity;
    const struct build_id *recorded =
        identity->kind == MODULE_KERNEL ? &identity->build_id : &identity->kernel_build_id;
    struct build_id running = build_id_of_running_kernel();
    if (recorded->size && running.size)
        return build_id_equal(recorded, &running);
    struct utsname system;
    return !identity->os_release ||
           (uname(&system) == 0 && str_equal(system.release, identity->os_release));
}
