// One function's source lines and instructions.
#include "analysis/annotation/hits.h"
#include "base/text.h"
#include "view/browser/pane.h"

enum {
    SHARE_WIDTH = 8,
    MOST_REMARKS = 2
};

struct code {
    struct pane pane;
    uint64_t mark;                   // of the function
    const struct function *function; // NULL once it has faded from a live profile
    struct annotation *annotation;
    struct code_listing listing;
    struct scroll scroll;
    bool has_line_sums;
    bool centres; // the next draw puts the cursor in the middle
};

static const struct listing_line *cursor_line(const struct code *code) {
    return code->listing.lines.count ? &code->listing.lines.items[code->scroll.cursor] : NULL;
}

static void jump_to(struct code *code, size_t index) {
    struct scroll *scroll = &code->scroll;
    scroll->cursor = index;
    if (index < scroll->top || index >= scroll->top + scroll->page)
        code->centres = true;
}

static bool jump_to_address(struct code *code, uint64_t address) {
    VEC_EACH (line, &code->listing.lines) {
        if (line->instruction && line->instruction->address == address) {
            jump_to(code, (size_t)(line - code->listing.lines.items));
            return true;
        }
    }
    return false;
}

static uint64_t heat(const struct listing_line *line) {
    return line->cost ? code_cost_sum(line->cost) : 0;
}

static bool is_hotter(const struct listing_line *a, const struct listing_line *b) {
    return heat(a) != heat(b) ? heat(a) > heat(b) : a < b;
}

// To the line that is next in heat after `from`, or to the hottest if that is NULL or the last.
static void jump_to_hot(struct code *code, const struct listing_line *from) {
    const struct listing_line *best = NULL;
    VEC_EACH (line, &code->listing.lines)
        if (heat(line) && (!from || is_hotter(from, line)) && (!best || is_hotter(line, best)))
            best = line;
    if (best)
        jump_to(code, (size_t)(best - code->listing.lines.items));
    else if (from)
        jump_to_hot(code, NULL);
}

// The cursor stays at the instruction that it was on or above, if that is still listed.
static void replace(struct code *code, struct annotation *annotation) {
    size_t at = code->scroll.cursor;
    while (at < code->listing.lines.count && !code->listing.lines.items[at].instruction)
        at++;
    bool anchored = at < code->listing.lines.count;
    uint64_t address = anchored ? code->listing.lines.items[at].instruction->address : 0;
    size_t above = at - code->scroll.cursor;
    code_listing_deinit(&code->listing);
    if (annotation != code->annotation)
        annotation_destroy(code->annotation);
    code->annotation = annotation;
    code->listing = code_listing_make(annotation, &code->pane.browser->options.listing);
    code->has_line_sums = listing_has_line_sums(&code->listing);
    code->scroll.cursor = 0;
    if (anchored && jump_to_address(code, address))
        code->scroll.cursor -= min_u64(code->scroll.cursor, above);
    else
        jump_to_hot(code, NULL);
}

static void rebuild(struct pane *pane) {
    struct code *code = (struct code *)pane;
    const struct browser *browser = pane->browser;
    if (browser->options.live) {
        code->function = NULL;
        for (uint32_t id = 0; !code->function && id < names_function_count(browser->profile->names);
             id++)
            if (function_mark(0, profile_function(browser->profile, id)) == code->mark)
                code->function = profile_function(browser->profile, id);
    }
    if (code->function)
        replace(code, annotation_create(browser->rows, code->function, &browser->options.annotate));
    else
        replace(code, annotation_without_samples(code->annotation));
}

static void draw_share(const struct code *code, struct pen *pen, const struct weights *weights) {
    const struct annotation_measure *measure = &code->pane.browser->options.listing.measure;
    struct weights function = code->annotation->cost.self;
    weights_add(&function, &code->annotation->cost.calls);
    double percent = weights ? measure_percent(measure, code->annotation, weights, &function) : 0;
    if (!weights || !weights->samples)
        pen_printf(pen, STYLE_PLAIN, "%*s", SHARE_WIDTH, "");
    else if (code->pane.browser->options.show_samples)
        pen_printf(pen, style_of_share(percent), "%*zu", SHARE_WIDTH, (size_t)weights->samples);
    else
        pen_printf(pen, style_of_share(percent), "%*.2f%%", SHARE_WIDTH - 1, percent);
}

