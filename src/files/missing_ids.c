#include "files/missing_ids.h"

#include <sys/stat.h>

#include "binary/identify.h"

void missing_ids_deinit(struct missing_ids *missing) {
    string_pool_deinit(&missing->paths);
    vec_free(&missing->inodes);
}

void missing_ids_note(struct missing_ids *missing, const struct record *record) {
    struct mmap_record mmap;
    if ((record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2) ||
        record_cpumode(record) != PERF_RECORD_MISC_USER || !record_mmap(record, &mmap) ||
        !mmap.executable || mmap.build_id.size || mmap.path[0] != '/' ||
        missing->inodes.count >= HEADER_MOST_BUILD_IDS)
        return;
    if (string_pool_number(&missing->paths, mmap.path) == missing->inodes.count)
        vec_push(&missing->inodes, mmap.inode);
}

void missing_ids_fill_in(const struct missing_ids *missing, struct header *header) {
    CLEANUP(string_pool_deinit) struct string_pool listed = {0};
    VEC_EACH (entry, &header->build_ids)
        string_pool_number(&listed, entry->path);
    for (size_t i = 0; i < missing->inodes.count; i++) {
        const char *path = missing->paths.strings.items[i];
        uint64_t inode = missing->inodes.items[i];
        struct stat status;
        struct build_id id;
        if (string_pool_has(&listed, path) || stat(path, &status) != 0 ||
            (inode && inode != status.st_ino) || error_discard(build_id_of_file(path, &id)) ||
            !id.size)
            continue;
        vec_push(&header->build_ids, (struct build_id_entry){.path = str_copy(path),
                                                             .id = id,
                                                             .pid = -1,
                                                             .cpumode = PERF_RECORD_MISC_USER});
    }
}
