#include "analysis/metric.h"

#include <ctype.h>

#include "base/text.h"

enum {
    DEEPEST_BRACKETS = 64
};

struct metric_step {
    char kind; // an operator, 'n' for a number or 'e' for the sum of events
    double number;
    uint32_t first_event, event_count; // in metric.events
};

struct parser {
    const char *at;
    const string_vec *names;
    struct metric *metric;
    int depth;
};

static void metric_deinit(struct metric *metric) {
    free(metric->name);
    free(metric->formula);
    vec_free(&metric->steps);
    vec_free(&metric->events);
}

void metrics_deinit(metric_vec *metrics) {
    VEC_EACH (metric, metrics)
        metric_deinit(metric);
    vec_free(metrics);
}

static const char *modifiers_of(const char *name) {
    const char *slash = strrchr(name, '/'), *colon = strrchr(name, ':');
    const char *after = slash ? slash + 1 : colon ? colon + 1 : "";
    return after[strspn(after, "ukhIGHpPSDWeb")] ? "" : after;
}

// "cycles" for cycles:u, cpu-cycles and cpu_core/cycles,period=1/.
static char *plain_name(const char *name) {
    const char *slash = strchr(name, '/');
    size_t length = strlen(name) - strlen(modifiers_of(name));
    if (slash && slash[1] && !memchr(slash, '=', strcspn(slash + 1, ",/") + 1)) {
        name = slash + 1;
        length = strcspn(name, ",/:");
    } else if (slash) {
        length = (size_t)(slash - name);
    } else if (length && name[length - 1] == ':') {
        length--;
    }
    AUTO_FREE char *plain = str_copy_n(name, length);
    return str_equal(plain, "cpu-cycles")            ? str_copy("cycles")
           : str_equal(plain, "branch-instructions") ? str_copy("branches")
                                                     : TAKE(plain);
}

// How much of `text` is that name, or 0. A dash after it is a minus.
static size_t match(const char *text, const char *name) {
    size_t length = strlen(name);
    bool whole = str_starts(text, name) && !isalnum((unsigned char)text[length]) &&
                 text[length] != '_' && text[length] != ':';
    return whole ? length : 0;
}

static bool is_repeat(const string_vec *names, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (str_equal(names->items[i], names->items[index]))
            return true;
    return false;
}

static struct error *unknown_event(const struct parser *parser) {
    AUTO_FREE char *typed = str_copy_n(parser->at, strcspn(parser->at, " +*/()"));
    if (!*typed)
        return error_new("an event or a number is missing at '%s'", parser->at);
    AUTO_OUTPUT struct output list = {0};
    VEC_EACH (name, parser->names)
        output_printf(&list, "%s%s", list.size ? ", " : "", *name);
    return error_new("the recording has no event '%s'; it has %s", typed,
                     list.size ? output_string(&list) : "none");
}

// Names hold dashes and slashes, so the longest that the recording has is taken.
static struct error *parse_event(struct parser *parser) {
    u32_vec *events = &parser->metric->events;
    size_t first = events->count, best = 0;
    for (size_t i = 0; i < parser->names->count; i++) {
        AUTO_FREE char *plain = plain_name(parser->names->items[i]);
        size_t exact = match(parser->at, parser->names->items[i]), loose = match(parser->at, plain);
        size_t score = max_u64(exact ? 2 * exact + 1 : 0, 2 * loose);
        if (!score || score < best || is_repeat(parser->names, i))
            continue;
        if (score > best)
            events->count = first;
        best = score;
        vec_push(events, (uint32_t)i);
    }
    if (!best)
        return unknown_event(parser);
    parser->at += best / 2;
    vec_push(&parser->metric->steps,
             (struct metric_step){'e', 0, (uint32_t)first, (uint32_t)(events->count - first)});
    return NULL;
}

// Takes the next character if it is one of `choices`.
static char take(struct parser *parser, const char *choices) {
    parser->at += strspn(parser->at, " \t");
    if (!*parser->at || !strchr(choices, *parser->at))
        return '\0';
    return *parser->at++;
}

static struct error *parse_sum(struct parser *parser);

static struct error *parse_operand(struct parser *parser) {
    if (take(parser, "(")) {
        if (++parser->depth > DEEPEST_BRACKETS)
            return error_new("brackets nest deeper than %d", DEEPEST_BRACKETS);
        TRY(parse_sum(parser));
        parser->depth--;
        return take(parser, ")") ? NULL : error_new("a ')' is missing");
    }
    char *end;
    double number = strtod(parser->at, &end);
    if (end == parser->at || isalpha((unsigned char)*parser->at) || isalpha((unsigned char)*end))
        return parse_event(parser);
    parser->at = end;
    vec_push(&parser->metric->steps, (struct metric_step){.kind = 'n', .number = number});
    return NULL;
}

