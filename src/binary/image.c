#include "binary/image.h"

#include <errno.h>
#include <gelf.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/expand.h"
#include "binary/shrink_guard.h"

enum {
    LARGEST_COPY = 8 << 20,
    COMPRESSED_BY_ZSTD = 2 // ELFCOMPRESS_ZSTD, which older headers lack
};

const char *bytes_string(struct bytes table, uint64_t offset) {
    if (offset >= table.size || !table.data[offset])
        return NULL;
    bool ends = !table.data[table.size - 1] || memchr(table.data + offset, 0, table.size - offset);
    return ends ? (const char *)table.data + offset : NULL;
}

struct build_id build_id_in_notes(struct cursor notes) {
    while (cursor_left(&notes)) {
        uint32_t name_size = cursor_u32(&notes), size = cursor_u32(&notes);
        uint32_t type = cursor_u32(&notes);
        const uint8_t *name = cursor_bytes(&notes, round_up(name_size, 4));
        const uint8_t *content = cursor_bytes(&notes, size);
        if (name && content && type == NT_GNU_BUILD_ID && name_size == 4 &&
            memcmp(name, "GNU", 4) == 0)
            return build_id_from(content, size);
        cursor_skip(&notes, round_up(size, 4) - size);
    }
    return (struct build_id){0};
}

static void look_for_build_id(struct image *image, struct bytes notes) {
    if (!image->build_id.size)
        image->build_id = build_id_in_notes(image_cursor(image, notes));
}

static void read_sections(struct image *image, Elf *elf) {
    size_t count, names_index;
    GElf_Shdr header;
    if (elf_getshdrnum(elf, &count) < 0 || elf_getshdrstrndx(elf, &names_index) < 0 ||
        !gelf_getshdr(elf_getscn(elf, names_index), &header))
        return;
    struct bytes names = bytes_part(image->file, header.sh_offset, header.sh_size);
    for (size_t i = 0; i < count && gelf_getshdr(elf_getscn(elf, i), &header); i++) {
        struct image_section section = {
            .name = bytes_string(names, header.sh_name) ?: "",
            .type = header.sh_type,
            .link = header.sh_link,
            .flags = header.sh_flags,
            .address = header.sh_addr,
            .size = header.sh_size,
            .entry_size = header.sh_entsize,
        };
        if (section.type != SHT_NOBITS)
            section.stored = bytes_part(image->file, header.sh_offset, header.sh_size);
        if (section.type == SHT_NOTE)
            look_for_build_id(image, section.stored);
        vec_push(&image->sections, section);
    }
}

static void read_segments(struct image *image, Elf *elf) {
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        if (header.p_type == PT_NOTE)
            look_for_build_id(image, bytes_part(image->file, header.p_offset, header.p_filesz));
        if (header.p_type == PT_LOAD)
            vec_push(&image->segments, (struct image_segment){
                                           .offset = header.p_offset,
                                           .address = header.p_vaddr,
                                           .size = header.p_filesz,
                                           .memory_size = header.p_memsz,
                                           .alignment = header.p_align,
                                           .executable = header.p_flags & PF_X,
                                       });
    }
}

static void start_libelf(void) {
    elf_version(EV_CURRENT);
}

static bool read_headers(struct image *image) {
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_libelf);
    Elf *elf = elf_memory((char *)image->file.data, image->file.size);
    GElf_Ehdr header;
    bool is_elf = gelf_getehdr(elf, &header);
    if (is_elf) {
        image->machine = header.e_machine;
        image->type = header.e_type;
        image->is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
        image->swap =
            (header.e_ident[EI_DATA] == ELFDATA2MSB) != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
        read_sections(image, elf);
        read_segments(image, elf);
        vec_trim(&image->sections);
        vec_trim(&image->segments);
    }
    elf_end(elf);
    return is_elf;
}

static struct error *adopt(struct bytes file, bool mapped, const char *path, struct image **image) {
    AUTO(image) *made = NEW(struct image);
    made->path = str_copy(path);
    made->file = file;
    made->mapped = mapped;
    made->guard = mapped ? shrink_guard_add(file.data, file.size) : NULL;
    if (!read_headers(made))
        return error_new("%s is not an ELF file", path);
    *image = TAKE(made);
    return NULL;
}

