#include "target/mapped_build_id.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/cursor.h"
#include "base/text.h"
#include "binary/identify.h"

enum {
    MMAP2_ID_SIZE_AT = 40,
    MMAP2_ID_AT = 44
};

// False if the path does not lead to the mapped file. Frees the path.
static bool read_id(char *owned_path, uint64_t inode, struct build_id *id) {
    AUTO_FREE char *path = owned_path;
    struct stat status;
    if (stat(path, &status) < 0 || status.st_ino != inode)
        return false;
    error_discard(build_id_of_file(path, id));
    return true;
}

struct build_id build_id_of_mapping(const struct mmap_record *mapping) {
    struct build_id id = {0};
    // A 32-bit process has a vdso of its own kind.
    if (str_equal(mapping->path, "[vdso]") && (mapping->start > UINT32_MAX) == (sizeof(long) > 4))
        return build_id_of_vdso();
    if (!mapping->executable || !mapping->inode || mapping->path[0] != '/')
        return id;
    uint64_t inode = mapping->inode, start = mapping->start, end = start + mapping->length;
    int32_t pid = mapping->tid;
    if (!read_id(str_format("/proc/%d/root%s", pid, mapping->path), inode, &id) &&
        !read_id(str_format("/proc/%d/exe", pid), inode, &id) &&
        !read_id(str_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, start, end), inode,
                 &id))
        read_id(str_copy(mapping->path), inode, &id);
    return id;
}

// The id takes the place of the device and the inode.
static void add_build_id(uint8_t *bytes, const struct record *record) {
    struct mmap_record mapping;
    if (!record_mmap(record, &mapping))
        return;
    struct build_id id = build_id_of_mapping(&mapping);
    if (!id.size)
        return;
    uint16_t misc = record->misc | PERF_RECORD_MISC_MMAP_BUILD_ID;
    memcpy(bytes + offsetof(struct perf_event_header, misc), &misc, sizeof misc);
    memset(bytes + MMAP2_ID_SIZE_AT, 0, MMAP2_ID_AT - MMAP2_ID_SIZE_AT);
    bytes[MMAP2_ID_SIZE_AT] = id.size;
    memcpy(bytes + MMAP2_ID_AT, id.bytes, sizeof id.bytes);
}

void add_missing_build_ids(uint8_t *records, size_t size, const struct event *event) {
    struct perf_event_header header;
    for (size_t at = 0; at < size; at += header.size) {
        memcpy(&header, records + at, sizeof header);
        if (header.type == PERF_RECORD_MMAP2 && !(header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
            add_build_id(records + at, &(struct record){.bytes = records + at,
                                                        .event = event,
                                                        .type = header.type,
                                                        .misc = header.misc,
                                                        .size = header.size});
    }
}
