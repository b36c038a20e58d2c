// Finds the parts of a module's ELF file that unwinding needs.
#include "binary/rules.h"

#include "base/text.h"
#include "binary/jit/jit.h"
#include "binary/symbols/go_table.h"
#include "binary/symbols/load.h"
#include "unwind/cfi.h"
#include "unwind/tables.h"

// A JIT's offsets begin at 0, which as an address means a function that was discarded.
#define GENERATED_CODE_BASE UINT64_C(0x10000000)

static struct section named_section(const struct image *image, const char *name) {
    const struct image_section *section = image_section(image, name);
    return section ? (struct section){section->stored.data, section->stored.size, section->address}
                   : (struct section){0};
}

static struct section file_part(const struct image *image, uint64_t offset, uint64_t size,
                                uint64_t address) {
    if (offset > image->file.size)
        return (struct section){0};
    return (struct section){image->file.data + offset, min_u64(size, image->file.size - offset),
                            address};
}

static struct section rest_of_segment(const struct image *image, uint64_t address) {
    VEC_EACH (segment, &image->segments) {
        uint64_t skipped = address - segment->address;
        if (skipped < segment->size)
            return file_part(image, segment->offset + skipped, segment->size - skipped, address);
    }
    return (struct section){0};
}

static bool marked_as_program(const struct image *image, struct section dynamic) {
    for (struct cursor tags = section_cursor(&dynamic, dynamic.address); cursor_left(&tags);) {
        uint64_t tag = image_read_word(image, &tags), value = image_read_word(image, &tags);
        if (tag == DT_FLAGS_1)
            return value & DF_1_PIE;
    }
    return false;
}

// Returns the bytes of the segment that the cursor's program header describes.
static struct section read_program_header(const struct image *image, struct cursor *headers,
                                          uint32_t *type) {
    struct cursor header =
        cursor_slice(headers, image->is_64_bit ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));
    *type = cursor_u32(&header);
    cursor_skip(&header, image->is_64_bit ? 4 : 0); // flags
    uint64_t offset = image_read_word(image, &header), address = image_read_word(image, &header);
    image_read_word(image, &header); // the physical address
    return file_part(image, offset, image_read_word(image, &header), address);
}

// These are in the program headers, which a file keeps even if it has lost its sections.
static void read_program_headers(const struct image *image, bool is_program,
                                 struct unwind_sections *sections) {
    struct cursor file = image_cursor(image, image->file), headers = file;
    cursor_seek(&file, offsetof(Elf64_Ehdr, e_entry)); // the same in both classes
    uint64_t entry = image_read_word(image, &file);
    cursor_seek(&headers, image_read_word(image, &file));
    cursor_seek(&file,
                image->is_64_bit ? offsetof(Elf64_Ehdr, e_phnum) : offsetof(Elf32_Ehdr, e_phnum));
    for (size_t left = cursor_u16(&file); left && cursor_left(&headers); left--) {
        uint32_t type;
        struct section part = read_program_header(image, &headers, &type);
        if (type == PT_GNU_EH_FRAME)
            sections->eh_frame_header = part;
        is_program |= type == PT_INTERP || (type == PT_DYNAMIC && marked_as_program(image, part));
    }
    if (is_program) // a library's entry point is merely the start of its text
        sections->entry = entry;
}

static void find_text(const struct image *image, struct unwind_sections *sections) {
    size_t count = 0;
    VEC_EACH (segment, &image->segments)
        if (segment->executable && count < MOST_CODE_SEGMENTS)
            sections->code[count++] =
                file_part(image, segment->offset, segment->size, segment->address);
    sections->text_start = UINT64_MAX;
    VEC_EACH (section, &image->sections)
        if (section->flags & SHF_EXECINSTR) {
            sections->text_start = min_u64(sections->text_start, section->address);
            sections->text_end = max_u64(sections->text_end, section->address + section->size);
        }
}

static const struct symbol *symbol_at(struct module *module, uint64_t address) {
    const struct module_symbols *symbols = module_symbols(module);
    const struct symbol *symbol =
        symbols->functions ? symbol_table_find(symbols->functions, address) : NULL;
    return symbol && symbol->size_is_guessed && symbols->stripped ? NULL : symbol;
}

// The cold part of a function is entered by a jump, with the frame already built.
static void find_function(void *module, uint64_t address, uint64_t *start, uint64_t *end) {
    const struct symbol *symbol = symbol_at(module, address);
    if (!symbol)
        return;
    *start = strstr(symbol->name, ".cold") ? 0 : symbol->start;
    *end = symbol->size_is_guessed ? 0 : symbol->start + symbol->size;
}

static struct section load_debug_frame(void *module) {
    struct bytes bytes = image_section_bytes(module_image(module), ".debug_frame");
    if (!bytes.size)
        bytes = image_section_bytes(module_debug_image(module), ".debug_frame");
    return (struct section){bytes.data, bytes.size, 0};
}

