#include "view/page/verdicts.h"

#include <stdio.h>

#define SMALLEST_JUDGED_PERCENT 0.01

struct judged_stack {
    const struct entry *entry;
    int side;
    uint32_t order;   // in which the diff must be given the entries
    uint32_t leaf;    // the node of its innermost frame
    uint32_t symbol;  // and that of the symbol which holds it
    uint32_t start;   // in the inverted graph: one of those two
    uint32_t reached; // and the node that the walk from there has come to
    uint32_t sort_key;
};

struct judge {
    const struct diff *diff;
    const struct page_node *nodes;
    struct json *json;
    VEC(struct judged_stack) stacks;
};

PRINTF_LIKE(3, 4)
static void put_verdict(const struct judge *judge, const struct diff_row *row, const char *format,
                        ...) {
    char key[64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(key, sizeof key, format, arguments);
    va_end(arguments);
    json_array(judge->json, key);
    json_double(judge->json, NULL, row->change.size, 4);
    json_double(judge->json, NULL, row->change.error, 4);
    json_string(judge->json, NULL, diff_verdict_name(row->verdict));
    json_end_array(judge->json);
}

static bool matters(const struct diff_row *row) {
    return row->sides[SIDE_OLD].percent >= SMALLEST_JUDGED_PERCENT ||
           row->sides[SIDE_NEW].percent >= SMALLEST_JUDGED_PERCENT;
}

// A set of stacks that is known by one or two functions.
struct function_set {
    struct function_set_key {
        enum {
            SET_SELF_BY_SYMBOL,
            SET_SELF_BY_FRAME,
            SET_TOTAL,
            SET_CALL
        } kind;
        uint32_t function, callee;
    } key;
    struct diff_row row;
};

static void add_to_set(const struct judge *judge, struct map *sets, struct function_set_key key,
                       const struct judged_stack *stack) {
    struct function_set *set = map_upsert(sets, &key, NULL);
    diff_row_add(judge->diff, &set->row, stack->side, stack->entry);
}

static void judge_functions(const struct judge *judge) {
    const struct page_node *nodes = judge->nodes;
    CLEANUP(map_deinit) struct map sets = MAP_OF(struct function_set, key);
    VEC_EACH (stack, &judge->stacks) {
        add_to_set(judge, &sets,
                   (struct function_set_key){SET_SELF_BY_SYMBOL, nodes[stack->symbol].function, 0},
                   stack);
        add_to_set(judge, &sets,
                   (struct function_set_key){SET_SELF_BY_FRAME, nodes[stack->leaf].function, 0},
                   stack);
        for (uint32_t node = stack->leaf; node != TREE_ROOT; node = nodes[node].parent) {
            uint32_t function = nodes[node].function, parent = nodes[node].parent;
            add_to_set(judge, &sets, (struct function_set_key){SET_TOTAL, function, 0}, stack);
            if (parent != TREE_ROOT)
                add_to_set(judge, &sets,
                           (struct function_set_key){SET_CALL, nodes[parent].function, function},
                           stack);
        }
    }
    MAP_EACH (struct function_set, set, &sets) {
        diff_row_judge(judge->diff, &set->row);
        if (set->key.kind == SET_TOTAL)
            put_verdict(judge, &set->row, "total %u", set->key.function);
        else if (set->key.kind != SET_CALL)
            put_verdict(judge, &set->row, "self %d %u", set->key.kind == SET_SELF_BY_FRAME,
                        set->key.function);
        else if (matters(&set->row))
            put_verdict(judge, &set->row, "call %u %u", set->key.function, set->key.callee);
    }
}

static int compare_stacks(const void *left, const void *right) {
    const struct judged_stack *a = left, *b = right;
    return a->sort_key != b->sort_key ? compare_u64(a->sort_key, b->sort_key)
                                      : compare_u64(a->order, b->order);
}

// The stacks through one frame: a run of the judge's, in their order.
struct frame_stacks {
    struct judged_stack *first, *end;
    uint32_t depth;
    bool as_parent; // they are all of its parent's
};

typedef VEC(struct frame_stacks) frame_stacks_vec;

// Pushes a frame for each sort key, but for UINT32_MAX, which marks the stacks that end here.
static void push_children(frame_stacks_vec *pending, struct frame_stacks parent) {
    size_t count = (size_t)(parent.end - parent.first);
    bool alike = true;
    for (size_t i = 1; alike && i < count; i++)
        alike = parent.first[i].sort_key == parent.first->sort_key;
    if (!alike)
        qsort(parent.first, count, sizeof *parent.first, compare_stacks);
    for (struct judged_stack *first = parent.first, *end = first;
         first < parent.end && first->sort_key != UINT32_MAX; first = end) {
        while (end < parent.end && end->sort_key == first->sort_key)
            end++;
        vec_push(pending,
                 (struct frame_stacks){first, end, parent.depth + 1, alike && parent.depth});
    }
}

static struct diff_row judge_frame(const struct judge *judge, struct frame_stacks frame) {
    struct diff_row row = {0};
    for (const struct judged_stack *stack = frame.first; stack < frame.end; stack++)
        diff_row_add(judge->diff, &row, stack->side, stack->entry);
    diff_row_judge(judge->diff, &row);
    return row;
}

enum graph {
    INVERTED_BY_SYMBOL,
    INVERTED_BY_FRAME,
    TOP_DOWN
};

// Moves a stack on from a frame of this depth to the next, and says which child of it that is.
static uint32_t step_stack(const struct page_node *nodes, enum graph graph, uint32_t depth,
                           struct judged_stack *stack) {
    if (graph != TOP_DOWN) {
        stack->reached = depth ? nodes[stack->reached].parent : stack->start;
        return stack->reached == TREE_ROOT ? UINT32_MAX : nodes[stack->reached].function;
    }
    if (nodes[stack->leaf].depth == depth)
        return UINT32_MAX;
    for (stack->reached = stack->leaf; nodes[stack->reached].depth > depth + 1;)
        stack->reached = nodes[stack->reached].parent;
    return stack->reached;
}

static void put_frame(const struct judge *judge, enum graph graph, struct frame_stacks frame,
                      const struct diff_row *row) {
    uint32_t lowest = UINT32_MAX;
    for (const struct judged_stack *stack = frame.first; stack < frame.end; stack++)
        lowest = stack->start < lowest ? stack->start : lowest;
    if (graph == TOP_DOWN)
        put_verdict(judge, row, "frame %u", frame.first->reached);
    else
        put_verdict(judge, row, "inverted %d %u %u", graph == INVERTED_BY_FRAME, lowest,
                    frame.depth);
}

static void judge_graph(struct judge *judge, enum graph graph) {
    VEC_EACH (stack, &judge->stacks) {
        stack->start = graph == INVERTED_BY_SYMBOL ? stack->symbol : stack->leaf;
        stack->sort_key = 0;
    }
    vec_sort(&judge->stacks, compare_stacks);
    AUTO_VEC frame_stacks_vec pending = {0};
    vec_push(&pending, (struct frame_stacks){judge->stacks.items,
                                             judge->stacks.items + judge->stacks.count, 0, true});
    while (pending.count) {
        struct frame_stacks frame = pending.items[--pending.count];
        if (!frame.as_parent) {
            struct diff_row row = judge_frame(judge, frame);
            if (!matters(&row))
                continue;
            put_frame(judge, graph, frame, &row);
        }
        for (struct judged_stack *stack = frame.first; stack < frame.end; stack++)
            stack->sort_key = step_stack(judge->nodes, graph, frame.depth, stack);
        push_children(&pending, frame);
    }
}

static void gather_stacks(struct judge *judge, const struct page_row *row) {
    for (int side = 0; side < SIDES; side++) {
        const struct diff_side *chosen = &judge->diff->options.sides[side];
        VEC_EACH (entry, &chosen->profile->entries) {
            if (entry->key.event != chosen->event)
                continue;
            struct judged_stack stack = {entry, side, (uint32_t)judge->stacks.count,
                                         .leaf = row->node, .symbol = row->node};
            for (uint32_t climb = row++->inlined; climb; climb--)
                stack.symbol = judge->nodes[stack.symbol].parent;
            vec_push(&judge->stacks, stack);
        }
    }
}

void page_put_verdicts(const struct page_model *model, const struct diff *diff, struct json *json) {
    struct judge judge = {.diff = diff, .nodes = model->nodes.items, .json = json};
    gather_stacks(&judge, model->rows.items);
    json_object(json, "verdicts");
    put_verdict(&judge, &diff->total, "all");
    judge_functions(&judge);
    for (enum graph graph = INVERTED_BY_SYMBOL; judge.stacks.count && graph <= TOP_DOWN; graph++)
        judge_graph(&judge, graph);
    json_end_object(json);
    vec_free(&judge.stacks);
}
