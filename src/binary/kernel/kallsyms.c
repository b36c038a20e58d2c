#include "binary/kernel/kallsyms.h"

#include "base/containers/string_pool.h"
#include "base/text.h"
#include "binary/text_lines.h"

enum {
    PAGE = 4096,
    LINE_OPENING = 63, // enough for the address, the type and the start of the name
    LARGEST_SYMBOL = 16 << 20
};

struct parser {
    struct kallsyms *kallsyms;
    struct string_pool group_names;
};

struct listed_symbol {
    uint64_t address; // 0 if the line has none that is wanted
    const char *name, *group_name;
    bool is_text;
};

// ADDRESS TYPE NAME [MODULE]
static struct listed_symbol parse_line(char *line) {
    uint64_t address;
    if (!line || !next_hex(&line, &address) || !line[0])
        return (struct listed_symbol){0};
    char *name = skip_blanks(line + 1), *name_end = name + strcspn(name, " \t");
    char type = (char)(line[0] | 0x20);
    bool is_text = type == 't' || type == 'w';
    if (name == line + 1 || name[0] == '$' ||
        !(is_text || type == 'd' || type == 'b' || type == 'r'))
        return (struct listed_symbol){0};
    const char *group_name = *name_end ? skip_blanks(name_end) : "";
    *name_end = '\0';
    return (struct listed_symbol){address, name, group_name, is_text};
}

uint64_t kallsyms_line_address(struct bytes line) {
    char opening[LINE_OPENING + 1] = "", *at = opening;
    size_t size = min_u64(line.size, LINE_OPENING);
    memcpy(opening, line.data, size);
    return parse_line(next_line(&at, opening + size)).address;
}

static struct kallsyms_group *group_named(struct parser *parser, const char *name) {
    struct kallsyms *kallsyms = parser->kallsyms;
    if (kallsyms->groups.count && str_equal(vec_last(&kallsyms->groups)->name, name))
        return vec_last(&kallsyms->groups);
    uint32_t number = string_pool_number(&parser->group_names, name);
    if (number >= kallsyms->groups.count)
        vec_push(&kallsyms->groups,
                 (struct kallsyms_group){.name = name, .text_start = UINT64_MAX});
    return &kallsyms->groups.items[number];
}

static void add_symbol(struct parser *parser, struct listed_symbol listed) {
    if (!listed.address)
        return;
    struct kallsyms_group *group = group_named(parser, listed.group_name);
    if (listed.is_text)
        group->text_start = min_u64(group->text_start, listed.address);
    vec_push(&group->table.symbols, (struct symbol){.name = listed.name, .start = listed.address});
}

// Each symbol reaches to the next. Of aliases, that leaves the last, which is the one perf shows.
static void index_group(struct symbol_table *table, uint64_t next) {
    symbol_table_list_ranges(table, &table->index);
    ranges_sort(&table->index);
    VEC_EACH (range, &table->index) {
        uint64_t end = range == vec_last(&table->index) ? next : range[1].start;
        uint64_t size = end - range->start;
        if (size > LARGEST_SYMBOL || end == UINT64_MAX) // the last of its region
            size = 2 * PAGE - range->start % PAGE;
        range->end = range->start + size;
        table->symbols.items[range->item].size = size;
    }
}

void kallsyms_parse(struct kallsyms *kallsyms, struct bytes text, uint64_t next) {
    struct output copy = {0};
    output_bytes(&copy, text.data, text.size);
    char *at = kallsyms->text = output_take(&copy), *end = at + text.size;
    struct parser parser = {.kallsyms = kallsyms};
    while (at < end)
        add_symbol(&parser, parse_line(next_line(&at, end)));
    string_pool_deinit(&parser.group_names);
    VEC_EACH (group, &kallsyms->groups)
        index_group(&group->table, next);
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
