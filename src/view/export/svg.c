// A still flame graph. It has no script, since the sites that show it would not run one.
#include <math.h>

#include "analysis/quality.h"
#include "base/clock.h"
#include "base/text.h"
#include "view/export/export.h"
#include "view/export/stack_tree.h"
#include "view/frame_class.h"
#include "view/short_name.h"

enum {
    IMAGE_WIDTH = 1200,
    MARGIN = 12,
    GRAPH_WIDTH = IMAGE_WIDTH - 2 * MARGIN,
    HEADING_HEIGHT = 58,
    ROW_HEIGHT = 17,
    TEXT_INSET = 3,
    FEWEST_CHARACTERS = 3
};

static const double narrowest_box = 0.3, character_width = 6.7;

struct box {
    uint32_t node, depth;
    uint64_t weight, start, next_child_start;
};

struct graph {
    const struct export_request *request;
    struct string_pool names;
    struct stack_tree tree; // a label is a name's number x FRAME_CLASS_COUNT + its class
    VEC(struct box) boxes;  // by node
    struct output *out;
};

static void graph_deinit(struct graph *graph) {
    string_pool_deinit(&graph->names);
    stack_tree_deinit(&graph->tree);
    vec_free(&graph->boxes);
}

static uint32_t label_of(struct graph *graph, const char *name, enum frame_class category) {
    return string_pool_number(&graph->names, name) * FRAME_CLASS_COUNT + category;
}

static uint32_t add_to_child(struct graph *graph, uint32_t parent, uint32_t label,
                             uint64_t weight) {
    uint32_t node = stack_tree_child(&graph->tree, parent, label);
    if (node == graph->boxes.count) {
        uint32_t depth = graph->boxes.items[parent].depth + 1;
        vec_push(&graph->boxes, (struct box){.node = node, .depth = depth});
    }
    graph->boxes.items[node].weight += weight;
    return node;
}

static void grow_tree(struct graph *graph) {
    const struct profile *profile = graph->request->profile;
    AUTO_FREE uint32_t *labels = NEW_ARRAY(uint32_t, names_function_count(profile->names));
    for (uint32_t id = 0; id < names_function_count(profile->names); id++) {
        const struct function *function = profile_function(profile, id);
        labels[id] = label_of(graph, function->label, frame_class_of(function));
    }
    vec_push(&graph->boxes, (struct box){.node = TREE_ROOT});
    VEC_EACH (entry, &profile->entries) {
        uint64_t weight = weight_of(&entry->weights, graph->request->weight);
        if (!weight || !export_includes(graph->request, entry))
            continue;
        graph->boxes.items[TREE_ROOT].weight += weight;
        uint32_t node =
            add_to_child(graph, TREE_ROOT, label_of(graph, entry->key.comm, FRAME_THREAD), weight);
        for (uint32_t i = entry->path->depth; i--;)
            node = add_to_child(graph, node, labels[entry->path->functions[i]], weight);
    }
}

static double to_pixels(const struct graph *graph, uint64_t weight) {
    return GRAPH_WIDTH * (double)weight / (double)max_u64(graph->boxes.items[TREE_ROOT].weight, 1);
}

// This order also has every parent before its children.
static int heaviest_first(const void *left, const void *right) {
    const struct box *a = *(const struct box *const *)left, *b = *(const struct box *const *)right;
    return a->weight != b->weight ? compare_u64(b->weight, a->weight)
                                  : compare_u64(a->node, b->node);
}

typedef VEC(struct box *) box_vec;

static box_vec place_visible_boxes(struct graph *graph) {
    box_vec visible = {0};
    VEC_EACH (box, &graph->boxes)
        if (box->node != TREE_ROOT && to_pixels(graph, box->weight) >= narrowest_box)
            vec_push(&visible, box);
    vec_sort(&visible, heaviest_first);
    VEC_EACH (each, &visible) {
        struct box *box = *each;
        struct box *parent = &graph->boxes.items[stack_tree_node(&graph->tree, box->node).parent];
        box->start = box->next_child_start = parent->next_child_start;
        parent->next_child_start += box->weight;
    }
    return visible;
}

