#include "binary/find/held.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "binary/find/locate.h"

#define HOLDING_TIME (5 * NS_PER_SECOND)

enum {
    MOST_HELD = 256,
    SPARE_DESCRIPTORS = 64 // left for the rest of the program
};

struct held_file {
    char *path;
    struct build_id id;
    uint64_t inode, last_mapped;
    int fd;
};

struct held_files {
    pthread_mutex_t lock;
    VEC(struct held_file) files;
};

struct held_files *held_files_create(void) {
    struct held_files *held = NEW(struct held_files);
    pthread_mutex_init(&held->lock, NULL);
    return held;
}

static void let_go(struct held_files *held, struct held_file *file) {
    close(file->fd);
    free(file->path);
    *file = held->files.items[--held->files.count];
}

void held_files_destroy(struct held_files *held) {
    if (!held)
        return;
    while (held->files.count)
        let_go(held, held->files.items);
    vec_free(&held->files);
    pthread_mutex_destroy(&held->lock);
    free(held);
}

// O_PATH reads nothing, so even a device or a slow file system is safe.
static int open_mapped(int32_t pid, const char *path) {
    AUTO_FREE char *in_its_root = str_format("/proc/%d/root%s", pid, path);
    AUTO_FREE char *its_program = str_format("/proc/%d/exe", pid);
    const char *places[] = {in_its_root, its_program, path};
    int fd = -1;
    for (size_t i = 0; fd < 0 && i < COUNT_OF(places); i++)
        fd = open(places[i], O_PATH | O_CLOEXEC);
    struct rlimit limit;
    if (fd < 0 || getrlimit(RLIMIT_NOFILE, &limit) < 0 ||
        (rlim_t)fd + SPARE_DESCRIPTORS < limit.rlim_cur)
        return fd;
    close(fd);
    return -1;
}

void held_files_add(struct held_files *held, int32_t pid, const char *path,
                    const struct build_id *id, uint64_t inode) {
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    HOLD_LOCK(&held->lock);
    struct held_file *oldest = held->files.items;
    VEC_EACH (file, &held->files) {
        if (file->inode == inode && memcmp(file->id.bytes, id->bytes, BUILD_ID_MAX) == 0 &&
            str_equal(file->path, path)) {
            file->last_mapped = now;
            return;
        }
        if (file->last_mapped < oldest->last_mapped)
            oldest = file;
    }
    if (held->files.count == MOST_HELD)
        let_go(held, oldest);
    int fd = open_mapped(pid, path);
    if (fd >= 0)
        vec_push(&held->files, (struct held_file){str_copy(path), *id, inode, now, fd});
}

void held_files_expire(struct held_files *held) {
    HOLD_LOCK(&held->lock);
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    for (size_t i = held->files.count; i-- > 0;)
        if (held->files.items[i].last_mapped + HOLDING_TIME < now)
            let_go(held, &held->files.items[i]);
}

void held_files_search(struct held_files *held, struct search *search) {
    if (!held || search->found)
        return;
    // The files are read outside the lock, which the thread that empties the ring buffers needs.
    const struct module_identity *wanted = &search->module->identity;
    AUTO_VEC VEC(int) copies = {0};
    pthread_mutex_lock(&held->lock);
    VEC_EACH (file, &held->files)
        if (str_equal(file->path, wanted->path) &&
            (!file->id.size || build_id_equal(&file->id, &wanted->build_id)))
            vec_push(&copies, fcntl(file->fd, F_DUPFD_CLOEXEC, 0));
    pthread_mutex_unlock(&held->lock);
    VEC_EACH (fd, &copies) {
        search_path(search, "/proc/self/fd/%d", *fd);
        close(*fd);
    }
}
