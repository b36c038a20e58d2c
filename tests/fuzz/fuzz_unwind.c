// Unwind rules and stacks. An input is a byte of flags, the address and size of each section, the
// sections, the registers, and then the stack.
#include <elf.h>

#include "unwind/tables.h"

enum {
    FLAG_AARCH64 = 1 << 0,
    FLAG_WHOLE_STACK = 1 << 1,
    FLAG_I386 = 1 << 2,
    RULES_PER_RUN = 64
};

enum part {
    CODE,
    STUBS,
    EH_FRAME,
    EH_FRAME_HEADER,
    DEBUG_FRAME,
    GO_TABLE,
    PART_COUNT
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct section load_debug_frame(void *parts) {
    return ((struct section *)parts)[DEBUG_FRAME];
}

static const struct unwind_rule *find(void *tables, uint64_t address, enum stack_end *why_not) {
    return unwind_tables_rule(tables, address, why_not);
}

static const struct unwind_rule *derive(void *tables, uint64_t address, bool is_return,
                                        enum rule_basis basis) {
    return unwind_tables_derive(tables, address, is_return, basis);
}

static enum return_site site(void *tables, uint64_t address) {
    return unwind_tables_site(tables, address);
}

static void search_the_code(struct unwind_tables *tables, struct section code) {
    for (uint64_t at = 0; at < code.size; at += code.size / RULES_PER_RUN + 1) {
        uint64_t address = code.address + at, start, end;
        enum stack_end why_not;
        unwind_tables_rule(tables, address, &why_not);
        unwind_tables_derive(tables, address, at & 1, (enum rule_basis)(at % 3));
        if (unwind_tables_range(tables, address, &start, &end) &&
            (address < start || address >= end))
            abort();
    }
}

static void walk(struct unwind_tables *tables, uint16_t machine, bool whole, struct cursor rest) {
    struct stack_copy copy = {
        .machine = machine, .register_mask = unwind_register_mask(machine), .whole_stack = whole};
    copy.registers = cursor_array(&rest, (uint64_t)__builtin_popcountll(copy.register_mask), 8);
    if (!copy.registers)
        return;
    copy.bytes = copy.chain = rest.at;
    copy.size = cursor_left(&rest);
    copy.chain_length = copy.size / sizeof(uint64_t);
    AUTO_VEC unwound_frame_vec frames = {0};
    enum stack_end end =
        unwind_stack(&copy, (struct rule_source){find, derive, site, tables}, &frames);
    if (end >= STACK_END_COUNT || !frames.count ||
        frames.count > UNWIND_MOST_FRAMES + copy.chain_length)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct cursor input = cursor_over(data, size);
    uint8_t flags = cursor_u8(&input);
    struct section parts[PART_COUNT];
    for (size_t i = 0; i < PART_COUNT; i++) {
        parts[i].address = cursor_u64(&input);
        parts[i].size = cursor_u16(&input);
    }
    // Each in a block of its own, so that a read past one is seen.
    for (size_t i = 0; i < PART_COUNT; i++) {
        parts[i].size = min_u64(parts[i].size, cursor_left(&input));
        parts[i].bytes = mem_copy(cursor_bytes(&input, parts[i].size), parts[i].size);
    }
    struct unwind_sections sections = {
        .machine = flags & FLAG_AARCH64 ? EM_AARCH64
                   : flags & FLAG_I386  ? EM_386
                                        : EM_X86_64,
        .code = {parts[CODE], parts[STUBS]},
        .stubs = {parts[STUBS]},
        .eh_frame = parts[EH_FRAME],
        .eh_frame_header = parts[EH_FRAME_HEADER],
        .go_table = parts[GO_TABLE],
        .go_text = parts[CODE].address,
        .entry = parts[CODE].address,
        .load_debug_frame = load_debug_frame,
        .context = parts,
    };
    struct unwind_tables *tables = unwind_tables_create(&sections);
    search_the_code(tables, parts[CODE]);
    walk(tables, sections.machine, flags & FLAG_WHOLE_STACK, input);
    unwind_tables_destroy(tables);
    for (size_t i = 0; i < PART_COUNT; i++)
        free((void *)parts[i].bytes);
    return 0;
}
