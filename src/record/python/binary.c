#include "record/python/binary.h"

#include "base/text.h"
#include "binary/symbols/symbols.h"
#include "record/proc_snapshot.h"

#define DELETED " (deleted)"

bool path_suggests_python(const char *path) {
    return str_starts(path_base(path), "python") || str_starts(path_base(path), "libpython");
}

bool process_suggests_python(pid_t pid) {
    AUTO_FREE char *text = kernel_text(&real_kernel, "/proc/%d/maps", pid);
    AUTO_VEC string_vec lines = text ? str_split(text, "\n") : (string_vec){0};
    struct mmap_record mapping;
    VEC_EACH (line, &lines)
        if (parse_maps_line((char *)*line, &mapping) && mapping.executable &&
            path_suggests_python(mapping.path))
            return true;
    return false;
}

static bool read_image(void *context, uint64_t address, void *buffer, size_t size) {
    const struct image *image = context;
    uint64_t offset;
    struct bytes bytes = image_offset_of(image, address, &offset)
                             ? bytes_part(image->file, offset, size)
                             : (struct bytes){0};
    if (bytes.data)
        memcpy(buffer, bytes.data, size);
    return bytes.data != NULL;
}

// The X of 3.X, or 0 for any version before 3.10. Py_Version came in 3.11, PyIter_Send in 3.10.
static unsigned minor_version(const struct image *image, const struct remote_memory *contents) {
    uint64_t version = elf_symbol_address(image, "Py_Version");
    if (version)
        return remote_word(contents, version) >> 16 & 0xff;
    return elf_symbol_address(image, "PyIter_Send") ? 10 : 0;
}

// Through /proc, which leads into a container, and to an executable that was upgraded since.
static struct image *open_mapped(const struct mmap_record *mapping) {
    bool is_deleted = str_ends(mapping->path, DELETED);
    AUTO_FREE char *path = is_deleted ? str_format("/proc/%d/exe", mapping->tid)
                                      : str_format("/proc/%d/root%s", mapping->tid, mapping->path);
    AUTO(image) *image = NULL;
    if (error_discard(image_open(path, &image)) || (is_deleted && image->inode != mapping->inode))
        return NULL;
    return TAKE(image);
}

static void examine(struct python_binary *binary, struct image *image, const char *path,
                    struct notes *notes) {
    if (!elf_symbol_address(image, "Py_Initialize"))
        return; // as in the small executable that goes with a libpython
    struct remote_memory contents = {read_image, image};
    unsigned minor = minor_version(image, &contents);
    binary->runtime = elf_symbol_address(image, "_PyRuntime");
    binary->loop = elf_symbol_address(image, "_PyEval_EvalFrameDefault");
    VEC_EACH (segment, &image->segments)
        if (segment->executable)
            binary->code_shift = segment->address - segment->offset;
    binary->is_readable = image->is_64_bit && binary->runtime && binary->loop &&
                          python_layout_of(minor, &contents, binary->runtime, &binary->layout);
    if (binary->is_readable)
        return;
    AUTO_FREE char *version = minor ? str_format("Python 3.%u", minor) : str_copy("an old Python");
    notes_add(notes,
              "%s is %s%s, so its stacks have native frames only; Python functions are shown for "
              "64-bit CPython 3.%d to 3.%d",
              path, version, image->is_64_bit ? "" : " (32-bit)", PYTHON_OLDEST_MINOR,
              PYTHON_NEWEST_MINOR);
}

const struct python_binary *python_binary_of(struct map *known, const struct mmap_record *mapping,
                                             struct notes *notes) {
    if (!mapping->executable || !path_suggests_python(mapping->path))
        return NULL;
    struct python_file file = {mapping->major, mapping->minor, mapping->inode};
    struct python_binary *binary = map_find(known, &file);
    if (!binary) {
        AUTO(image) *image = open_mapped(mapping);
        if (!image && str_ends(mapping->path, DELETED))
            notes_add(notes,
                      "%s was replaced after the process started, so its stacks have native frames "
                      "only; restart the process to see Python functions",
                      mapping->path);
        if (!image)
            return NULL;
        binary = map_upsert(known, &file, NULL);
        examine(binary, image, mapping->path, notes);
    }
    return binary->is_readable ? binary : NULL;
}