static void *create_tables(struct module *module) {
    const struct image *image = module_image(module);
    if (!image || image->swap || !unwind_supports(image->machine) ||
        image->is_64_bit != (image->machine != EM_386))
        return NULL;
    struct unwind_sections sections = {
        .machine = image->machine,
        .stubs = {named_section(image, ".plt"), named_section(image, ".plt.got"),
                  named_section(image, ".plt.sec"), named_section(image, ".iplt")},
        .eh_frame = named_section(image, ".eh_frame"),
        .go_table = go_table_section(image),
        .go_text = go_text_start(image),
        .find_function = find_function,
        .load_debug_frame = load_debug_frame,
        .context = module,
    };
    find_text(image, &sections);
    bool is_dynamic_linker = str_starts(path_base(module->identity.path), "ld-");
    read_program_headers(image, image->type == ET_EXEC || is_dynamic_linker, &sections);
    if (!sections.eh_frame.size && sections.eh_frame_header.size)
        sections.eh_frame = rest_of_segment(image, cfi_eh_frame_address(sections.eh_frame_header));
    return unwind_tables_create(&sections);
}

static void destroy_tables(void *tables) {
    unwind_tables_destroy(tables);
}

static void *create_empty_tables(struct module *module) {
    struct jit_function first;
    bool is_supported = jit_function_at(module, 0, &first) && unwind_supports(first.machine);
    return is_supported ? unwind_tables_create(&(struct unwind_sections){.machine = first.machine})
                        : NULL;
}

// NULL unless a jitdump has the function. Its .eh_frame counts as lying right after its code.
static struct unwind_tables *find_generated(struct module *module, uint64_t offset,
                                            struct generated_function *function) {
    struct jit_function found;
    if (module->identity.kind != MODULE_JIT_DUMP || !jit_function_at(module, offset, &found))
        return NULL;
    uint64_t start = GENERATED_CODE_BASE + found.start;
    *function = (struct generated_function){
        {found.code.data, found.code.size, start},
        {found.eh_frame.data, found.eh_frame.size, start + round_up(found.code.size, 8)}};
    return module_rule_cache(module, create_empty_tables, destroy_tables);
}

static bool is_elf(const struct module *module) {
    return module->identity.kind == MODULE_FILE || module->identity.kind == MODULE_VDSO;
}

static struct unwind_tables *elf_tables(struct module *module) {
    return is_elf(module) ? module_rule_cache(module, create_tables, destroy_tables) : NULL;
}

const struct unwind_rule *module_unwind_rule(struct module *module, uint64_t offset,
                                             enum stack_end *why_not) {
    if (!is_elf(module)) {
        *why_not = module->identity.kind == MODULE_NAMELESS ? STACK_NO_MAPPING : STACK_NO_RULES;
        struct generated_function function;
        struct unwind_tables *tables = find_generated(module, offset, &function);
        return tables
                   ? unwind_tables_generated_rule(tables, &function, GENERATED_CODE_BASE + offset)
                   : NULL;
    }
    const struct image *image = module_image(module);
    struct unwind_tables *tables = elf_tables(module);
    uint64_t address;
    if (tables && image_address_of(image, offset, &address))
        return unwind_tables_rule(tables, address, why_not);
    // Without an id, a file in memory is more likely a JIT's code than a binary.
    bool generated =
        !module->identity.build_id.size && str_starts(module->identity.path, "/memfd:");
    *why_not = tables               ? STACK_NO_MAPPING
               : image || generated ? STACK_NO_RULES
                                    : STACK_BINARY_MISSING;
    return NULL;
}

const struct unwind_rule *module_derived_rule(struct module *module, uint64_t offset,
                                              bool is_return, enum rule_basis basis) {
    struct generated_function function;
    struct unwind_tables *tables = find_generated(module, offset - is_return, &function);
    if (tables)
        return unwind_tables_derive_generated(tables, &function, GENERATED_CODE_BASE + offset,
                                              is_return, basis);
    uint64_t address;
    tables = elf_tables(module);
    return tables && image_address_of(module_image(module), offset - is_return, &address)
               ? unwind_tables_derive(tables, address + is_return, is_return, basis)
               : NULL;
}

// A JIT patches its code and its return addresses, so even a jitdump's bytes prove nothing.
enum return_site module_return_site(struct module *module, uint64_t offset) {
    struct unwind_tables *tables = elf_tables(module);
    if (!tables)
        return is_elf(module) || module_is_jit(module) ? SITE_UNREADABLE : SITE_NO_CODE;
    uint64_t address;
    return image_address_of(module_image(module), offset - 1, &address)
               ? unwind_tables_site(tables, address + 1)
               : SITE_NO_CODE;
}

bool module_starts_thread(struct module *module, uint64_t offset) {
    static const char *const names[] = {"main", "start_thread", "__libc_start_call_main"};
    uint64_t address;
    const struct symbol *symbol =
        elf_tables(module) && image_address_of(module_image(module), offset, &address)
            ? symbol_at(module, address)
            : NULL;
    for (size_t i = 0; symbol && i < COUNT_OF(names); i++)
        if (str_equal(symbol->name, names[i]))
            return true;
    return false;
}

bool module_unwind_entry(struct module *module, uint64_t address, uint64_t *start, uint64_t *end) {
    struct unwind_tables *tables = elf_tables(module);
    return tables && unwind_tables_range(tables, address, start, end);
}

bool module_code_reaches(struct module *module, uint64_t start, uint64_t address) {
    struct unwind_tables *tables = elf_tables(module);
    return !tables || unwind_tables_reaches(tables, start, address);
}
