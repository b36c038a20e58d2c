#include "view/report/graph.h"

#include "base/text.h"

#define MARGIN "            "
#define FLAT_MARGIN "                "
#define OPEN_BRANCH "|          "
#define LAST_BRANCH "           "

static int index_of(const char *word, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (str_starts(words[i], word))
            return (int)i;
    return -1;
}

static struct error *parse_word(struct graph_options *options, const char *word, size_t *numbers) {
    static const char *const styles[] = {"none", "graph", "fractal", "flat", "folded"};
    static const char *const directions[] = {
        [TOWARD_CALLEES] = "caller", [TOWARD_CALLERS] = "callee"};
    static const char *const values[] = {"percent", "period", "count"};
    char *end;
    double number = strtod(word, &end);
    int index;
    if (!*end && number >= 0 && number < 1e18) {
        if ((*numbers)++)
            options->most_entries = (uint64_t)number;
        else
            options->threshold = number;
    } else if (str_starts(word, "limit=")) {
        if (!parse_u64(word + strlen("limit="), &options->most_entries))
            return error_new("-g: '%s' needs a whole number", word);
    } else if ((index = index_of(word, styles, COUNT_OF(styles))) >= 0) {
        options->style = (enum graph_style)index;
    } else if ((index = index_of(word, directions, COUNT_OF(directions))) >= 0) {
        options->direction = (enum tree_direction)index;
        options->direction_given = true;
    } else if ((index = index_of(word, values, COUNT_OF(values))) >= 0) {
        options->value = (enum graph_value)index;
    } else if (str_equal(word, "address") || str_equal(word, "srcline") ||
               str_equal(word, "branch")) {
        return error_new("perf's -g %s is not built into assay; try --sort srcline", word);
    } else if (!str_equal(word, "function")) {
        return error_new("-g: unknown word '%s'; give graph, fractal, flat, folded or none, then a "
                         "threshold, caller or callee",
                         word);
    }
    return NULL;
}

struct error *graph_options_parse(struct graph_options *options, const char *text) {
    AUTO_FREE char *copy = str_copy(text);
    AUTO_VEC string_vec words = str_split(copy, ",");
    size_t numbers = 0;
    VEC_EACH (word, &words)
        TRY(parse_word(options, *word, &numbers));
    return NULL;
}

struct whole_stack {
    struct weights weights;
    size_t start, length; // of its text
};

struct printer {
    const struct graph_options *options;
    const struct weights *total; // of the event
    struct calltree *tree;
    struct output *out;
    struct output prefix; // the lines of a tree's open branches, or a stack's frames so far
    uint64_t entries;
    struct output stack_texts;
    VEC(struct whole_stack) stacks;
};

static bool passes(const struct graph_options *options, const struct weights *part,
                   const struct weights *whole) {
    return weights_percent(part, whole) >= options->threshold;
}

bool report_graph_shows(const struct rows *rows, const struct row *row,
                        const struct graph_options *options) {
    return options->style != GRAPH_NONE && weights_any(row->children) &&
           (options->style == GRAPH_FRACTAL || passes(options, row->children, rows->total));
}

static void print_name(struct output *out, const struct function *function) {
    output_text(out, function->label);
    if (function->kind == FUNCTION_INLINED)
        output_str(out, " (inlined)");
}

static void print_value(struct printer *printer, const struct weights *part,
                        const struct weights *whole) {
    const struct graph_options *options = printer->options;
    if (options->value == GRAPH_PERCENT)
        output_percent(printer->out, weights_percent(part, whole));
    else
        output_decimal(printer->out, options->value == GRAPH_PERIOD ? part->period : part->samples,
                       0);
    if (options->show_time)
        output_printf(printer->out, " (%.6f s)", (double)part->time_ns / 1e9);
}

static void start_line(struct printer *printer, const char *text) {
    output_bytes(printer->out, printer->prefix.data, printer->prefix.size);
    output_str(printer->out, text);
}

static bool has_room(const struct printer *printer) {
    return !printer->options->most_entries || printer->entries < printer->options->most_entries;
}

static void print_branches(struct printer *printer, const struct call_node *node);

// The node's name ends a line that has begun. Frames follow it for as long as nothing branches off.
static void print_run(struct printer *printer, struct call_node *node, const char *indent) {
    size_t before = printer->prefix.size;
    output_str(&printer->prefix, indent);
    for (;;) {
        print_name(printer->out, node->function);
        output_char(printer->out, '\n');
        calltree_expand(printer->tree, node);
        if (node->child_count != 1 || weights_any(&node->own))
            break;
        node = node->children;
        start_line(printer, "");
    }
    print_branches(printer, node);
    printer->prefix.size = before;
}

