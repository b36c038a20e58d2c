#include "binary/kernel/kernel.h"

#include <sys/mman.h>
#include <zstd.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/expand.h"
#include "binary/find/locate.h"
#include "binary/identify.h"

enum {
    PAGE = 4096
};

static char *saved_kallsyms(const struct module *module, const char *root) {
    const struct module_identity *identity = &module->identity;
    const struct build_id *id =
        identity->kind == MODULE_KERNEL ? &identity->build_id : &identity->kernel_build_id;
    if (root && !id->size && root == identity->archive)
        return str_format("%s/files/[kernel.kallsyms]", root);
    AUTO_FREE char *folder = root && id->size ? build_id_path(root, id) : NULL;
    return folder ? str_format("%s/kallsyms", folder) : NULL;
}

// A saved copy comes before /proc, which takes the kernel tens of milliseconds to print.
char *kallsyms_place(const struct module *module, size_t nth) {
    const struct module_search *search = module_search_of(module);
    if (search->kallsyms)
        return nth == 0 ? str_copy(search->kallsyms) : NULL;
    switch (nth) {
    case 0:
        return saved_kallsyms(module, module->identity.archive);
    case 1:
        return saved_kallsyms(module, search->cache);
    case 2:
        return search->symfs ? str_format("%s/proc/kallsyms", search->symfs) : NULL;
    default:
        return recorded_on_this_kernel(module) ? str_copy("/proc/kallsyms") : NULL;
    }
}

// /proc cannot be mapped.
static struct error *read_kallsyms(struct shared_kallsyms *file) {
    AUTO_CLOSE int fd = -1;
    struct stat status;
    TRY(file_open_regular(file->path, &fd, &status));
    size_t size = (size_t)status.st_size;
    void *mapped =
        size <= LARGEST_KERNEL_FILE ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    file->is_mapped = mapped != MAP_FAILED;
    if (file->is_mapped) {
        file->text = (struct bytes){mapped, size};
        return NULL;
    }
    AUTO_OUTPUT struct output text = {0};
    TRY(file_read_fd(fd, file->path, LARGEST_KERNEL_FILE, &text));
    file->text.size = text.size;
    file->text.data = (uint8_t *)output_take(&text);
    return NULL;
}

void kernel_free_kallsyms(struct modules *modules) {
    while (modules->kallsyms) {
        AUTO_FREE struct shared_kallsyms *file = modules->kallsyms;
        modules->kallsyms = file->next;
        kallsyms_deinit(&file->list);
        kallsyms_index_destroy(file->index);
        if (file->is_mapped)
            munmap((void *)file->text.data, file->text.size);
        else
            free((void *)file->text.data);
        free(file->path);
    }
}

static const struct kallsyms *parsed_list(struct shared_kallsyms *file) {
    if (once_begin(&file->parsed)) {
        kallsyms_parse(&file->list, file->index ? kallsyms_index_rest(file->index) : file->text,
                       UINT64_MAX);
        once_end(&file->parsed);
    }
    return &file->list;
}

// From the nth place, if there is one.
static struct shared_kallsyms *load_kallsyms(struct module *module, size_t nth) {
    struct modules *modules = module->files->owner;
    AUTO_FREE char *path = kallsyms_place(module, nth);
    if (!path)
        return NULL;
    HOLD_LOCK(&modules->kallsyms_lock);
    for (struct shared_kallsyms *known = modules->kallsyms; known; known = known->next)
        if (str_equal(known->path, path))
            return known;
    struct shared_kallsyms *added = NEW(struct shared_kallsyms);
    *added = (struct shared_kallsyms){.path = str_copy(path), .next = modules->kallsyms};
    struct error *error = read_kallsyms(added);
    // The user's own file may have been edited, so its order is not relied on.
    if (!error && !modules->search.kallsyms)
        added->index = kallsyms_index_create(added->text);
    if (modules->search.kallsyms && !parsed_list(added)->groups.count)
        notes_add(modules->notes, "--kallsyms: %s",
                  error ? error->message
                        : "the file has no lines of the form ADDRESS TYPE NAME, or its addresses "
                          "are all zero; copy /proc/kallsyms as root");
    error_free(error);
    return modules->kallsyms = added;
}

// Takes the first kallsyms that has the module and that `place` can match to the recording.
static bool use_kallsyms(struct module *module, struct module_symbols *symbols,
                         bool (*place)(const struct module *, const struct kallsyms_group *,
                                       uint64_t *shift)) {
    for (size_t i = 0; i < KALLSYMS_PLACES; i++) {
        struct shared_kallsyms *file = load_kallsyms(module, i);
        const struct kallsyms_group *group =
            file ? kallsyms_group(parsed_list(file), module->name) : NULL;
        if (group && place(module, group, &symbols->shift)) {
            symbols->functions = &group->table;
            return true;
        }
    }
    return false;
}

static void use_image(struct module_symbols *symbols, const struct image *image) {
    symbol_table_add_elf(&symbols->own, image);
    symbol_table_index(&symbols->own);
    symbols->functions = &symbols->own;
}

static bool has_symbols(const struct search *search, const struct image *image) {
    (void)search;
    return image_section(image, ".symtab");
}

