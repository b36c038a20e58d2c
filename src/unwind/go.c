#include "unwind/go.h"

#include "base/text.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

enum {
    INDEX_ENTRY_SIZE = 8, // the function's start, and where it is described
    NAME_OFFSET = 4,
    FRAME_SIZES_OFFSET = 16,
    FLAG_TOP_FRAME = 1 << 0,
    FLAG_WRITES_SP = 1 << 1
};

static struct section rest_of(struct section whole, uint64_t offset) {
    return offset < whole.size ? (struct section){whole.bytes + offset, whole.size - offset, 0}
                               : (struct section){0};
}

void go_table_init(struct go_table *table, struct section pclntab, uint64_t text) {
    struct cursor header = section_cursor(&pclntab, pclntab.address);
    uint32_t magic = cursor_u32(&header);
    cursor_skip(&header, 2);
    *table = (struct go_table){.code_unit = cursor_u8(&header),
                               .flags_offset = magic == MAGIC_1_18 ? 37 : 41};
    uint8_t pointer_size = cursor_u8(&header);
    uint64_t count = cursor_u64(&header);
    cursor_skip(&header, 8); // the number of files
    uint64_t stated_text = cursor_u64(&header);
    table->names = rest_of(pclntab, cursor_u64(&header));
    cursor_array(&header, 2, 8); // where units and files are
    table->values = rest_of(pclntab, cursor_u64(&header));
    table->functions = rest_of(pclntab, cursor_u64(&header));
    table->text = stated_text ? stated_text : text;
    if (!header.failed && (magic == MAGIC_1_18 || magic == MAGIC_1_20) && pointer_size == 8 &&
        table->text && count < table->functions.size / INDEX_ENTRY_SIZE)
        table->count = count;
}

// One more than `count` gives the end of the last.
static uint64_t start_of(const struct go_table *table, uint64_t position) {
    return table->text + load_u32(table->functions.bytes + position * INDEX_ENTRY_SIZE);
}

bool go_function_at(const struct go_table *table, uint64_t position, struct go_function *function) {
    uint64_t described = load_u32(table->functions.bytes + position * INDEX_ENTRY_SIZE + 4);
    struct cursor sizes = section_cursor(&table->functions, described + FRAME_SIZES_OFFSET);
    struct cursor flags = section_cursor(&table->functions, described + table->flags_offset);
    struct cursor named = section_cursor(&table->functions, described + NAME_OFFSET);
    struct cursor name = section_cursor(&table->names, cursor_u32(&named));
    *function = (struct go_function){.start = start_of(table, position),
                                     .end = start_of(table, position + 1),
                                     .frame_sizes = cursor_u32(&sizes),
                                     .name = cursor_string(&name),
                                     .flags = cursor_u8(&flags)};
    return !flags.failed && function->start < function->end;
}

bool go_find(const struct go_table *table, uint64_t address, struct go_function *function) {
    if (!table->count)
        return false;
    uint64_t position = 0;
    for (uint64_t left = table->count; left > 1; left -= left / 2)
        position += start_of(table, position + left / 2) <= address ? left / 2 : 0;
    return go_function_at(table, position, function) && function->start <= address &&
           address < function->end;
}

// Pairs of a change in the size and the length of code that it holds for. Negative if unknown.
static int32_t frame_size(const struct go_table *table, const struct go_function *function,
                          uint64_t address) {
    struct cursor pairs = section_cursor(&table->values, function->frame_sizes);
    uint32_t size = UINT32_MAX;
    for (uint64_t end = function->start; end <= address;) {
        uint32_t zigzag = (uint32_t)cursor_uleb128(&pairs);
        if (!function->frame_sizes || pairs.failed || (!zigzag && end != function->start))
            return -1;
        size += zigzag & 1 ? ~(zigzag >> 1) : zigzag >> 1;
        end += cursor_uleb128(&pairs) * table->code_unit;
    }
    return (int32_t)size;
}

// These enter the scheduler for good. The goroutine that called them may be running on another
// thread by now, so it is no caller.
static bool leaves_goroutine(const struct go_function *function) {
    return str_equal(function->name, "runtime.mcall") ||
           str_equal(function->name, "runtime.morestack");
}

bool go_rule(const struct go_table *table, const struct go_function *function, uint64_t address,
             const struct architecture *architecture, struct unwind_rule *rule) {
    if (function->flags & (FLAG_TOP_FRAME | FLAG_WRITES_SP)) {
        bool is_root = function->flags & FLAG_TOP_FRAME || leaves_goroutine(function);
        *rule = (struct unwind_rule){.kind = is_root ? RULE_OUTERMOST : RULE_LEAVES_STACK};
        return true;
    }
    int32_t size = frame_size(table, function, address);
    if (size < 0 || size > INT32_MAX / 2)
        return false;
    rule_at_entry(architecture, rule);
    rule->cfa.offset += size;
    rule->has_frame_record = size > 0;
    if (size && has_link_register(architecture)) {
        // The frame record lies below the stack pointer, in the callee's frame.
        rule->return_address = recovery_at_cfa(-size);
        rule->registers[architecture->fp] = recovery_at_cfa(-size - 8);
    } else if (size) {
        rule->registers[architecture->fp] = recovery_at_cfa(-16);
    }
    return true;
}