static void start_branch(struct printer *printer, const struct weights *part,
                         const struct weights *whole, bool last) {
    start_line(printer, OPEN_BRANCH "\n");
    start_line(printer, last ? " --" : "|--");
    print_value(printer, part, whole);
    output_str(printer->out, "--");
    printer->entries++;
}

static void print_branches(struct printer *printer, const struct call_node *node) {
    bool fractal = printer->options->style == GRAPH_FRACTAL;
    const struct weights *whole = fractal ? &node->total : printer->total;
    uint32_t shown = 0;
    while (shown < node->child_count &&
           passes(printer->options, &node->children[shown].total, whole))
        shown++;
    // A fractal graph's shares add up at every level, so it also shows what is left out.
    struct weights rest = node->own;
    for (uint32_t i = shown; i < node->child_count; i++)
        weights_add(&rest, &node->children[i].total);
    bool has_rest = fractal && shown && weights_any(&rest);

    for (uint32_t i = 0; i < shown && has_room(printer); i++) {
        bool last = i + 1 == shown && !has_rest;
        start_branch(printer, &node->children[i].total, whole, last);
        print_run(printer, &node->children[i], last ? LAST_BRANCH : OPEN_BRANCH);
    }
    if (has_rest && has_room(printer)) {
        start_branch(printer, &rest, whole, true);
        output_str(printer->out, "[...]\n");
    }
}

static void print_tree(struct printer *printer) {
    struct call_node *root = calltree_root(printer->tree);
    output_str(&printer->prefix, MARGIN);
    if (root->child_count == 1) {
        start_line(printer, "|\n");
        start_line(printer, "---");
        printer->entries++;
        print_run(printer, root->children, "   ");
    } else {
        print_branches(printer, root);
    }
    if (printer->entries)
        output_char(printer->out, '\n');
}

static void collect_stacks(struct printer *printer, struct call_node *node) {
    calltree_expand(printer->tree, node);
    if (weights_any(&node->own) && passes(printer->options, &node->own, printer->total)) {
        vec_push(&printer->stacks,
                 (struct whole_stack){node->own, printer->stack_texts.size, printer->prefix.size});
        output_bytes(&printer->stack_texts, printer->prefix.data, printer->prefix.size);
    }
    size_t before = printer->prefix.size;
    for (uint32_t i = 0; i < node->child_count &&
                         passes(printer->options, &node->children[i].total, printer->total);
         i++) {
        output_str(&printer->prefix, printer->options->style == GRAPH_FLAT ? "\n" FLAT_MARGIN
                                     : before                              ? ";"
                                                                           : " ");
        print_name(&printer->prefix, node->children[i].function);
        collect_stacks(printer, &node->children[i]);
        printer->prefix.size = before;
    }
}

static int compare_stacks(const void *left, const void *right) {
    const struct whole_stack *a = left, *b = right;
    return a->weights.scaled != b->weights.scaled
               ? compare_u64(b->weights.scaled, a->weights.scaled)
               : compare_u64(a->start, b->start);
}

static void print_stacks(struct printer *printer) {
    bool flat = printer->options->style == GRAPH_FLAT;
    collect_stacks(printer, calltree_root(printer->tree));
    vec_sort(&printer->stacks, compare_stacks);
    for (; printer->entries < printer->stacks.count && has_room(printer); printer->entries++) {
        const struct whole_stack *stack = &printer->stacks.items[printer->entries];
        output_str(printer->out, flat ? MARGIN : "");
        print_value(printer, &stack->weights, printer->total);
        output_bytes(printer->out, printer->stack_texts.data + stack->start, stack->length);
        output_str(printer->out, flat ? "\n\n" : "\n");
    }
}

void report_graph_print(const struct rows *rows, const struct row *row,
                        const struct graph_options *options, struct output *out) {
    AUTO(calltree) *tree = calltree_under_row(
        rows, row, options->direction, options->style == GRAPH_ABSOLUTE ? options->threshold : 0);
    struct printer printer = {.options = options, .total = rows->total, .tree = tree, .out = out};
    if (options->style == GRAPH_FLAT || options->style == GRAPH_FOLDED)
        print_stacks(&printer);
    else
        print_tree(&printer);
    output_deinit(&printer.prefix);
    output_deinit(&printer.stack_texts);
    vec_free(&printer.stacks);
}
