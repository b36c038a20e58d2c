// Names PLT stubs. Linkers lay them out differently, so each stub is decoded: it jumps through a
// slot, and the relocation that fills the slot has the name.
#include "base/containers/map.h"
#include "base/text.h"
#include "binary/symbols/symbols.h"

struct stub {
    uint64_t slot;
    uint64_t start, size;
};

static bool skip_if(struct cursor *code, const char *bytes) {
    size_t size = strlen(bytes);
    return cursor_left(code) >= size && memcmp(code->at, bytes, size) == 0 &&
           cursor_bytes(code, size);
}

// The decoders move past a stub and return its slot, or else move to where one could start and
// return 0. The cursor's origin is its address.
// Position-independent 32-bit code has the address of the GOT in %ebx.
static uint64_t decode_x86(struct cursor *code, bool is_64_bit, uint64_t got) {
    uint64_t start = cursor_offset(code), slot = 0;
    skip_if(code, is_64_bit ? "\xf3\x0f\x1e\xfa" : "\xf3\x0f\x1e\xfb"); // endbr
    if (skip_if(code, "\x41\xbb"))                                      // mov $INDEX, %r11d
        cursor_skip(code, 4);
    skip_if(code, "\xf2"); // bnd
    bool from_got = !is_64_bit && skip_if(code, "\xff\xa3");
    if (from_got || skip_if(code, "\xff\x25")) {
        uint64_t distance = (uint64_t)(int64_t)cursor_i32(code);
        slot = is_64_bit ? cursor_offset(code) + distance
                         : (uint32_t)((from_got ? got : 0) + distance);
        if (skip_if(code, "\x68")) // push $INDEX, for lazy binding
            cursor_skip(code, 4);
    }
    uint64_t used = cursor_offset(code) - start;
    cursor_skip(code, min_u64(round_up(max_u64(used, 1), 8) - used, cursor_left(code)));
    return slot;
}

static uint64_t decode_aarch64(struct cursor *code) {
    skip_if(code, "\x5f\x24\x03\xd5"); // bti c
    uint64_t page = cursor_offset(code) & ~UINT64_C(0xfff);
    uint32_t adrp = cursor_u32(code);
    if ((adrp & 0x9f00001f) != 0x90000010) // adrp x16, PAGE
        return 0;
    uint32_t load = cursor_u32(code);
    if ((load & 0xffc003ff) != 0xf9400211) // ldr x17, [x16, OFFSET]
        return 0;
    while (cursor_left(code) && cursor_u32(code) != 0xd61f0220) // br x17
        continue;
    int64_t pages = (int32_t)((adrp >> 5 << 2 | (adrp >> 29 & 3)) << 11) >> 11;
    return page + (uint64_t)(pages * 4096) + (uint64_t)(load >> 10 & 0xfff) * 8;
}

static void find_stubs(const struct image *image, const struct image_section *section,
                       struct map *stubs) {
    struct cursor code = image_cursor(image, section->stored);
    code.origin = section->address;
    const struct image_section *got =
        image_section(image, ".got.plt") ?: image_section(image, ".got");
    while (cursor_left(&code)) {
        uint64_t start = cursor_offset(&code);
        uint64_t slot = image->machine == EM_AARCH64
                            ? decode_aarch64(&code)
                            : decode_x86(&code, image->is_64_bit, got ? got->address : 0);
        if (slot)
            *(struct stub *)map_upsert(stubs, &slot, NULL) =
                (struct stub){slot, start, cursor_offset(&code) - start};
    }
}

static void name_stubs(struct symbol_table *table, const struct image *image,
                       const struct image_section *relocations, const struct map *stubs,
                       const struct symbol_table *functions) {
    for (struct cursor all = image_cursor(image, relocations->stored); cursor_left(&all);) {
        uint64_t slot = image_read_word(image, &all), info = image_read_word(image, &all);
        uint64_t index = image->is_64_bit ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
        uint64_t addend = relocations->type == SHT_RELA ? image_read_word(image, &all) : 0;
        const struct stub *stub = map_find(stubs, &slot);
        if (!stub)
            continue;
        const struct symbol *chooser = index ? NULL : symbol_table_find(functions, addend);
        const char *name =
            chooser ? chooser->name : elf_symbol_name(image, relocations->link, index);
        if (name)
            vec_push(&table->symbols,
                     (struct symbol){name, stub->start, stub->size, .is_stub = true});
    }
}

void symbol_table_add_stubs(struct symbol_table *table, const struct image *image,
                            const struct symbol_table *functions) {
    if (!image || (image->is_64_bit ? image->machine != EM_X86_64 && image->machine != EM_AARCH64
                                    : image->machine != EM_386))
        return;
    CLEANUP(map_deinit) struct map stubs = MAP_OF(struct stub, slot);
    VEC_EACH (section, &image->sections)
        if (str_starts(section->name, ".plt") || str_equal(section->name, ".iplt"))
            find_stubs(image, section, &stubs);
    VEC_EACH (section, &image->sections)
        if (stubs.count && (section->type == SHT_RELA || section->type == SHT_REL) &&
            section->flags & SHF_ALLOC)
            name_stubs(table, image, section, &stubs, functions);
}