// At most `room` characters, the last of them an ellipsis if there were more.
static void put_text(struct output *out, const char *text, size_t room) {
    enum {
        ELLIPSIS = 0x2026,
        FIRST_NONCHARACTER = 0xfffe
    };
    AUTO_OUTPUT struct output shown = {0};
    output_text(&shown, text);
    for (const char *at = output_string(&shown); *at && room; room--) {
        uint32_t character = utf8_next(&at);
        if (room == 1 && *at)
            output_utf8(out, ELLIPSIS);
        else if (character == '<' || character == '>' || character == '&')
            output_str(out, character == '<' ? "&lt;" : character == '>' ? "&gt;" : "&amp;");
        else if (character == FIRST_NONCHARACTER || character == FIRST_NONCHARACTER + 1)
            output_utf8(out, REPLACEMENT_CHARACTER);
        else
            output_utf8(out, character);
    }
}

static void put_amount(const struct graph *graph, uint64_t weight) {
    const struct profile_event *event =
        &graph->request->profile->events.items[graph->request->event];
    enum export_weight kind = graph->request->weight;
    if ((kind == WEIGHT_TIME && event->time_estimated) ||
        (kind == WEIGHT_SCALED && event->multiplexed))
        output_str(graph->out, "about ");
    if (kind == WEIGHT_TIME || (kind != WEIGHT_SAMPLES && event->period_kind != PERIOD_COUNT)) {
        output_printf(graph->out, "%.3f ms", (double)weight / (double)NS_PER_MS);
        return;
    }
    output_grouped(graph->out, weight, 0);
    output_str(graph->out, kind != WEIGHT_SAMPLES ? " events"
                           : weight == 1          ? " sample"
                                                  : " samples");
}

// Few programs outside browsers understand hsl(), so this converts.
static void put_fill(struct output *out, struct tint tint) {
    static const int phases[] = {0, 8, 4};
    double lightness = tint.lightness / 100.0;
    double reach = tint.saturation / 100.0 * fmin(lightness, 1 - lightness);
    output_str(out, " fill=\"#");
    for (size_t i = 0; i < COUNT_OF(phases); i++) {
        double k = fmod(phases[i] + tint.hue / 30.0, 12);
        double level = lightness - reach * fmax(-1, fmin(fmin(k - 3, 9 - k), 1));
        output_printf(out, "%02lx", lround(255 * level));
    }
    output_char(out, '"');
}

static void put_box(const struct graph *graph, const struct box *box, uint32_t rows) {
    struct output *out = graph->out;
    uint32_t label = stack_tree_node(&graph->tree, box->node).label;
    const char *name = graph->names.strings.items[label / FRAME_CLASS_COUNT];
    double x = MARGIN + to_pixels(graph, box->start), width = to_pixels(graph, box->weight);
    uint32_t y = HEADING_HEIGHT + (rows - box->depth) * ROW_HEIGHT;
    // Neighbours differ a little, and a function looks the same everywhere.
    uint64_t hash = hash_bytes(name, strlen(name));
    struct tint tint = frame_class_colour(label % FRAME_CLASS_COUNT)->tint;
    tint.hue += (int)(hash % 13) - 6;
    tint.lightness += (int)((hash >> 8) % 9) - 4;

    output_str(out, "<g><title>");
    put_text(out, name, SIZE_MAX);
    output_str(out, " (");
    put_amount(graph, box->weight);
    output_printf(out, ", %.2f%%)</title>", 100 * width / GRAPH_WIDTH);
    output_printf(out, "<rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" rx=\"2\"", x, y,
                  width > 2 ? width - 0.7 : width, ROW_HEIGHT - 1);
    put_fill(out, tint);
    output_str(out, "/>");
    double room = (width - 2 * TEXT_INSET) / character_width;
    if (room >= FEWEST_CHARACTERS) {
        output_printf(out, "<text x=\"%.1f\" y=\"%u\">", x + TEXT_INSET, y + ROW_HEIGHT - 5);
        AUTO_FREE char *brief =
            (double)text_width(name) <= room ? str_copy(name) : short_name(name);
        put_text(out, (double)text_width(brief) <= room ? brief : short_name_base(brief),
                 (size_t)room);
        output_str(out, "</text>");
    }
    output_str(out, "</g>\n");
}

