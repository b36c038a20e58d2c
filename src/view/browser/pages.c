// Panes of plain text: the keys, a function's whole name, and information on the recording.
#include "analysis/quality.h"
#include "base/text.h"
#include "view/browser/pane.h"

enum {
    LABEL_WIDTH = 20
};

// A heading if it has no text.
struct paragraph {
    char *label, *text;
};

struct page {
    struct pane pane;
    VEC(struct paragraph) paragraphs;
    size_t top, line_count, height; // as of the last draw
};

static void add_heading(struct page *page, const char *heading) {
    if (page->paragraphs.count)
        vec_push(&page->paragraphs, (struct paragraph){str_copy(""), NULL});
    vec_push(&page->paragraphs, (struct paragraph){str_copy(heading), NULL});
}

PRINTF_LIKE(3, 4) static void add(struct page *page, const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vec_push(&page->paragraphs,
             (struct paragraph){str_copy(label), str_vformat(format, arguments)});
    va_end(arguments);
}

// How many bytes of the text go on a line of `width` characters.
static size_t fitting_length(const char *text, int width) {
    const char *at = text, *after_space = NULL;
    for (int used = 0; *at && (used < width || !used); used++)
        if (utf8_next(&at) == ' ')
            after_space = at;
    return (size_t)((*at && after_space ? after_space : at) - text);
}

static void draw(struct pane *pane, struct area area) {
    struct page *page = (struct page *)pane;
    page->height = (size_t)area.height;
    page->line_count = 0;
    VEC_EACH (paragraph, &page->paragraphs) {
        const char *label = paragraph->label, *rest = paragraph->text ? paragraph->text : "";
        int indent = *label ? LABEL_WIDTH : 1;
        do {
            AUTO_FREE char *piece =
                str_copy_n(rest, fitting_length(rest, screen_width(area.screen) - indent - 2));
            rest += strlen(piece);
            size_t y = page->line_count++ - page->top;
            if (y < page->height) {
                struct pen pen = screen_pen(area.screen, area.top + (int)y);
                if (paragraph->text)
                    pen_printf(&pen, STYLE_PLAIN, "  %-*s%s", indent, label, piece);
                else
                    pen_printf(&pen, STYLE_HEADING, " %s", label);
            }
            label = "";
        } while (*rest);
    }
}

static bool press(struct pane *pane, int key) {
    struct page *page = (struct page *)pane;
    struct scroll scroll = {.cursor = page->top, .page = page->height};
    size_t positions = page->line_count - min_u64(page->line_count, page->height) + 1;
    pane->closed = key == PRESS_ENTER || key == '?' || key == 'i' || key == 'w';
    bool moved = scroll_press(&scroll, positions, key);
    page->top = scroll.cursor;
    return moved || pane->closed;
}

static void destroy(struct pane *pane) {
    struct page *page = (struct page *)pane;
    VEC_EACH (paragraph, &page->paragraphs) {
        free(paragraph->label);
        free(paragraph->text);
    }
    vec_free(&page->paragraphs);
}

static struct page *open_page(struct browser *browser) {
    static const struct pane_kind kind = {
        .hint = "arrows scroll  q back", .draw = draw, .press = press, .destroy = destroy};
    struct page *page = NEW(struct page);
    browser_push(browser, &page->pane, &kind);
    return page;
}

static void add_keys(struct page *page, const char *heading, const struct key_help *keys) {
    add_heading(page, heading);
    for (; keys->keys; keys++)
        add(page, keys->keys, "%s", keys->effect);
}

void help_open(struct browser *browser, const struct key_help *own, const struct key_help *common) {
    struct page *page = open_page(browser);
    add_keys(page, "In this view", own);
    add_keys(page, "Everywhere", common);
}

void name_open(struct browser *browser, const struct function *function) {
    struct page *page = open_page(browser);
    add_heading(page, function->kind == FUNCTION_INLINED ? "Inlined function" : "Function");
    add(page, "", "%s", function->label);
    if (function->linkage_name && !str_equal(function->linkage_name, function->label)) {
        add_heading(page, "Symbol");
        add(page, "", "%s", function->linkage_name);
    }
    add_heading(page, "Shared object");
    add(page, "", "%s", function->module->identity.path);
}

static void add_recording(struct page *page, const struct recording *recording) {
    const struct header *header = recording->header;
    add_heading(page, recording->name);
    AUTO_OUTPUT struct output command = {0};
    VEC_EACH (word, &header->command_line)
        output_printf(&command, "%s ", *word);
    const char *const facts[][2] = {{"Command", output_string(&command)},
                                    {"Host", header->hostname},
                                    {"Kernel", header->os_release},
                                    {"CPU", header->cpu_description}};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i][1] && *facts[i][1])
            add(page, facts[i][0], "%s", facts[i][1]);
    const struct tally *tally = &recording->tally;
    add(page, "Duration", "%.3f s", (double)(tally->last_time - tally->first_time) / 1e9);
    add(page, "Lost samples", "%zu", (size_t)tally_lost_samples(tally));
    if (tally_lost_side_band(tally))
        add(page, "Lost other records", "%zu, so names may be wrong",
            (size_t)tally_lost_side_band(tally));
}

static void add_event(struct page *page, const struct profile *profile, uint32_t index) {
    const struct profile_event *event = &profile->events.items[index];
    add_heading(page, event->name);
    const struct browser_options *options = &page->pane.browser->options;
    if (!options->live) {
        add(page, "Samples", "%zu", (size_t)event->total.samples);
        if (options->weighting == WEIGH_BY_PERIOD)
            add(page, "Event count", "%zu%s", (size_t)event->total.scaled,
                event->multiplexed ? ", scaled up from a multiplexed count" : "");
    }
    if (event->unsampled.missing) {
        AUTO_OUTPUT struct output text = {0};
        unsampled_describe(&event->unsampled, &text);
        add(page, "Not sampled", "%s", output_string(&text));
    }
    if (event->sampling_ratio >= 0)
        add(page, "Sampling ratio", "%.2f%%", event->sampling_ratio);
    struct completeness stacks = profile_completeness(profile, index);
    if (stacks.judged)
        add(page, "Complete stacks", "%s%.1f%%%s%s%s", stacks.estimated ? "about " : "",
            stacks.percent, stacks.by_time ? " of the time" : "", stacks.cure ? "; for more, " : "",
            stacks.cure ? stacks.cure : "");
}

void facts_open(struct browser *browser) {
    struct page *page = open_page(browser);
    if (browser->notes.count)
        add_heading(page, "Notes");
    VEC_EACH (note, &browser->notes)
        add(page, "", "%s", *note);
    VEC_EACH (recording, &browser->profile->recordings)
        add_recording(page, recording);
    for (uint32_t event = 0; event < browser->profile->events.count; event++)
        add_event(page, browser->profile, event);
}