// A bracket joins the jump under the cursor to its target.
static const char *bracket(const struct code *code, size_t index) {
    const struct instruction *jump = cursor_line(code)->instruction;
    if (!jump || jump->target_index == NO_INDEX || code->has_line_sums)
        return "  ";
    size_t next = index;
    while (next + 1 < code->listing.lines.count && !code->listing.lines.items[next].instruction)
        next++;
    const struct instruction *here = code->listing.lines.items[next].instruction;
    uint64_t low = min_u64(jump->address, jump->target),
             high = max_u64(jump->address, jump->target);
    if (!here || here->address < low || here->address > high)
        return "  ";
    if (next != index)
        return here->address == low ? "  " : "| ";
    return here->address == jump->target ? "+>" : here == jump ? "+-" : "| ";
}

static void draw_line(struct code *code, struct pen pen, size_t index) {
    static const enum style styles[] = {[LISTING_FILE] = STYLE_FILE,
                                        [LISTING_SOURCE] = STYLE_SOURCE,
                                        [LISTING_INSTRUCTION] = STYLE_PLAIN,
                                        [LISTING_GAP] = STYLE_FAINT};
    const struct listing_line *line = &code->listing.lines.items[index];
    struct weights sum = listing_line_sum(line);
    if (code->has_line_sums)
        draw_share(code, &pen, &sum);
    draw_share(code, &pen, line->cost ? &line->cost->self : NULL);
    if (code->annotation->cost.calls.samples)
        draw_share(code, &pen, line->cost ? &line->cost->calls : NULL);
    pen_printf(&pen, STYLE_NOTE, " %s", bracket(code, index));
    if (line->kind != LISTING_FILE)
        pen_printf(&pen, STYLE_FAINT, "%*s%s", (int)code->listing.margin_width, line->margin,
                   line->kind == LISTING_SOURCE ? " | " : "   ");
    if (line->instruction)
        pen_printf(&pen, STYLE_NOTE, "%s ", listing_jump_marks(line));
    pen_text(&pen, pane_matches(&code->pane, line->text) ? STYLE_MATCH : styles[line->kind],
             line->text);
    pen_fill(&pen, STYLE_PLAIN);
}

// Returns the room below it.
static struct area draw_heading(const struct code *code, struct area area) {
    const struct annotation *annotation = code->annotation;
    bool has_calls = annotation->cost.calls.samples;
    struct pen pen = screen_pen(area.screen, area.top);
    pen_printf(&pen, STYLE_HEADING, " %.2f%% self",
               weights_percent(&annotation->cost.self, &annotation->event_total));
    if (has_calls)
        pen_printf(&pen, STYLE_HEADING, ", %.2f%% in calls",
                   weights_percent(&annotation->cost.calls, &annotation->event_total));
    pen_printf(&pen, STYLE_HEADING, ": %s", annotation->name);
    pen_printf(&pen, STYLE_FAINT, "  %s", annotation->module);
    area = area_below(area, 1);
    for (size_t i = 0; i < min_u64(annotation->remarks.count, MOST_REMARKS) && area.height; i++) {
        pen = screen_pen(area.screen, area.top);
        pen_printf(&pen, STYLE_NOTE, " Note: %s", annotation->remarks.items[i]);
        area = area_below(area, 1);
    }
    if (!area.height)
        return area;
    pen = screen_pen(area.screen, area.top);
    if (code->listing.lines.count)
        pen_printf(&pen, STYLE_HEADING, "%s    Self%s   Code",
                   code->has_line_sums ? "    Line" : "", has_calls ? "   Calls" : "");
    else
        pen_text(&pen, STYLE_PLAIN, " No samples in this function.");
    return area_below(area, 1);
}

static void draw(struct pane *pane, struct area area) {
    struct code *code = (struct code *)pane;
    area = draw_heading(code, area);
    if (code->centres)
        code->scroll.top =
            code->scroll.cursor - min_u64(code->scroll.cursor, (size_t)area.height / 2);
    code->centres = false;
    size_t end = scroll_fit(&code->scroll, code->listing.lines.count, area.height);
    for (size_t i = code->scroll.top; i < end; i++)
        draw_line(code, scroll_pen(&code->scroll, area, i), i);
}

