// Only folders and regular files are made, under names without "..", so none can lead outside.
#include "files/unpack.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/find/cache.h"
#include "files/tar.h"

#define FOLDER_PREFIX "assay-archive-"
#define PERF_SYMBOLS "perf.symbols.tar.bz2" // beside the recording, from perf archive --all

enum {
    MOST_MEMBERS = 1 << 20,
    SECONDS_TO_LOCK = 60 // a younger folder's maker may not have locked it yet
};

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    (void)remove(path);
    return 0;
}

static void remove_tree(const char *folder) {
    nftw(folder, remove_one, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

// Those of runs that were killed.
static void remove_abandoned_folders(const char *parent) {
    DIR *listing = opendir(parent);
    if (!listing)
        return;
    for (struct dirent *entry; (entry = readdir(listing));) {
        if (!str_starts(entry->d_name, FOLDER_PREFIX) ||
            strlen(entry->d_name) != strlen(FOLDER_PREFIX "XXXXXX"))
            continue;
        AUTO_FREE char *folder = str_format("%s/%s", parent, entry->d_name);
        AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        struct stat status;
        if (fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
            (status.st_mode & ACCESSPERMS) == 0700 &&
            time(NULL) - status.st_mtime > SECONDS_TO_LOCK && flock(fd, LOCK_EX | LOCK_NB) == 0)
            remove_tree(folder);
    }
    closedir(listing);
}

static const char *temporary_folder(void) {
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

// Sets errno if it fails.
static bool make_folder(struct unpacked *unpacked) {
    const char *parent = temporary_folder();
    remove_abandoned_folders(parent);
    AUTO_FREE char *folder = str_format("%s/" FOLDER_PREFIX "XXXXXX", parent);
    if (!mkdtemp(folder))
        return false;
    unpacked->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(unpacked->lock, LOCK_SH);
    unpacked->folder = TAKE(folder);
    return true;
}

// PATH/ID/elf goes straight to where its link would be, so that no link is needed.
static char *place_in_cache(const char *name) {
    enum {
        SHORTEST_USUAL_ID = 8 // under files/, a shorter one is more likely a folder such as "cafe"
    };
    const char *entry = path_base(name);
    if (entry == name || !cache_is_entry_name(entry))
        return NULL;
    AUTO_FREE char *folder = str_copy_n(name, (size_t)(entry - name) - 1);
    struct build_id id;
    if (!build_id_parse(path_base(folder), &id) ||
        (str_starts(name, "files/") && id.size < SHORTEST_USUAL_ID))
        return NULL;
    AUTO_FREE char *link = cache_link_name(&id);
    return str_format("%s/%s", link, entry);
}

// Where a member belongs in the folder, or NULL if it is of no use.
static char *place_of(const char *member_name) {
    AUTO_FREE char *name = path_confined(member_name);
    char *place = place_in_cache(name);
    if (place)
        return place;
    if (str_starts(name, "files/") || str_starts(name, ARCHIVED_RECORDING "/") ||
        str_equal(name, PERF_SYMBOLS))
        return TAKE(name);
    return strchr(name, '/') ? NULL : str_copy(ARCHIVED_RECORDING); // perf keeps its name
}

static struct error *extract(struct tar *tar, uint64_t size, const char *root, const char *place) {
    struct statvfs space;
    if (statvfs(root, &space) == 0 && space.f_blocks && size / space.f_frsize > space.f_bavail)
        return error_new("%s has no room for %" PRIu64 " bytes; TMPDIR names another folder", root,
                         size);
    AUTO_FREE char *path = str_format("%s/%s", root, place);
    TRY(make_parent_directories(path, 0700));
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        return tar_extract(tar, fd);
    if (errno == EEXIST && str_equal(place, ARCHIVED_RECORDING))
        return error_new("the archive holds several files that could be the recording; unpack it "
                         "with tar and name one");
    // One build may be there under several paths.
    return errno == EEXIST ? NULL : error_system(errno, "cannot create %s", path);
}

static struct error *unpack_into(const char *path, struct unpacked *unpacked) {
    AUTO_CLOSE int fd = -1;
    AUTO(tar) *tar = NULL;
    if (error_discard(file_open_regular(path, &fd, NULL)))
        return NULL;
    TRY(tar_open(fd, path, &tar));
    for (size_t count = 0; tar; count++) {
        struct tar_member member;
        TRY(tar_next(tar, &member));
        if (!member.name)
            break;
        if (count == MOST_MEMBERS)
            return error_new("%s has more than the limit of %d members", path, MOST_MEMBERS);
        if (!unpacked->folder && !make_folder(unpacked))
            return error_system(errno, "cannot unpack into %s (TMPDIR names another folder)",
                                temporary_folder());
        AUTO_FREE char *place = member.is_file ? place_of(member.name) : NULL;
        if (place)
            TRY(extract(tar, member.size, unpacked->folder, place));
    }
    return NULL;
}

struct error *unpack_archive(const char *path, struct unpacked *unpacked) {
    TRY(unpack_into(path, unpacked));
    if (!unpacked->folder)
        return NULL;
    AUTO_FREE char *symbols = str_format("%s/" PERF_SYMBOLS, unpacked->folder);
    return unpack_into(symbols, unpacked);
}

void unpacked_deinit(struct unpacked *unpacked) {
    if (!unpacked->folder)
        return;
    remove_tree(unpacked->folder);
    close_fd_at(&unpacked->lock);
    free(TAKE(unpacked->folder));
}
