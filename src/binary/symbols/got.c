#include "binary/symbols/got.h"

#include "base/text.h"
#include "binary/state.h"
#include "binary/symbols/symbols.h"

static int by_address(const void *address, const void *entry) {
    return compare_u64(*(const uint64_t *)address, ((const struct got_entry *)entry)->address);
}

// A pointer anywhere else is a variable, and its relocation gives only its first value.
static const struct image_section *got_holding(const struct image *image, uint64_t address) {
    VEC_EACH (section, &image->sections)
        if (str_starts(section->name, ".got") && address - section->address < section->size)
            return section;
    return NULL;
}

// Where no relocation has the target, the entry itself has: a fixed executable, or packed (RELR).
static void read_stored_target(const struct image *image, struct got_entry *entry) {
    const struct image_section *got = got_holding(image, entry->address);
    if (!got)
        return;
    struct cursor stored = image_cursor(image, got->stored);
    cursor_skip(&stored, entry->address - got->address);
    uint64_t target = cursor_u64(&stored);
    if (!target || !image_offset_of(image, target, &entry->offset))
        entry->offset = 0;
}

static void apply_relocations(struct module *module, const struct image *image,
                              const struct image_section *relocations, struct got_entry *entries,
                              size_t count) {
    for (struct cursor all = image_cursor(image, relocations->stored); cursor_left(&all);) {
        uint64_t address = cursor_u64(&all), symbol = ELF64_R_SYM(cursor_u64(&all));
        uint64_t addend = cursor_u64(&all);
        struct got_entry *entry = bsearch(&address, entries, count, sizeof *entries, by_address);
        if (!entry || !got_holding(image, address))
            continue;
        const char *name = symbol ? elf_symbol_name(image, relocations->link, symbol) : NULL;
        entry->name = name ? module_shown_name(module, name, false) : NULL;
        if (symbol || !image_offset_of(image, addend, &entry->offset))
            entry->offset = 0;
    }
}

void module_resolve_got(struct module *module, struct got_entry *entries, size_t count) {
    const struct image *image = module->identity.kind == MODULE_FILE ? module_image(module) : NULL;
    if (!count || !image || !image->is_64_bit)
        return;
    for (size_t i = 0; i < count; i++)
        read_stored_target(image, &entries[i]);
    VEC_EACH (section, &image->sections)
        if (section->type == SHT_RELA && section->flags & SHF_ALLOC)
            apply_relocations(module, image, section, entries, count);
}
