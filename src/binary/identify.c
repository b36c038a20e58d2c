#include "binary/identify.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/uio.h>

#include "base/file.h"
#include "binary/image.h"

enum {
    LARGEST_VDSO = 1 << 20
};

struct error *build_id_of_file(const char *path, struct build_id *id) {
    AUTO(image) *image = NULL;
    *id = (struct build_id){0};
    TRY(image_open(path, &image));
    *id = image->build_id;
    return NULL;
}

static struct build_id build_id_of_notes_file(const char *path) {
    AUTO_OUTPUT struct output notes = {0};
    error_discard(file_read(path, 1 << 20, &notes));
    return build_id_in_notes(cursor_over(notes.data, notes.size));
}

struct build_id build_id_of_running_kernel(void) {
    return build_id_of_notes_file("/sys/kernel/notes");
}

struct build_id build_id_of_kernel_module(const char *name) {
    AUTO_FREE char *path = str_format("/sys/module/%s/notes/.note.gnu.build-id", name);
    return build_id_of_notes_file(path);
}

struct image *image_of_vdso(void) {
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return NULL;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize; // they come last
    struct image *image = NULL;
    error_discard(image_from_memory(mem_copy(header, size), size, "[vdso]", &image));
    return image;
}

struct image *image_of_process(int32_t pid, uint64_t start, uint64_t end) {
    size_t size = min_u64(end - start, LARGEST_VDSO);
    AUTO_FREE uint8_t *bytes = NEW_ARRAY(uint8_t, size);
    struct iovec here = {bytes, size}, there = {(void *)(uintptr_t)start, size};
    struct image *image = NULL;
    if (process_vm_readv(pid, &here, 1, &there, 1, 0) == (ssize_t)size)
        error_discard(image_from_memory(TAKE(bytes), size, "[vdso32]", &image));
    return image;
}

struct build_id build_id_of_vdso(void) {
    AUTO(image) *image = image_of_vdso();
    return image ? image->build_id : (struct build_id){0};
}
