#include "binary/symbols/load.h"

#include "binary/describe.h"
#include "binary/expand.h"
#include "binary/jit/jitdump.h"
#include "binary/kernel/kernel.h"

enum {
    MANY_SYMBOLS = 1 << 16 // their pages are given back, as few of the names will be wanted
};

// MiniDebugInfo: the symbols that .dynsym lacks, in a compressed ELF file of their own.
static const struct image *embedded_symbols(struct module *module, const struct image *binary) {
    struct bytes packed = image_section_bytes(binary, ".gnu_debugdata");
    struct bytes plain = packed.size ? expand_xz(packed) : packed;
    struct image *image = NULL;
    if (plain.size)
        error_discard(image_from_memory((void *)plain.data, plain.size, module->name, &image));
    return module_keep_image(module, image);
}

// A debug file keeps its binary's addresses but not the offsets. Linkers put each segment at the
// first offset that agrees with its address, so those can be worked out.
static const struct image *layout_of_debug_file(struct module *module, const struct image *debug) {
    struct image *layout = NEW(struct image);
    uint64_t end = 0;
    VEC_EACH (segment, &debug->segments) {
        uint64_t offset = end + (segment->address - end) % max_u64(segment->alignment, 1);
        vec_push(&layout->segments, (struct image_segment){.offset = offset,
                                                           .address = segment->address,
                                                           .size = segment->memory_size});
        end = offset + segment->memory_size;
    }
    return module_keep_image(module, layout);
}

static void load_elf_symbols(struct module *module, struct module_symbols *symbols) {
    const struct image *binary = module_image(module), *more = NULL;
    if (!image_section(binary, ".symtab")) {
        more = module_debug_image(module);
        if (!binary && !more)
            return;
        symbols->layout = binary ? NULL : layout_of_debug_file(module, more);
        if (!image_section(more, ".symtab"))
            more = embedded_symbols(module, binary);
        symbols->stripped = !more;
    }
    symbols->layout = symbols->layout ?: binary;
    symbols->functions = &symbols->own;
    if (symbols->stripped)
        symbol_table_add_go(&symbols->own, binary);
    symbol_table_add_elf(&symbols->own, more);
    symbol_table_add_elf(&symbols->own, binary);
    symbol_table_index(&symbols->own);
    symbol_table_add_stubs(&symbols->stubs, binary, &symbols->own);
    symbol_table_index(&symbols->stubs);
    if (symbols->own.symbols.count >= MANY_SYMBOLS)
        image_release_pages(more ?: binary);
}

static void load_only_symbol(const struct module *module, struct module_symbols *symbols) {
    const struct module_identity *identity = &module->identity;
    vec_push(&symbols->own.symbols,
             (struct symbol){.name = identity->path,
                             .size = identity->map_end - identity->map_start ?: UINT32_MAX});
    symbol_table_index(&symbols->own);
    symbols->functions = &symbols->own;
}

const struct module_symbols *module_symbols(struct module *module) {
    struct module_files *files = module->files;
    enum module_kind kind = module->identity.kind;
    if (once_begin(&files->symbols_loaded)) {
        if (kind == MODULE_FILE || kind == MODULE_VDSO)
            load_elf_symbols(module, &files->symbols);
        else if (kind == MODULE_KERNEL)
            kernel_load_symbols(module, &files->symbols);
        else if (kind == MODULE_KERNEL_MODULE)
            kernel_module_load_symbols(module, &files->symbols);
        else if (kind == MODULE_KERNEL_SYMBOL)
            load_only_symbol(module, &files->symbols);
        once_end(&files->symbols_loaded);
    }
    return &files->symbols;
}

void module_load_symbols(struct module *module) {
    if (module_is_jit(module))
        module_jit_refresh(module);
    else
        module_symbols(module);
}

void module_load_debug_info(struct module *module, unsigned detail, struct workers *workers) {
    module_debug_info(module, detail, workers);
}

bool symbols_address_of(const struct module_symbols *symbols, uint64_t offset, uint64_t *address) {
    if (symbols->layout)
        return image_address_of(symbols->layout, offset, address);
    *address = offset + symbols->shift;
    return symbols->functions;
}

static const struct image *image_with_dwarf(struct module *module) {
    const struct image *image =
        module->identity.kind == MODULE_KERNEL ? kernel_image(module) : module_image(module);
    if (!image_section(image, ".debug_info"))
        image = module_debug_image(module);
    return image_section(image, ".debug_info") ? image : NULL;
}

struct debug_info *module_debug_info(struct module *module, unsigned detail,
                                     struct workers *workers) {
    struct module_files *files = module->files;
    if (once_done(&files->debug_info_opened))
        return files->debug_info;
    const struct image *image = image_with_dwarf(module);
    if (image && workers)
        debug_info_expand(image, detail, workers);
    if (once_begin(&files->debug_info_opened)) {
        files->debug_info = image ? debug_info_create(module, image) : NULL;
        if (image && module->identity.kind == MODULE_KERNEL)
            files->debug_shift = kernel_image_shift(module, image);
        once_end(&files->debug_info_opened);
    }
    return files->debug_info;
}
