// list  = item {"," item}
// item  = event | [name] "{" event {"," event} "}" [":" modifiers]
// event = head [":" modifiers] | head "/" terms "/" [":"] [modifiers]
#include "events/syntax/parser.h"

#include "base/text.h"
#include "events/generic.h"
#include "events/syntax/modifiers.h"
#include "events/syntax/names.h"
#include "events/syntax/terms.h"

enum {
    EVENT_TEXT_LIMIT = 1024
};

struct parser {
    struct event_list *list;
    const struct kernel *kernel;
    struct pmus *pmus;
    const char *at;
};

static const char spaces[] = " \t\r\n";

static bool take(struct parser *parser, char wanted) {
    parser->at += strspn(parser->at, spaces);
    if (*parser->at != wanted)
        return false;
    parser->at++;
    parser->at += strspn(parser->at, spaces);
    return true;
}

static char *take_text(struct parser *parser, size_t length) {
    parser->at += length;
    return str_copy_n(parser->at - length, length);
}

static size_t word_length(const char *text) {
    return strcspn(text, ",{}/ \t\r\n");
}

// The slash in mem:0x1000/8 starts a length, and those of a probe's binary are its path.
static size_t head_length(const char *text) {
    if (str_starts(text, UPROBE_PREFIX)) {
        size_t binary_end = strlen(UPROBE_PREFIX) + strcspn(text + strlen(UPROBE_PREFIX), ":,}");
        return binary_end + word_length(text + binary_end);
    }
    size_t length = word_length(text);
    if (str_starts(text, "mem:") && text[length] == '/' && text[length + 1] >= '0' &&
        text[length + 1] <= '9')
        length += 1 + word_length(text + length + 1);
    return length;
}

// Cuts the modifiers off a head. What follows a colon may also belong to the name, as in
// sched:sched_switch, unless the name is complete without it.
static char *cut_modifiers(char *head) {
    char *colon = strrchr(head, ':');
    bool starts_function = colon && str_starts(head, UPROBE_PREFIX) &&
                           (colon[-1] == ':' || colon < head + strlen(UPROBE_PREFIX) ||
                            colon == strchr(head + strlen(UPROBE_PREFIX), ':'));
    if (!colon || starts_function)
        return str_copy("");
    *colon = '\0';
    struct generic_event generic;
    uint64_t code;
    if (modifiers_valid(colon + 1) || parse_raw_code(head, &code) ||
        (generic_event_find(head, &generic) && generic.type != PERF_TYPE_HW_CACHE))
        return str_copy(colon + 1);
    *colon = ':';
    return str_copy("");
}

static struct error *parse_event(struct parser *parser, const char *group_modifiers) {
    const char *start = parser->at;
    AUTO_FREE char *head = take_text(parser, head_length(start));
    AUTO_FREE char *terms = NULL;
    AUTO_FREE char *modifiers = NULL;
    if (*parser->at == '/') {
        parser->at++;
        terms = take_text(parser, unquoted_span(parser->at, "/"));
        if (*parser->at != '/')
            return error_new("'%s' lacks its closing '/'", start);
        parser->at += parser->at[1] == ':' ? 2 : 1;
        modifiers = take_text(parser, word_length(parser->at));
    } else {
        modifiers = cut_modifiers(head);
    }
    if (!*head)
        return *start ? error_new("an event's name is missing before '%s'", start)
                      : error_new("an event's name is missing at the end");
    if (parser->at - start > EVENT_TEXT_LIMIT)
        return error_new("an event is longer than the limit of %d bytes", EVENT_TEXT_LIMIT);
    AUTO_FREE char *whole = str_copy_n(start, (size_t)(parser->at - start));
    struct event_words words = {whole, head, terms, modifiers, group_modifiers};
    TRY(event_names_resolve(parser->list, parser->kernel, parser->pmus, &words));
    parser->list->positions++;
    if (parser->list->specs.count > EVENT_LIMIT)
        return error_new("there are more events than the limit of %d", EVENT_LIMIT);
    return NULL;
}

static struct error *parse_members(struct parser *parser, const char *modifiers) {
    do
        TRY(parse_event(parser, modifiers));
    while (take(parser, ','));
    if (*parser->at == '{')
        return error_new("a group cannot hold another");
    return take(parser, '}') ? NULL : error_new("unexpected '%s' in a group", parser->at);
}

