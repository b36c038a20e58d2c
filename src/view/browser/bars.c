#include "view/browser/bars.h"

#include "view/browser/zoom.h"

static void describe_event(const struct browser *browser, struct output *out) {
    const struct profile *profile = browser->profile;
    const struct rows_options *rows = &browser->options.rows;
    if (rows->event >= profile->events.count) {
        output_str(out, "No event was sampled");
        return;
    }
    const struct profile_event *event = &profile->events.items[rows->event];
    for (uint32_t i = 0; i < rows->event_count; i++)
        output_printf(out, "%s%s", i ? ", " : "", event[i].name);
    if (profile->events.count > rows->event_count)
        output_printf(out, " (%u of %zu)", rows->event + 1, profile->events.count);
    output_str(out, ": ");
    if (browser->options.live) {
        live_describe(browser->options.live, out);
        return;
    }
    output_grouped(out, event->total.samples, 0);
    output_str(out, " samples");
    if (event->total.time_ns)
        output_printf(out, ", %s%.3f s", event->time_estimated ? "about " : "",
                      (double)event->total.time_ns / 1e9);
    if (event->kept.samples != event->total.samples) {
        output_str(out, ", ");
        output_grouped(out, event->kept.samples, 0);
        output_str(out, " kept by the filters");
    }
    if (event->kinds_of_core > 1)
        output_printf(out, ", %u kinds of core", event->kinds_of_core);
    if (browser->options.weighting != WEIGH_BY_PERIOD)
        output_str(out, browser->options.weighting == WEIGH_BY_LATENCY ? ", shares of latency"
                                                                       : ", shares of access cost");
    if (event->unsampled.missing)
        output_str(out, ", part not sampled (i)");
    if (event->multiplexed)
        output_str(out, ", multiplexed");
    uint64_t lost = profile_lost(profile);
    if (lost) {
        output_str(out, ", ");
        output_grouped(out, lost, 0);
        output_str(out, " lost");
    }
}

static void draw_title(const struct browser *browser, struct pen pen) {
    AUTO_OUTPUT struct output title = {0};
    describe_event(browser, &title);
    pen_printf(&pen, STYLE_BAR, " %s", output_string(&title));
    pen_fill(&pen, STYLE_BAR);
}

static void draw_zoom(const struct browser *browser, struct pen pen) {
    AUTO_OUTPUT struct output zoom = {0};
    zoom_describe(&browser->zoom, &zoom);
    const struct profile_event *event =
        &browser->profile->events.items[browser->options.rows.event];
    pen_printf(&pen, STYLE_NOTE, " Zoomed to %s: shares are of this %.2f%%", output_string(&zoom),
               weights_percent(browser->rows->total, &event->total));
}

// A recording's losses are noted first, whereas in a live one the latest note is the news.
static void draw_note(const struct browser *browser, struct pen pen) {
    const string_vec *notes = &browser->notes;
    pen_printf(&pen, STYLE_NOTE, " %zu %s (i): %s", notes->count,
               notes->count == 1 ? "note" : "notes",
               browser->options.live ? *vec_last(notes) : notes->items[0]);
}

static void draw_status(struct pane *pane, struct pen pen) {
    const struct browser *browser = pane->browser;
    const char *search = output_string(&pane->search);
    if (browser->typing)
        pen_printf(&pen, STYLE_BAR, " Search: %s_", search);
    else if (browser->message)
        pen_printf(&pen, STYLE_BAR, " %s", browser->message);
    else if (*search)
        pen_printf(&pen, STYLE_BAR, " /%s  Esc clear  %s", search, pane->kind->hint);
    else
        pen_printf(&pen, STYLE_BAR, " %s", pane->kind->hint);
    pen_fill(&pen, STYLE_BAR);
}

struct area bars_draw(struct pane *pane, struct screen *screen) {
    const struct browser *browser = pane->browser;
    int top = 0, bottom = screen_height(screen);
    draw_title(browser, screen_pen(screen, top++));
    if (zoom_is_set(&browser->zoom))
        draw_zoom(browser, screen_pen(screen, top++));
    if (bottom > top)
        draw_status(pane, screen_pen(screen, --bottom));
    if (bottom > top && browser->notes.count && pane->kind->keys)
        draw_note(browser, screen_pen(screen, --bottom));
    return (struct area){screen, top, bottom - top};
}