// Goes round, starting `skip` lines from the cursor.
static void find(struct code *code, size_t skip, bool forward) {
    size_t count = code->listing.lines.count;
    for (size_t step = skip; step < count + skip; step++) {
        size_t index = (code->scroll.cursor + (forward ? step : 2 * count - step)) % count;
        const struct listing_line *line = &code->listing.lines.items[index];
        if (pane_matches(&code->pane, line->text) || pane_matches(&code->pane, line->margin)) {
            jump_to(code, index);
            return;
        }
    }
    if (skip)
        browser_say(code->pane.browser, "Nothing matches the search");
}

static void searched(struct pane *pane) {
    find((struct code *)pane, 0, true);
}

// Of namesakes, the one in this module. A call to another module goes through NAME@plt.
static const struct function *sampled_callee(const struct code *code, const char *target) {
    const struct profile *profile = code->pane.browser->profile;
    AUTO_FREE char *name =
        str_copy_n(target, strlen(target) - (str_ends(target, "@plt") ? strlen("@plt") : 0));
    const struct function *found = NULL;
    for (uint32_t id = 0; id < names_function_count(profile->names); id++) {
        const struct function *function = profile_function(profile, id);
        if (function->kind == FUNCTION_SYMBOL && str_equal(function->name, name) &&
            (!found || str_equal(function->module->name, code->annotation->module)))
            found = function;
    }
    return found;
}

static void follow(struct code *code) {
    struct browser *browser = code->pane.browser;
    const struct instruction *jump = cursor_line(code) ? cursor_line(code)->instruction : NULL;
    if (jump && jump->target_index != NO_INDEX) {
        uint64_t target = jump->target;
        if (jump_to_address(code, target))
            return;
        browser->options.listing.no_fold = true;
        browser->options.listing.by_line = false;
        replace(code, code->annotation);
        jump_to_address(code, target);
    } else if (!jump || !jump->target_name) {
        browser_say(browser, "Enter follows a direct jump or call");
    } else if (sampled_callee(code, jump->target_name)) {
        code_open(browser, sampled_callee(code, jump->target_name));
    } else {
        browser_say(browser, "No sample fell in %s", jump->target_name);
    }
}

static bool press(struct pane *pane, int key) {
    struct code *code = (struct code *)pane;
    struct listing_options *listing = &pane->browser->options.listing;
    bool *setting = key == 's'   ? &listing->no_source
                    : key == 'L' ? &listing->by_line
                    : key == 'o' ? &listing->no_fold
                    : key == 'r' ? &listing->raw_bytes
                                 : NULL;
    if (setting) {
        *setting = !*setting;
        replace(code, code->annotation);
    } else if (key == 'H') {
        jump_to_hot(code, NULL);
    } else if ((key == 'n' || key == 'N') && pane->search.size) {
        find(code, 1, key == 'n');
    } else if (key == 'n') {
        jump_to_hot(code, cursor_line(code));
    } else if (key == PRESS_ENTER || key == PRESS_RIGHT) {
        follow(code);
    } else {
        return key == 'a' || scroll_press(&code->scroll, code->listing.lines.count, key);
    }
    return true;
}

static const struct function *own_function(struct pane *pane) {
    return ((struct code *)pane)->function;
}

static void destroy(struct pane *pane) {
    struct code *code = (struct code *)pane;
    code_listing_deinit(&code->listing);
    annotation_destroy(code->annotation);
}

void code_open(struct browser *browser, const struct function *function) {
    static const struct key_help keys[] = {
        {"Enter", "follow the jump or call"},
        {"H", "go to the hottest instruction"},
        {"n", "go to the next hottest; after a search, n and N go to the next and previous match"},
        {"L", "order by source line, or by address"},
        {"s", "show or hide the source"},
        {"o", "show or fold stretches without samples"},
        {"r", "show or hide the bytes of instructions"},
        {0},
    };
    static const struct pane_kind kind = {
        .hint = "? keys  n next hottest  Enter follow  L by line  s source  / search  q back",
        .keys = keys,
        .rebuild = rebuild,
        .draw = draw,
        .press = press,
        .searched = searched,
        .function = own_function,
        .destroy = destroy};
    const struct function *symbol = function ? enclosing_symbol(browser->rows, function) : NULL;
    if (!symbol) {
        browser_say(browser, "Put the cursor on a function to annotate it");
        return;
    }
    if (symbol != function)
        browser_say(browser, "%s is inlined; this is where most of it ran", function->name);
    struct code *code = NEW(struct code);
    code->function = symbol;
    code->mark = function_mark(0, symbol);
    browser_push(browser, &code->pane, &kind);
    rebuild(&code->pane); // at once, as a live profile may forget the function
    code->pane.stale = false;
}