// The PMU that keeps the event to some of the CPUs, or NULL.
static const char *confining_pmu(const struct event_spec *spec) {
    return spec->cpus.count ? spec->pmu : NULL;
}

static void keep_only(struct event_list *list, size_t first, const char *pmu) {
    size_t kept = first;
    for (size_t i = first; i < list->specs.count; i++) {
        struct event_spec *spec = list->specs.items[i];
        if (confining_pmu(spec) && !str_equal(spec->pmu, pmu))
            continue;
        list->specs.items[i] = list->specs.items[kept];
        list->specs.items[kept] = spec;
        spec->event.index = (uint32_t)kept++;
    }
    event_list_truncate(list, kept);
}

static void form_group(struct event_list *list, size_t first, const char *name) {
    struct event_spec *leader = list->specs.items[first];
    const struct event_spec *confined = NULL;
    leader->event.group_size = (uint32_t)(list->specs.count - first);
    leader->event.group_name = *name ? str_copy(name) : NULL;
    for (size_t i = first; i < list->specs.count; i++) {
        struct event_spec *spec = list->specs.items[i];
        spec->event.group_leader = (uint32_t)first;
        if (confining_pmu(spec))
            confined = spec;
        if (spec == leader)
            continue;
        // The kernel takes these from the leader, and refuses them elsewhere.
        leader->event.attr.pinned |= spec->event.attr.pinned;
        leader->event.attr.exclusive |= spec->event.attr.exclusive;
        spec->event.attr.pinned = spec->event.attr.exclusive = false;
    }
    for (size_t i = first; confined && i < list->specs.count; i++) {
        struct event_spec *spec = list->specs.items[i];
        if (spec->cpus.count)
            continue;
        spec->uncore = confined->uncore;
        VEC_EACH (cpu, &confined->cpus)
            vec_push(&spec->cpus, *cpu);
    }
}

// A group cannot span PMUs, so on a hybrid CPU it becomes one group for each kind of core.
static struct error *parse_group(struct parser *parser, const char *name) {
    const char *members = parser->at, *close = members + unquoted_span(members, "}");
    if (!*close)
        return error_new("'{%s' lacks its closing '}'", members);
    const char *end = close + (close[1] == ':' ? 2 : 1);
    AUTO_FREE char *modifiers = str_copy_n(end, word_length(end));
    struct event_list *list = parser->list;
    size_t first = list->specs.count;
    uint32_t position = list->positions;
    TRY(parse_members(parser, modifiers));
    AUTO_NAMES struct string_pool pmus = {0};
    for (size_t i = first; i < list->specs.count; i++)
        if (confining_pmu(list->specs.items[i]))
            string_pool_number(&pmus, list->specs.items[i]->pmu);
    if (pmus.strings.count)
        event_list_truncate(list, first);
    else
        form_group(list, first, name);
    VEC_EACH (pmu, &pmus.strings) {
        first = list->specs.count;
        list->positions = position;
        parser->at = members;
        TRY(parse_members(parser, modifiers));
        keep_only(list, first, *pmu);
        form_group(list, first, name);
    }
    parser->at = end + strlen(modifiers);
    return NULL;
}

static struct error *parse_list(struct parser *parser) {
    do {
        size_t length = word_length(parser->at);
        AUTO_FREE char *name = parser->at[length] == '{' ? take_text(parser, length) : NULL;
        TRY(take(parser, '{') ? parse_group(parser, name ? name : "") : parse_event(parser, ""));
    } while (take(parser, ','));
    return *parser->at ? error_new("unexpected '%s'; put commas between events", parser->at) : NULL;
}

struct error *event_list_parse(struct event_list *list, const struct kernel *kernel,
                               const char *text) {
    AUTO_PMUS struct pmus pmus = {0};
    struct parser parser = {list, kernel, &pmus, text + strspn(text, spaces)};
    list->last_parsed = list->specs.count;
    struct error *error = parse_list(&parser);
    if (error)
        event_list_truncate(list, list->last_parsed);
    return error;
}

// Whether there are counters shows only on opening, which adds the note.
struct error *event_list_add_default(struct event_list *list, const struct kernel *kernel,
                                     struct notes *notes) {
    (void)notes;
    TRY(event_list_parse(list, kernel, "cycles"));
    for (size_t i = list->last_parsed; i < list->specs.count; i++) {
        struct event_spec *spec = list->specs.items[i];
        spec->or_cpu_clock = spec->most_precise = true;
        spec->event.attr.precise_ip = 3;
    }
    return NULL;
}
