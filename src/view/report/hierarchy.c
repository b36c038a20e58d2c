#include "view/report/hierarchy.h"

enum {
    INDENT = 3
};

// The rows by the first few keys.
struct level {
    struct rows *own; // NULL at the last level
    const struct rows *rows;
    struct columns columns;
    row_list *below; // for each row, those of the next level, heaviest first
};

struct hierarchy {
    const struct table_options *options;
    struct level levels[SORT_KEY_COUNT];
    size_t depth, printed;
    struct output scratch;
};

static void link_to_parents(struct level *above, const row_list *shown) {
    above->below = NEW_ARRAY(row_list, above->rows->rows.count);
    VEC_EACH (row, shown) {
        row_list *siblings = &above->below[rows_find(above->own, *row) - above->rows->rows.items];
        vec_push(siblings, *row);
    }
}

static void print_level(struct hierarchy *hierarchy, size_t depth, const row_list *rows,
                        struct output *out) {
    const struct table_options *options = hierarchy->options;
    const struct level *level = &hierarchy->levels[depth];
    VEC_EACH (row, rows) {
        if (out->errnum || (options->most_rows && hierarchy->printed++ >= options->most_rows))
            return;
        output_repeat(out, ' ', depth * INDENT);
        columns_print_row(&level->columns, *row, &hierarchy->scratch, out);
        if (level->below)
            print_level(hierarchy, depth + 1, &level->below[*row - level->rows->rows.items], out);
        else if (report_graph_shows(level->rows, *row, &options->graph))
            report_graph_print(level->rows, *row, &options->graph, out);
    }
}

void report_hierarchy_print(const struct rows *rows, const struct table_options *options,
                            struct output *out) {
    const struct sort_keys *keys = &rows->options.keys;
    struct hierarchy hierarchy = {.options = options, .depth = keys->count};
    AUTO_VEC row_list top = {0};
    AUTO_OUTPUT struct output title = {0};
    for (size_t depth = 0; depth < hierarchy.depth; depth++) {
        struct level *level = &hierarchy.levels[depth];
        struct rows_options wanted = rows->options;
        wanted.keys.count = depth + 1;
        level->own = depth + 1 < hierarchy.depth ? rows_create(rows->profile, &wanted) : NULL;
        level->rows = level->own ? level->own : rows;
        AUTO_VEC row_list deeper = {0};
        row_list *shown = depth ? &deeper : &top;
        VEC_EACH (row, &level->rows->rows)
            if (row_is_heavy_enough(level->rows, row, options->percent_limit))
                vec_push(shown, row);
        level->columns = columns_choose(level->rows, NULL, options, depth, shown);
        if (depth)
            link_to_parents(level - 1, shown);
        output_printf(&title, "%s%s", depth ? " / " : "", sort_keys_title(keys, keys->keys[depth]));
    }
    hierarchy.levels[0].columns.last_title = output_string(&title);
    if (!options->quiet)
        columns_print_titles(&hierarchy.levels[0].columns, out);
    print_level(&hierarchy, 0, &top, out);

    for (struct level *level = hierarchy.levels; level < hierarchy.levels + hierarchy.depth;
         level++) {
        for (size_t i = 0; level->below && i < level->rows->rows.count; i++)
            vec_free(&level->below[i]);
        free(level->below);
        columns_deinit(&level->columns);
        rows_destroy(level->own);
    }
    output_deinit(&hierarchy.scratch);
}