static void put_heading(const struct graph *graph) {
    enum {
        LONGEST_TITLE = 120,
        KEY_WIDTH = 76
    };
    const struct profile *profile = graph->request->profile;
    struct output *out = graph->out;
    output_printf(out, "<text x=\"%d\" y=\"26\" font-size=\"15\" font-weight=\"bold\">", MARGIN);
    AUTO_FREE char *title = str_format("%s %s", profile->events.items[graph->request->event].name,
                                       graph->request->caption.filters);
    put_text(out, title, LONGEST_TITLE);
    output_printf(out, "</text>\n<text x=\"%d\" y=\"44\" fill=\"#5d6673\">", MARGIN);
    put_amount(graph, graph->boxes.items[TREE_ROOT].weight);
    if (graph->request->weight != WEIGHT_SAMPLES) {
        output_str(out, " in ");
        output_grouped(out, profile->events.items[graph->request->event].kept.samples, 0);
        output_str(out, " samples");
    }
    struct completeness stacks = profile_completeness(profile, graph->request->event);
    if (stacks.judged)
        output_printf(out, ", %s%.1f%% of stacks complete", stacks.estimated ? "about " : "",
                      stacks.percent);
    uint64_t lost = profile_lost(profile);
    if (lost) {
        output_str(out, ", ");
        output_grouped(out, lost, 0);
        output_str(out, " lost");
    }
    const struct unsampled *unsampled = &profile->events.items[graph->request->event].unsampled;
    if (unsampled->missing)
        output_printf(out, ", %.0f%% not sampled",
                      100 * (double)unsampled->missing / (double)unsampled->counted);
    output_str(out, "</text>\n");
    for (unsigned category = FRAME_USER; category <= FRAME_KERNEL; category++) {
        unsigned x = IMAGE_WIDTH - (FRAME_KERNEL + 1 - category) * KEY_WIDTH;
        output_printf(out, "<circle cx=\"%u\" cy=\"40\" r=\"5\"", x);
        put_fill(out, frame_class_colour(category)->tint);
        output_printf(out, "/><text x=\"%u\" y=\"44\" fill=\"#5d6673\">%s</text>\n", x + 9,
                      frame_class_name((enum frame_class)category));
    }
}

void export_svg(const struct export_request *request, struct output *out) {
    CLEANUP(graph_deinit)
    struct graph graph = {.request = request, .tree = stack_tree_new(), .out = out};
    grow_tree(&graph);
    AUTO_VEC box_vec visible = place_visible_boxes(&graph);
    uint32_t rows = 0;
    VEC_EACH (box, &visible)
        rows = (uint32_t)max_u64(rows, (*box)->depth);
    uint32_t height = HEADING_HEIGHT + rows * ROW_HEIGHT + MARGIN;
    output_printf(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
                  "viewBox=\"0 0 %d %u\" font-family=\"Menlo, Consolas, 'DejaVu Sans Mono', "
                  "monospace\" font-size=\"11\" fill=\"#1d232b\">\n"
                  "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                  IMAGE_WIDTH, height, IMAGE_WIDTH, height);
    put_heading(&graph);
    VEC_EACH (box, &visible)
        put_box(&graph, *box, rows);
    output_str(out, "</svg>\n");
}
