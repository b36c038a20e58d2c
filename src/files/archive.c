#include "files/archive.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/find/cache.h"
#include "files/tar.h"

struct packing {
    struct tar *tar;
    bool all;
    const struct module_identity *identity; // of the module at hand
    struct archive_summary *summary;
    struct string_pool seen; // names of members, and of what is missing
    struct map folders;
};

// All files of one build share a folder, as it has one link.
struct build_folder {
    struct build_id id;
    const char *name;
};

static void packing_deinit(struct packing *packing) {
    tar_destroy(packing->tar);
    string_pool_deinit(&packing->seen);
    map_deinit(&packing->folders);
}

static bool is_new(struct packing *packing, const char *name) {
    size_t count = packing->seen.strings.count;
    return string_pool_number(&packing->seen, name) == count;
}

static struct error *begin_file(struct packing *packing, const char *name, uint64_t size) {
    packing->summary->files++;
    packing->summary->bytes += size;
    return tar_add_file(packing->tar, name, size);
}

static struct error *add_bytes(struct packing *packing, const char *name,
                               const struct module_source *source) {
    if (!is_new(packing, name))
        return NULL;
    TRY(begin_file(packing, name, source->size));
    return tar_write(packing->tar, source->data, source->size);
}

static struct error *add_cache_entry(struct packing *packing, const struct module_source *source) {
    bool added;
    struct build_folder *folder = map_upsert(&packing->folders, &source->build_id, &added);
    if (added) {
        AUTO_FREE char *name = cache_folder_name(source->path, &source->build_id);
        AUTO_FREE char *link = cache_link_name(&source->build_id);
        AUTO_FREE char *target = str_format("../../%s", name);
        folder->name = string_pool_intern(&packing->seen, name);
        TRY(tar_add_link(packing->tar, link, target));
    }
    AUTO_FREE char *name = str_format("%s/%s", folder->name, source->entry);
    return add_bytes(packing, name, source);
}

static void leave_out(struct packing *packing, owned_string_vec *list, const char *path,
                      const char *entry) {
    AUTO_FREE char *what =
        str_format("%s%s", entry && str_equal(entry, "debug") ? "debug info for " : "", path);
    if (is_new(packing, what))
        vec_push(list, TAKE(what));
}

// A binary whose id was not recorded will be looked for by its path, even if it has one.
static bool is_found_by_id(const struct module_identity *identity,
                           const struct module_source *source) {
    if (!source->entry || !source->build_id.size)
        return false;
    bool is_binary = str_equal(source->entry, "elf") || str_equal(source->entry, "vdso");
    return !is_binary || identity->build_id.size;
}

static struct error *add_source(void *context, const struct module_source *source) {
    struct packing *packing = context;
    struct archive_summary *summary = packing->summary;
    if (source->data && is_found_by_id(packing->identity, source))
        return add_cache_entry(packing, source);
    if (!source->data || !packing->all) {
        leave_out(packing, source->data ? &summary->unfit : &summary->missing, source->path,
                  source->entry);
        return NULL;
    }
    AUTO_FREE char *name = cache_file_name(source->path);
    return add_bytes(packing, name, source);
}

static struct error *add_file(struct packing *packing, const char *name, const char *path) {
    enum {
        STEP = 1 << 20
    };
    AUTO_CLOSE int fd = -1;
    struct stat status;
    TRY(file_open_regular(path, &fd, &status));
    TRY(begin_file(packing, name, (uint64_t)status.st_size));
    AUTO_FREE char *buffer = mem_resize(NULL, STEP, 1);
    for (uint64_t left = (uint64_t)status.st_size; left;) {
        ssize_t got = read(fd, buffer, min_u64(left, STEP));
        if (got <= 0)
            return error_system(got ? errno : ENODATA, "cannot read %s", path);
        TRY(tar_write(packing->tar, buffer, (size_t)got));
        left -= (uint64_t)got;
    }
    return NULL;
}

static struct error *add_recording(struct packing *packing, const char *path) {
    DIR *listing = opendir(path);
    if (!listing)
        return add_file(packing, ARCHIVED_RECORDING, path);
    struct error *error = NULL;
    for (struct dirent *entry; !error && (entry = readdir(listing));) {
        AUTO_FREE char *name = str_format(ARCHIVED_RECORDING "/%s", entry->d_name);
        AUTO_FREE char *part = str_format("%s/%s", path, entry->d_name);
        if (str_equal(entry->d_name, "data") || str_starts(entry->d_name, "data."))
            error = add_file(packing, name, part);
    }
    closedir(listing);
    return error;
}

struct error *archive_write(struct workspace *workspace, struct input *input, const char *output,
                            bool all, struct archive_summary *summary) {
    struct stat status;
    if (all && (str_equal(input->path, "-") || stat(input->path, &status) < 0 ||
                !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))))
        return error_new("--all reads the recording twice; save it to a file first");
    AUTO_VEC module_vec hit = {0};
    TRY(recording_hit_modules(workspace, input, &hit));

    AUTO_STAGED_FILE struct staged_file file = {0};
    bool to_file = !str_equal(output, "-");
    if (to_file)
        TRY(staged_file_open(&file, output, 0600));
    CLEANUP(packing_deinit)
    struct packing packing = {
        .all = all, .summary = summary, .folders = MAP_OF(struct build_folder, id)};
    TRY(tar_create(to_file ? file.out.fd : STDOUT_FILENO, to_file ? output : "standard output",
                   all ? ".zst" : ".bz2", &packing.tar));
    if (all)
        TRY(add_recording(&packing, input->path));
    VEC_EACH (module, &hit) {
        packing.identity = &(*module)->identity;
        TRY(module_each_source(*module, SOURCES_ALL, add_source, &packing));
    }
    if (!summary->files)
        return error_new("%s has no sample in a binary with a build id that could be found; --all "
                         "also takes the recording and binaries without one",
                         input->name);
    TRY(tar_finish(packing.tar));
    return to_file ? staged_file_commit(&file) : NULL;
}

static void free_strings(owned_string_vec *strings) {
    VEC_EACH (string, strings)
        free(*string);
    vec_free(strings);
}

void archive_summary_deinit(struct archive_summary *summary) {
    free_strings(&summary->missing);
    free_strings(&summary->unfit);
}
