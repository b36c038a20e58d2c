// Where a module's binary and its separate debug file are looked for.
#include "binary/files.h"

#include <inttypes.h>
#include <libdeflate.h>

#include "base/text.h"
#include "binary/find/held.h"
#include "binary/find/locate.h"
#include "binary/identify.h"
#include "binary/state.h"

static char *path_before_deletion(const struct module *module) {
    const char *path = module->identity.path, *mark = " (deleted)";
    return str_copy_n(path, strlen(path) - (str_ends(path, mark) ? strlen(mark) : 0));
}

// A debug file has the build id of its binary, but neither its code nor its layout.
static bool has_code(const struct search *search, const struct image *image) {
    (void)search;
    VEC_EACH (section, &image->sections)
        if (section->type == SHT_NOBITS && section->flags & SHF_EXECINSTR)
            return false;
    return true;
}

static bool is_the_mapped_file(const struct search *search, const struct image *image) {
    uint64_t inode = search->module->identity.inode;
    return search->wanted.size ? has_code(search, image) : !inode || image->inode == inode;
}

// These lead to the file even if it is deleted or in another mount namespace.
static void search_process(struct search *search, const char *path) {
    const struct module_identity *identity = &search->module->identity;
    search->fits = is_the_mapped_file;
    if (search->wanted.size || identity->inode)
        search_path(search, "%s", path);
    search_path(search, "/proc/%d/root%s", identity->pid, path);
    search_path(search, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, identity->pid,
                identity->map_start, identity->map_end);
    if (search->wanted.size || identity->inode)
        search_path(search, "/proc/%d/exe", identity->pid);
    held_files_search(module_search_of(search->module)->held, search);
}

static void find_binary(struct search *search) {
    struct module *module = search->module;
    const struct module_identity *identity = &module->identity;
    AUTO_FREE char *path = path_before_deletion(module);
    if (module_search_of(module)->live)
        search_process(search, path);
    search->fits = search->wanted.size ? has_code : NULL;
    // The original comes first: its debug files are found by where it is.
    search_recorded_path(search, "%s", path);
    search_saved(search, "elf");
    search_server(search, DOWNLOAD_BINARY);
    if (search->found && !search->wanted.size && identity->inode &&
        search->found->inode != identity->inode && str_equal(search->found->path, path))
        notes_add(module_notes(module),
                  "%s was replaced or copied since it was recorded, and the recording has no "
                  "build id to check it by: its names may be wrong",
                  path);
}

static void find_vdso(struct search *search) {
    const struct module_identity *identity = &search->module->identity;
    if (identity->archive && !search->wanted.size)
        search_recorded_path(search, "%s", identity->path);
    AUTO(image) *own = search->found ? NULL : image_of_vdso();
    bool of_32_bit_process = identity->map_end && identity->map_end <= UINT32_MAX;
    if (own && !of_32_bit_process &&
        (search->wanted.size
             ? build_id_equal(&search->wanted, &own->build_id)
             : str_equal(identity->path, "[vdso]") && recorded_on_this_kernel(search->module)))
        search->found = module_keep_image(search->module, TAKE(own));
    if (!of_32_bit_process || !own || !build_id_equal(&search->wanted, &own->build_id))
        search_saved(search, "vdso");
    if (!search->found && of_32_bit_process && module_search_of(search->module)->live)
        search->found =
            module_keep_image(search->module, image_of_process(identity->pid, identity->map_start,
                                                               identity->map_end));
}

const struct image *module_image(struct module *module) {
    struct module_files *files = module->files;
    if (once_begin(&files->image_found)) {
        struct search search = {.module = module, .wanted = module->identity.build_id};
        if (module->identity.kind == MODULE_FILE)
            find_binary(&search);
        else if (module->identity.kind == MODULE_VDSO)
            find_vdso(&search);
        if (!search.found && search.other_build) {
            notes_add(module_notes(module),
                      "%s is not the build that was recorded (build id %s), so it is not used",
                      search.other_build, build_id_text(&search.wanted).hex);
            files->obstacle = "the file has changed since it was recorded";
        }
        files->image = search.found;
        once_end(&files->image_found);
    }
    return files->image;
}

static bool adds_to_binary(const struct search *search, const struct image *image) {
    const struct image *binary = search->module->files->image;
    return image_section(image, ".debug_info") ||
           (image_section(image, ".symtab") && !image_section(binary, ".symtab"));
}

// .gnu_debuglink holds a file name, padding and that file's checksum.
static bool has_linked_checksum(const struct search *search, const struct image *image) {
    const struct image *binary = search->module->files->image;
    struct cursor link = image_cursor(binary, image_section_bytes(binary, ".gnu_debuglink"));
    cursor_seek(&link, round_up(strlen(cursor_string(&link)) + 1, 4));
    return adds_to_binary(search, image) &&
           cursor_u32(&link) == libdeflate_crc32(0, image->file.data, image->file.size);
}

static void search_beside_binary(struct search *search, const struct image *binary) {
    AUTO_FREE char *path = path_before_deletion(search->module);
    int folder = (int)(path_base(path) - path);
    const char *link = bytes_string(image_section_bytes(binary, ".gnu_debuglink"), 0);
    if (!search->wanted.size && !link)
        return;
    if (!search->wanted.size)
        search->fits = has_linked_checksum;
    if (link) {
        search_recorded_path(search, "%.*s%s", folder, path, link);
        search_recorded_path(search, "%.*s.debug/%s", folder, path, link);
        search_recorded_path(search, "/usr/lib/debug%.*s%s", folder, path, link);
    }
    search_recorded_path(search, "%s.debug", path);
    search_recorded_path(search, "/usr/lib/debug%s.debug", path);
    search_recorded_path(search, "/usr/lib/debug%s", path);
}

const struct image *module_debug_image(struct module *module) {
    struct module_files *files = module->files;
    const struct image *binary = module_image(module);
    if (once_begin(&files->debug_found)) {
        struct search search = {module, binary ? binary->build_id : module->identity.build_id,
                                .fits = adds_to_binary};
        if (module->identity.kind == MODULE_FILE || module->identity.kind == MODULE_VDSO) {
            search_debug_folders(&search);
            search_beside_binary(&search, binary);
            search_saved(&search, "elf"); // it may have been stripped since it was saved
            search_server(&search, DOWNLOAD_DEBUG_FILE);
        }
        files->debug_image = search.found;
        once_end(&files->debug_found);
    }
    return files->debug_image;
}
