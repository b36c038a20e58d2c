#include "profile/time_filter.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "files/input.h"
#include "stream/stream.h"

struct bound {
    uint64_t ns;
    bool is_offset;
};

struct time_span {
    struct bound first, last; // both included
    double from, to;          // as shares of the recording, if it was given in percent
    bool in_percent;
};

// A decimal number in billionths, exactly, which a double could not hold.
static bool take_billionths(const char **text, uint64_t *value) {
    const char *at = *text;
    uint64_t whole = 0, fraction = 0, unit = NS_PER_SECOND;
    size_t digits = 0;
    for (; isdigit((unsigned char)*at) && whole < UINT64_MAX / NS_PER_SECOND / 10; at++, digits++)
        whole = whole * 10 + (uint64_t)(*at - '0');
    if (*at == '.')
        for (at++; isdigit((unsigned char)*at); at++, digits++)
            fraction += (unit /= 10) * (uint64_t)(*at - '0');
    if (!digits)
        return false;
    *value = whole * NS_PER_SECOND + fraction;
    *text = at;
    return true;
}

static bool take(const char **text, char wanted) {
    return **text == wanted && ++*text;
}

static bool take_share(const char **text, double *share) {
    uint64_t billionths = 0;
    bool found = take_billionths(text, &billionths) && take(text, '%');
    *share = (double)billionths / 1e11;
    return found;
}

static bool parse_percent(const char *text, struct time_span *span) {
    span->in_percent = true;
    if (!take_share(&text, &span->to))
        return false;
    if (take(&text, '-')) {
        span->from = span->to;
        if (!take_share(&text, &span->to))
            return false;
    } else if (take(&text, '/')) {
        uint64_t slice;
        if (!parse_u64(text, &slice) || !slice)
            return false;
        span->from = span->to * (double)(slice - 1);
        span->to *= (double)slice;
        text = "";
    }
    return !*text && span->from <= span->to && span->to < 1 + 1e-9;
}

// Leaves the bound as it is if there is none.
static bool take_bound(const char **text, struct bound *bound) {
    static const struct {
        const char *name;
        uint64_t in_a_second;
    } units[] = {{"s", 1}, {"ms", 1000}, {"us", 1000000}, {"ns", NS_PER_SECOND}};
    bound->is_offset = take(text, '+');
    if (!take_billionths(text, &bound->ns))
        return !bound->is_offset;
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        if (str_starts(*text, units[i].name)) {
            *text += strlen(units[i].name);
            bound->ns /= units[i].in_a_second;
            break;
        }
    }
    return true;
}

static bool parse_seconds(const char *text, struct time_span *span) {
    span->last.ns = UINT64_MAX;
    if (!take_bound(&text, &span->first) || (take(&text, ',') && !take_bound(&text, &span->last)))
        return false;
    return !*text &&
           (span->first.is_offset != span->last.is_offset || span->first.ns <= span->last.ns);
}

static uint64_t time_at(double share, struct time_range whole) {
    return whole.start +
           (uint64_t)((long double)(whole.end - whole.start) * (share < 1 ? share : 1));
}

static uint64_t time_of(struct bound bound, struct time_range whole) {
    return bound.ns + (bound.is_offset ? min_u64(whole.start, UINT64_MAX - bound.ns) : 0);
}

static struct time_range window_of(const struct time_span *span, struct time_range whole) {
    // Slices that touch share no sample.
    if (span->in_percent)
        return (struct time_range){time_at(span->from, whole),
                                   span->to > 1 - 1e-9 ? UINT64_MAX : time_at(span->to, whole)};
    uint64_t last = time_of(span->last, whole);
    return (struct time_range){time_of(span->first, whole), last + (last < UINT64_MAX)};
}

static int compare_starts(const void *a, const void *b) {
    return compare_u64(((const struct time_range *)a)->start,
                       ((const struct time_range *)b)->start);
}

static void fit_windows(struct time_filter *filter, struct time_range whole) {
    filter->windows.count = 0;
    VEC_EACH (span, &filter->typed) {
        struct time_range window = window_of(span, whole);
        if (window.start < window.end)
            vec_push(&filter->windows, window);
    }
    if (!filter->windows.count)
        return;
    struct time_range *windows = filter->windows.items;
    qsort(windows, filter->windows.count, sizeof *windows, compare_starts);
    size_t last = 0;
    VEC_EACH (window, &filter->windows) {
        if (window->start > windows[last].end)
            windows[++last] = *window;
        windows[last].end = max_u64(windows[last].end, window->end);
    }
    filter->windows.count = last + 1;
}

struct error *time_filter_parse(struct time_filter *filter, const char *text) {
    bool in_percent = strchr(text, '%');
    AUTO_FREE char *copy = str_copy(text);
    AUTO_VEC string_vec pieces = str_split(copy, in_percent ? ", " : " ");
    VEC_EACH (piece, &pieces) {
        struct time_span span = {0};
        if (!(in_percent ? parse_percent : parse_seconds)(*piece, &span))
            return error_new("--time '%s' is no span; give START,STOP in seconds, offsets from the "
                             "start such as +1.5s,+2s, or shares such as 10%%/2 or 0%%-30%%",
                             text);
        vec_push(&filter->typed, span);
    }
    fit_windows(filter, (struct time_range){0});
    return NULL;
}

void time_filter_deinit(struct time_filter *filter) {
    vec_free(&filter->typed);
    vec_free(&filter->windows);
}

// Whatever is wrong with the recording, the real reading will say.
static struct error *read_span(const char *path, bool to_the_end, struct time_range *whole) {
    AUTO(notes) *ignored = notes_create();
    AUTO(input) *input = NULL;
    TRY(input_open(path, true, ignored, &input));
    AUTO(workspace) *workspace = workspace_create(&(struct module_search){0}, 1, ignored);
    AUTO(stream) *stream =
        stream_create(workspace, input->reader,
                      &(struct stream_options){
                          .stacks = STACKS_NONE, .without_time = true, .only_totals = to_the_end});
    while (stream_next(stream) && to_the_end)
        continue;
    *whole = (struct time_range){stream_tally(stream)->first_time, stream_tally(stream)->last_time};
    return NULL;
}

struct error *time_filter_begin_recording(struct time_filter *filter, const char *path) {
    bool has_shares = false, has_offsets = false;
    VEC_EACH (span, &filter->typed) {
        has_shares |= span->in_percent;
        has_offsets |= span->first.is_offset || span->last.is_offset;
    }
    if (!has_shares && !has_offsets)
        return NULL;
    struct stat status;
    if (str_equal(path, "-") || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)))
        return error_new("--time %s needs a file, as a pipe cannot be read twice; give seconds",
                         has_shares ? "in percent" : "with offsets");
    struct time_range whole = {0};
    TRY(read_span(path, has_shares, &whole));
    fit_windows(filter, whole);
    return NULL;
}

bool time_filter_clip(const struct time_filter *filter, struct time_range *range) {
    VEC_EACH (window, &filter->windows) {
        if (range->start >= window->end)
            continue;
        if (range->start < window->start && range->end <= window->start)
            return false;
        *range = (struct time_range){max_u64(range->start, window->start),
                                     min_u64(range->end, window->end)};
        return true;
    }
    return !filter->typed.count;
}