static struct error *parse_chain(struct parser *parser, const char *operators,
                                 struct error *(*parse_part)(struct parser *)) {
    TRY(parse_part(parser));
    for (char kind; (kind = take(parser, operators));) {
        TRY(parse_part(parser));
        vec_push(&parser->metric->steps, (struct metric_step){.kind = kind});
    }
    return NULL;
}

static struct error *parse_product(struct parser *parser) {
    return parse_chain(parser, "*/", parse_operand);
}

static struct error *parse_sum(struct parser *parser) {
    return parse_chain(parser, "+-", parse_product);
}

static struct error *parse_metric(const char *text, const string_vec *names,
                                  struct metric *metric) {
    text += strspn(text, " ");
    size_t name_length = strcspn(text, "= ");
    struct parser parser = {text + name_length, names, metric, 0};
    if (!name_length || !take(&parser, "="))
        return error_new("give a name and a formula, such as ipc=instructions/cycles");
    metric->name = str_copy_n(text, name_length);
    metric->formula = str_copy(parser.at + strspn(parser.at, " "));
    TRY(parse_sum(&parser));
    if (*parser.at)
        return error_new("an operator is missing at '%s'", parser.at);
    return metric->events.count ? NULL : error_new("it names no event");
}

struct error *metrics_add(metric_vec *metrics, const char *text, const string_vec *names) {
    struct metric metric = {0};
    struct error *error = parse_metric(text, names, &metric);
    if (error)
        metric_deinit(&metric);
    else
        vec_push(metrics, metric);
    return error_wrap(error, "metric '%s'", text);
}

static unsigned privilege_levels(const char *name) {
    const char *modifiers = modifiers_of(name);
    return (strchr(modifiers, 'u') ? 1U : 0) | (strchr(modifiers, 'k') ? 2U : 0);
}

// Instructions in user code over cycles in the kernel would mean nothing.
static bool compares_like_with_like(const struct metric *metric, const string_vec *names) {
    VEC_EACH (event, &metric->events)
        if (privilege_levels(names->items[*event]) !=
            privilege_levels(names->items[metric->events.items[0]]))
            return false;
    return true;
}

static bool repeats_another(const metric_vec *metrics, const struct metric *metric) {
    VEC_EACH (other, metrics)
        if (str_equal(other->name, metric->name) || str_equal(other->formula, metric->formula))
            return true;
    return false;
}

void metrics_add_usual(metric_vec *metrics, const string_vec *names) {
    static const char *const usual[] = {
        "ipc=instructions/cycles",
        "branch-miss%=100*branch-misses/branches",
        "cache-miss%=100*cache-misses/cache-references",
        "L1d-miss%=100*L1-dcache-load-misses/L1-dcache-loads",
        "L1i-miss%=100*L1-icache-load-misses/L1-icache-loads",
        "LLC-miss%=100*LLC-load-misses/LLC-loads",
        "dTLB-miss%=100*dTLB-load-misses/dTLB-loads",
        "iTLB-miss%=100*iTLB-load-misses/iTLB-loads",
    };
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        struct metric metric = {0};
        if (!error_discard(parse_metric(usual[i], names, &metric)) && metric.name &&
            compares_like_with_like(&metric, names) && !repeats_another(metrics, &metric))
            vec_push(metrics, metric);
        else
            metric_deinit(&metric);
    }
}

bool metric_uses(const struct metric *metric, uint32_t event) {
    VEC_EACH (each, &metric->events)
        if (*each == event)
            return true;
    return false;
}

static double apply(char kind, double left, double right) {
    return kind == '+'   ? left + right
           : kind == '-' ? left - right
           : kind == '*' ? left * right
                         : left / right;
}

struct metric_value metric_evaluate(const struct metric *metric, const struct weights *weights) {
    // Each level of brackets leaves at most a sum and a product waiting.
    double stack[2 * DEEPEST_BRACKETS + 4] = {0};
    size_t depth = 0;
    bool few_samples = false;
    VEC_EACH (step, &metric->steps) {
        if (step->kind == 'n') {
            stack[depth++] = step->number;
        } else if (step->kind == 'e') {
            struct weights sum = {0};
            for (uint32_t i = 0; i < step->event_count; i++)
                weights_add(&sum, &weights[metric->events.items[step->first_event + i]]);
            few_samples |= sum.samples < METRIC_LEAST_SAMPLES;
            stack[depth++] = (double)sum.scaled;
        } else if (depth >= 2) {
            depth--;
            stack[depth - 1] = apply(step->kind, stack[depth - 1], stack[depth]);
        }
    }
    return (struct metric_value){stack[0], few_samples};
}
