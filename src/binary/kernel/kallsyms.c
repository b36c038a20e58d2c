#include "binary/kernel/kallsyms.h"

#include "base/containers/string_pool.h"
#include "base/text.h"
#include "binary/text_lines.h"

enum {
    PAGE = 4096,
    LARGEST_SYMBOL = 16 << 20
};

static struct kallsyms_group *group_named(struct kallsyms *kallsyms, struct string_pool *names,
                                          const char *name) {
    if (kallsyms->groups.count && str_equal(vec_last(&kallsyms->groups)->name, name))
        return vec_last(&kallsyms->groups);
    uint32_t number = string_pool_number(names, name);
    if (number >= kallsyms->groups.count)
        vec_push(&kallsyms->groups,
                 (struct kallsyms_group){.name = name, .text_start = UINT64_MAX});
    return &kallsyms->groups.items[number];
}

// ADDRESS TYPE NAME [MODULE]
static void parse_line(struct kallsyms *kallsyms, struct string_pool *group_names, char *line) {
    uint64_t address;
    if (!next_hex(&line, &address) || !address || !line[0] || !strchr("tTwWdDbBrR", line[0]))
        return;
    bool is_text = (line[0] | 0x20) == 't' || (line[0] | 0x20) == 'w';
    char *name = skip_blanks(line + 1), *name_end = name + strcspn(name, " \t");
    if (name == line + 1 || name[0] == '$')
        return;
    const char *group_name = *name_end ? skip_blanks(name_end) : "";
    *name_end = '\0';

    struct kallsyms_group *group = group_named(kallsyms, group_names, group_name);
    if (is_text)
        group->text_start = min_u64(group->text_start, address);
    vec_push(&group->table.symbols, (struct symbol){.name = name, .start = address});
}

// Each symbol reaches to the next. Of aliases, that leaves the last, which is the one perf shows.
static void index_group(struct symbol_table *table) {
    vec_resize(&table->index, table->symbols.count);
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
    CLEANUP(string_pool_deinit) struct string_pool group_names = {0};
    for (char *line; (line = next_line(&at, end));)
        parse_line(kallsyms, &group_names, line);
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