struct error *image_from_memory(void *data, size_t size, const char *path, struct image **image) {
    return adopt((struct bytes){data, size}, false, path, image);
}

static struct error *open_file(const char *path, size_t largest_copy, struct image **image) {
    AUTO_CLOSE int fd = -1;
    struct stat status;
    TRY(file_open_regular(path, &fd, &status));
    size_t size = (size_t)status.st_size;
    if (size < sizeof(Elf32_Ehdr))
        return error_new("%s is not an ELF file", path);
    if (size <= largest_copy && status.st_nlink) {
        AUTO_OUTPUT struct output copy = {0};
        TRY(file_read_fd(fd, path, largest_copy, &copy));
        size = copy.size;
        TRY(image_from_memory(output_take(&copy), size, path, image));
    } else {
        void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
        if (data == MAP_FAILED)
            return error_system(errno, "cannot read %s", path);
        TRY(adopt((struct bytes){data, size}, true, path, image));
    }
    (*image)->inode = status.st_ino;
    (*image)->modified = status.st_mtim;
    return NULL;
}

struct error *image_open(const char *path, struct image **image) {
    return open_file(path, 0, image);
}

struct error *image_open_copy(const char *path, struct image **image) {
    return open_file(path, LARGEST_COPY, image);
}

void image_destroy(struct image *image) {
    if (!image)
        return;
    VEC_EACH (section, &image->sections)
        free((void *)section->plain.data);
    shrink_guard_remove(image->guard);
    if (image->mapped)
        munmap((void *)image->file.data, image->file.size);
    else
        free((void *)image->file.data);
    vec_free(&image->sections);
    vec_free(&image->segments);
    free(image->path);
    free(image);
}

bool image_overwritten(const struct image *image) {
    struct stat now;
    if (shrink_guard_tripped(image->guard))
        return true;
    return image->mapped && stat(image->path, &now) == 0 && now.st_ino == image->inode &&
           ((size_t)now.st_size != image->file.size ||
            now.st_mtim.tv_sec != image->modified.tv_sec ||
            now.st_mtim.tv_nsec != image->modified.tv_nsec);
}

void image_release_pages(const struct image *image) {
    if (image && image->mapped)
        madvise((void *)image->file.data, image->file.size, MADV_DONTNEED);
}

bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address) {
    VEC_EACH (segment, &image->segments)
        if (offset - segment->offset < segment->size) {
            *address = offset - segment->offset + segment->address;
            return true;
        }
    return false;
}

bool image_offset_of(const struct image *image, uint64_t address, uint64_t *offset) {
    VEC_EACH (segment, &image->segments)
        if (address - segment->address < segment->size) {
            *offset = address - segment->address + segment->offset;
            return true;
        }
    return false;
}

static bool is_zdebug(const struct image_section *section) {
    return str_starts(section->name, ".zdebug");
}

struct image_section *image_section(const struct image *image, const char *name) {
    if (!image)
        return NULL;
    VEC_EACH (section, &image->sections)
        if (section->stored.size &&
            (str_equal(section->name, name) ||
             (is_zdebug(section) && str_equal(section->name + 2, name + 1))))
            return section;
    return NULL;
}

static struct bytes expand_section(const struct image *image, const struct image_section *section) {
    struct cursor header = image_cursor(image, section->stored);
    uint32_t method = cursor_u32(&header);
    uint64_t size;
    if (section->flags & SHF_COMPRESSED) {
        cursor_skip(&header, image->is_64_bit ? 4 : 0);
        size = image_read_word(image, &header);
        image_read_word(image, &header); // alignment
    } else {                             // "ZLIB" and a big-endian size
        header.swap = __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__;
        size = cursor_u64(&header);
    }
    struct bytes packed = {header.at, cursor_left(&header)};
    return method == COMPRESSED_BY_ZSTD ? expand_zstd(packed, size) : expand_zlib(packed, size);
}

struct bytes image_section_bytes(const struct image *image, const char *name) {
    struct image_section *section = image_section(image, name);
    if (!section)
        return (struct bytes){0};
    if (!(section->flags & SHF_COMPRESSED) && !is_zdebug(section))
        return section->stored;
    if (once_begin(&section->expanded)) {
        section->plain = expand_section(image, section);
        once_end(&section->expanded);
    }
    return section->plain;
}
