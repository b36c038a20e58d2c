// Reads the symbol sections of an ELF file.
#include "base/text.h"
#include "binary/symbols/symbols.h"

struct entry {
    const char *name; // may be NULL or empty
    uint64_t value, size;
    uint16_t section;
    uint8_t info;
};

struct entries {
    const struct image *image;
    struct cursor cursor;
    struct bytes names; // they end in a NUL
};

static struct entries entries_of(const struct image *image, const struct image_section *section) {
    bool readable = (section->type == SHT_SYMTAB || section->type == SHT_DYNSYM) &&
                    section->link < image->sections.count;
    if (!readable)
        return (struct entries){image, cursor_over(NULL, 0), {0}};
    struct bytes names = image->sections.items[section->link].stored;
    const uint8_t *last = names.size ? memrchr(names.data, 0, names.size) : NULL;
    names.size = last ? (size_t)(last - names.data) + 1 : 0;
    return (struct entries){image, image_cursor(image, section->stored), names};
}

// Few names are ever wanted, and they lie in another order than their symbols. So none is read
// here.
static const char *name_at(const struct entries *entries, uint32_t offset) {
    return offset && offset < entries->names.size ? (const char *)entries->names.data + offset
                                                  : NULL;
}

static inline bool next_entry(struct entries *entries, struct entry *entry) {
    struct cursor *cursor = &entries->cursor;
    entry->name = name_at(entries, cursor_u32(cursor));
    bool is_64_bit = entries->image->is_64_bit;
    entry->value = is_64_bit ? 0 : cursor_u32(cursor);
    entry->size = is_64_bit ? 0 : cursor_u32(cursor);
    entry->info = cursor_u8(cursor);
    cursor_skip(cursor, 1);
    entry->section = cursor_u16(cursor);
    if (is_64_bit) {
        entry->value = cursor_u64(cursor);
        entry->size = cursor_u64(cursor);
    }
    return !cursor->failed;
}

static bool is_wanted(const struct image *image, const struct entry *entry,
                      const struct image_section *home) {
    if (!(home->flags & SHF_ALLOC) || entry->value - home->address >= home->size ||
        (image->type == ET_REL && !str_equal(home->name, ".text")))
        return false;
    switch (ELF64_ST_TYPE(entry->info)) {
    case STT_FUNC:
    case STT_GNU_IFUNC:
    case STT_OBJECT:
        return true;
    case STT_NOTYPE: // assembly; but not Arm's markers of code and data, nor a compiler's labels
        return home->flags & SHF_EXECINSTR && entry->name[0] != '$' && entry->name[0] != '.';
    default:
        return false;
    }
}

static uint8_t rank_of(const struct entry *entry) {
    unsigned binding = ELF64_ST_BIND(entry->info);
    return (uint8_t)((entry->size ? RANK_SIZED : 0) |
                     (ELF64_ST_TYPE(entry->info) != STT_NOTYPE ? RANK_TYPED : 0) |
                     (binding != STB_WEAK ? RANK_NOT_WEAK : 0) |
                     (binding == STB_GLOBAL ? RANK_GLOBAL : 0));
}

static void add_entry(struct symbol_table *table, const struct image *image,
                      const struct entry *entry) {
    if (!entry->name || entry->section >= min_u64(image->sections.count, SHN_LORESERVE))
        return;
    const struct image_section *home = &image->sections.items[entry->section];
    if (!is_wanted(image, entry, home))
        return;
    bool marks_thumb = image->machine == EM_ARM && ELF64_ST_TYPE(entry->info) == STT_FUNC;
    vec_push(&table->symbols, (struct symbol){
                                  .name = entry->name,
                                  .start = entry->value & ~(uint64_t)marks_thumb,
                                  .size = entry->size ?: home->address + home->size - entry->value,
                                  .size_is_guessed = !entry->size,
                                  .rank = rank_of(entry),
                              });
}

static void add_section(struct symbol_table *table, const struct image *image,
                        const struct image_section *section) {
    if (!section)
        return;
    struct entries entries = entries_of(image, section);
    vec_reserve(&table->symbols, table->symbols.count + section->stored.size / sizeof(Elf64_Sym));
    for (struct entry entry; next_entry(&entries, &entry);)
        add_entry(table, image, &entry);
}

void symbol_table_add_elf(struct symbol_table *table, const struct image *image) {
    const struct image_section *all = image_section(image, ".symtab");
    const struct image_section *exported = image_section(image, ".dynsym");
    add_section(table, image, all);
    // .symtab repeats .dynsym, unless most of it has been stripped.
    if (!all || (exported && exported->size >= all->size))
        add_section(table, image, exported);
}

uint64_t elf_symbol_address(const struct image *image, const char *name) {
    VEC_EACH (section, &image->sections) {
        struct entries entries = entries_of(image, section);
        for (struct entry entry; next_entry(&entries, &entry);)
            if (entry.name && str_equal(entry.name, name))
                return entry.value;
    }
    return 0;
}

const char *elf_symbol_name(const struct image *image, uint32_t section, uint64_t index) {
    if (section >= image->sections.count)
        return NULL;
    struct entries entries = entries_of(image, &image->sections.items[section]);
    cursor_array(&entries.cursor, index, image->is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
    struct entry entry;
    return next_entry(&entries, &entry) && entry.name && *entry.name ? entry.name : NULL;
}