static const struct image *find_vmlinux(struct module *module) {
    const char *chosen = module_search_of(module)->vmlinux, *release = module->identity.os_release;
    struct search search = {module, module->identity.build_id, .fits = has_symbols};
    if (chosen) {
        search_path(&search, "%s", chosen);
        if (!search.found)
            notes_add(module_notes(module), "--vmlinux: %s is not used, as it %s", chosen,
                      search.other_build ? "is not the build that was recorded"
                                         : "cannot be read as an ELF file with symbols");
    }
    if (!search.wanted.size)
        return search.found;
    search_debug_folders(&search);
    search_saved(&search, "elf");
    if (release) {
        search_recorded_path(&search, "/usr/lib/debug/boot/vmlinux-%s", release);
        search_recorded_path(&search, "/usr/lib/debug/lib/modules/%s/vmlinux", release);
        search_recorded_path(&search, "/lib/modules/%s/build/vmlinux", release);
        search_recorded_path(&search, "/boot/vmlinux-%s", release);
    }
    search_path(&search, "vmlinux");
    return search.found;
}

const struct image *kernel_image(struct module *module) {
    struct module_files *files = module->files;
    if (once_begin(&files->vmlinux_found)) {
        files->vmlinux = find_vmlinux(module);
        once_end(&files->vmlinux_found);
    }
    return files->vmlinux;
}

static bool is_anchored(const struct module *module) {
    return module->identity.anchor_symbol && module->identity.anchor_address;
}

uint64_t kernel_image_shift(const struct module *module, const struct image *vmlinux) {
    uint64_t anchor =
        is_anchored(module) ? elf_symbol_address(vmlinux, module->identity.anchor_symbol) : 0;
    return anchor ? anchor - module->identity.anchor_address : 0;
}

static bool use_own_kallsyms(struct module *module, struct module_symbols *symbols) {
    const struct module_identity *identity = &module->identity;
    for (size_t i = 0; i < KALLSYMS_PLACES; i++) {
        struct shared_kallsyms *file = load_kallsyms(module, i);
        const struct kallsyms_group *group =
            file && !file->index ? kallsyms_group(parsed_list(file), "") : NULL;
        if (!file || (!file->index && !group))
            continue;
        symbols->kernel = file->index;
        symbols->functions = group ? &group->table : &symbols->own;
        uint64_t anchor = !is_anchored(module) ? 0
                          : group              ? kallsyms_address(group, identity->anchor_symbol)
                                  : kallsyms_index_address(file->index, identity->anchor_symbol);
        symbols->shift = anchor ? anchor - identity->anchor_address : 0;
        return true;
    }
    return false;
}

void kernel_load_symbols(struct module *module, struct module_symbols *symbols) {
    const struct module_search *options = module_search_of(module);
    bool vmlinux_first = options->vmlinux && !options->kallsyms && kernel_image(module);
    if (!vmlinux_first && use_own_kallsyms(module, symbols))
        return;
    struct search search = {module, module->identity.build_id, has_symbols, kernel_image(module),
                            NULL};
    search_server(&search, DOWNLOAD_DEBUG_FILE);
    if (search.found) {
        use_image(symbols, search.found);
        symbols->shift = kernel_image_shift(module, search.found);
    }
}

// kallsyms has no build ids. A module at the very address that was recorded is the same load.
static bool place_same_load(const struct module *module, const struct kallsyms_group *group,
                            uint64_t *shift) {
    *shift = module->identity.anchor_address;
    return group->text_start - *shift < PAGE;
}

static bool place_other_load(const struct module *module, const struct kallsyms_group *group,
                             uint64_t *shift) {
    AUTO_FREE char *name = str_copy_n(group->name + 1, strlen(group->name) - 2);
    struct build_id running = build_id_of_kernel_module(name);
    *shift = group->text_start / PAGE * PAGE;
    return !module->identity.build_id.size || module_search_of(module)->kallsyms ||
           build_id_equal(&module->identity.build_id, &running);
}

static void search_compressed(struct search *search) {
    const char *path = search->module->identity.path;
    AUTO_OUTPUT struct output file = {0};
    if (search->found || !(str_ends(path, ".xz") || str_ends(path, ".zst")) ||
        error_discard(file_read(path, LARGEST_KERNEL_FILE, &file)))
        return;
    struct bytes packed = {(uint8_t *)file.data, file.size};
    struct bytes plain = str_ends(path, ".xz")
                             ? expand_xz(packed)
                             : expand_zstd(packed, ZSTD_getFrameContentSize(file.data, file.size));
    AUTO(image) *image = NULL;
    if (!error_discard(image_from_memory((void *)plain.data, plain.size, path, &image)) &&
        build_id_equal(&image->build_id, &search->wanted))
        search->found = module_keep_image(search->module, TAKE(image));
}

void kernel_module_load_symbols(struct module *module, struct module_symbols *symbols) {
    if (module->name[0] != '[' || use_kallsyms(module, symbols, place_same_load))
        return;
    struct search search = {module, module->identity.build_id, .fits = has_symbols};
    if (search.wanted.size) {
        search_saved(&search, "elf");
        search_debug_folders(&search);
        search_recorded_path(&search, "%s", module->identity.path);
        search_compressed(&search);
    }
    if (!search.found && use_kallsyms(module, symbols, place_other_load))
        return;
    search_server(&search, DOWNLOAD_DEBUG_FILE);
    symbols->shift = 0;
    if (search.found)
        use_image(symbols, search.found);
}

const char *kernel_naming_advice(struct module *module) {
    if (module->files->symbols.functions)
        return NULL;
    if (recorded_on_this_kernel(module) && module->identity.kind == MODULE_KERNEL)
        return "the kernel hides its addresses from this user; run as root, or pass --kallsyms "
               "with a copy of /proc/kallsyms that root made";
    return "pass --kallsyms with a copy of /proc/kallsyms from the recorded machine, or run "
           "`assay archive` there";
}
