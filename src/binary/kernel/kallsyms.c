#include "binary/kernel/kallsyms.h"

#include <endian.h>

#include "base/containers/string_pool.h"
#include "base/text.h"
#include "binary/text_lines.h"

enum {
    PAGE = 4096,
    SHORT_LINE = 40, // a little below the mean
    LARGEST_SYMBOL = 16 << 20
};

#define ONES UINT64_C(0x0101010101010101)

struct parser {
    struct kallsyms *kallsyms;
    struct string_pool group_names;
    size_t likely_symbols; // of the kernel itself
};

static inline struct kallsyms_group *group_named(struct parser *parser, const char *name) {
    struct kallsyms *kallsyms = parser->kallsyms;
    if (kallsyms->groups.count && *vec_last(&kallsyms->groups)->name == *name &&
        (!*name || str_equal(vec_last(&kallsyms->groups)->name, name)))
        return vec_last(&kallsyms->groups);
    uint32_t number = string_pool_number(&parser->group_names, name);
    if (number >= kallsyms->groups.count) {
        vec_push(&kallsyms->groups,
                 (struct kallsyms_group){.name = name, .text_start = UINT64_MAX});
        vec_reserve(&vec_last(&kallsyms->groups)->table.symbols,
                    *name ? 0 : parser->likely_symbols);
    }
    return &kallsyms->groups.items[number];
}

static inline void add_symbol(struct parser *parser, uint64_t address, char type, const char *name,
                              const char *group_name) {
    type |= 0x20;
    bool is_text = type == 't' || type == 'w';
    if (!address || name[0] == '$' || !(is_text || type == 'd' || type == 'b' || type == 'r'))
        return;
    struct kallsyms_group *group = group_named(parser, group_name);
    if (is_text)
        group->text_start = min_u64(group->text_start, address);
    vec_push(&group->table.symbols, (struct symbol){.name = name, .start = address});
}

// ADDRESS TYPE NAME [MODULE]
static void parse_line(struct parser *parser, char *line) {
    uint64_t address;
    if (!next_hex(&line, &address) || !line[0])
        return;
    char *name = skip_blanks(line + 1), *name_end = name + strcspn(name, " \t");
    if (name == line + 1)
        return;
    const char *group_name = *name_end ? skip_blanks(name_end) : "";
    *name_end = '\0';
    add_symbol(parser, address, line[0], name, group_name);
}

// Eight digits at once. False unless all are 0 to 9 or a to f.
static inline bool eight_hex_digits(const char *text, uint64_t *value) {
    uint64_t word = be64toh(load_u64(text));
    uint64_t digits = ((word & 0x0f * ONES) + 9 * (word >> 6 & ONES)) & 0x0f * ONES;
    uint64_t is_letter = (digits + 6 * ONES) >> 4 & ONES;
    bool spells_it = digits + '0' * ONES + is_letter * ('a' - '9' - 1) == word;
    digits = (digits | digits >> 4) & UINT64_C(0x00ff00ff00ff00ff);
    digits = (digits | digits >> 8) & UINT64_C(0x0000ffff0000ffff);
    *value = (uint32_t)(digits | digits >> 16);
    return spells_it;
}

// Nearly every report waits for over 100,000 lines of the kernel's own, all of one tidy form. This
// takes such a line, or leaves `at` alone.
static inline bool parse_tidy_line(struct parser *parser, char **at, const char *end) {
    char *line = *at, *name = line + strlen("0123456789abcdef T ");
    uint64_t high, low, blanks = 0;
    if (end - line < 20 || line[16] != ' ' || line[18] != ' ' || line[17] <= ' ' ||
        !eight_hex_digits(line, &high) || !eight_hex_digits(line + 8, &low))
        return false;
    char *stop = name;
    for (; !blanks && end - stop >= 8; stop += blanks ? __builtin_ctzll(blanks) / 8 : 8) {
        uint64_t word = le64toh(load_u64(stop));
        blanks = (word - (' ' + 1) * ONES) & ~word & 0x80 * ONES;
    }
    if (*stop != '\n' || stop == name)
        return false;
    *stop = '\0';
    *at = stop + 1;
    add_symbol(parser, high << 32 | low, line[17], name, "");
    return true;
}

// Each symbol reaches to the next. Of aliases, that leaves the last, which is the one perf shows.
static void index_group(struct symbol_table *table) {
    vec_reserve(&table->index, table->symbols.count);
    table->index.count = table->symbols.count;
    for (uint32_t i = 0; i < table->symbols.count; i++)
        table->index.items[i] = (struct range){.start = table->symbols.items[i].start, .item = i};
    ranges_sort(&table->index);
    VEC_EACH (range, &table->index) {
        uint64_t size =
            range == vec_last(&table->index) ? UINT64_MAX : range[1].start - range->start;
        if (size > LARGEST_SYMBOL) // the last of its region
            size = 2 * PAGE - range->start % PAGE;
        range->end = range->start + size;
        table->symbols.items[range->item].size = size;
    }
}

void kallsyms_parse(struct kallsyms *kallsyms, struct output *text) {
    size_t size = text->size;
    char *at = kallsyms->text = output_take(text), *end = at + size;
    struct parser parser = {kallsyms, .likely_symbols = size / SHORT_LINE};
    while (at < end)
        if (!parse_tidy_line(&parser, &at, end))
            parse_line(&parser, next_line(&at, end));
    string_pool_deinit(&parser.group_names);
    VEC_EACH (group, &kallsyms->groups)
        index_group(&group->table);
}

void kallsyms_deinit(struct kallsyms *kallsyms) {
    VEC_EACH (group, &kallsyms->groups)
        symbol_table_deinit(&group->table);
    vec_free(&kallsyms->groups);
    free(TAKE(kallsyms->text));
}

const struct kallsyms_group *kallsyms_group(const struct kallsyms *kallsyms, const char *name) {
    VEC_EACH (group, &kallsyms->groups)
        if (str_equal(group->name, name))
            return group;
    return NULL;
}

uint64_t kallsyms_address(const struct kallsyms_group *group, const char *name) {
    VEC_EACH (symbol, &group->table.symbols)
        if (str_equal(symbol->name, name))
            return symbol->start;
    return 0;
}
