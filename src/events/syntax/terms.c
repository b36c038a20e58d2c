#include "events/syntax/terms.h"

#include <errno.h>

#include "base/text.h"
#include "events/generic.h"

struct term {
    const char *key, *value; // the value is NULL where there is no '='
};

typedef VEC(struct term) term_vec;

struct context {
    const struct kernel *kernel;
    const struct pmus *pmus;
    struct event_spec *spec;
    term_vec typed;
    char **name;
};

enum setting {
    PERIOD,
    FREQ,
    CONFIG,
    CONFIG1,
    CONFIG2,
    STACK_SIZE,
    MAX_STACK,
    INHERIT,
    NO_INHERIT,
    NAME,
    CALL_GRAPH,
    SETTING_COUNT
};

static const char *const settings[SETTING_COUNT] = {
    "period",    "freq",    "config",     "config1", "config2",   "stack-size",
    "max-stack", "inherit", "no-inherit", "name",    "call-graph"};

size_t unquoted_span(const char *text, const char *stops) {
    size_t length = 0;
    for (bool quoted = false; text[length] && (quoted || !strchr(stops, text[length])); length++)
        quoted ^= text[length] == '\'';
    return length;
}

bool parse_raw_code(const char *text, uint64_t *code) {
    if (*text != 'r')
        return false;
    text += str_starts(text, "r0x") ? 3 : 1;
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    errno = 0;
    *code = strtoull(text, NULL, 16);
    return digits && !text[digits] && !errno;
}

static char *trim(char *text) {
    text += strspn(text, " ");
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ')
        length--;
    if (length >= 2 && text[0] == '\'' && text[length - 1] == '\'') {
        text++;
        length -= 2;
    }
    text[length] = '\0';
    return text;
}

// Cuts up `text`.
static term_vec split_terms(char *text) {
    term_vec terms = {0};
    for (bool more = true; more;) {
        size_t length = unquoted_span(text, ",");
        more = text[length];
        text[length] = '\0';
        char *value = text, *key = trim(strsep(&value, "="));
        if (*key || value)
            vec_push(&terms, (struct term){key, value ? trim(value) : NULL});
        text += length + 1;
    }
    return terms;
}

static struct error *term_number(struct term term, uint64_t *number) {
    *number = 1;
    if (term.value && !parse_u64(term.value, number))
        return error_new("'%s' is not a whole number", term.value);
    return NULL;
}

static struct error *apply_text(char **member, struct term term) {
    if (!term.value || !*term.value)
        return error_new("it needs a value");
    free(*member);
    *member = str_copy(term.value);
    return NULL;
}

static struct error *apply_setting(struct context *context, enum setting setting,
                                   struct term term) {
    struct event_spec *spec = context->spec;
    struct perf_event_attr *attr = &spec->event.attr;
    if (setting == NAME || setting == CALL_GRAPH)
        return apply_text(setting == NAME ? context->name : &spec->call_graph, term);
    uint64_t number;
    TRY(term_number(term, &number));
    switch (setting) {
    case PERIOD:
    case FREQ:
        if (!term.value || !number || number > INT64_MAX)
            return error_new("it needs a value from 1 to 2^63 - 1");
        spec->own_period = true;
        attr->freq = setting == FREQ;
        attr->sample_period = number;
        return NULL;
    case STACK_SIZE:
    case MAX_STACK:
        if (number > UINT16_MAX)
            return error_new("its largest value is %d", UINT16_MAX);
        if (setting == STACK_SIZE)
            spec->stack_size = number;
        else
            attr->sample_max_stack = (uint16_t)number;
        return NULL;
    case INHERIT:
    case NO_INHERIT:
        spec->inherit = (setting == INHERIT) == (number != 0) ? INHERIT_YES : INHERIT_NO;
        return NULL;
    default:
        *(setting == CONFIG    ? &attr->config
          : setting == CONFIG1 ? &attr->config1
                               : &attr->config2) = number;
        return NULL;
    }
}

// A setting that all events have, or a field of the PMU's format.
static struct error *apply_field(struct context *context, struct term term, bool *known) {
    *known = true;
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (str_equal(term.key, settings[setting]))
            return error_wrap(apply_setting(context, setting, term), "%s", term.key);
    const char *pmu = context->spec->pmu;
    AUTO_FREE char *format = NULL;
    if (pmu && !strchr(term.key, '/'))
        format = kernel_text(context->kernel, PMU_FOLDER "/%s/format/%s", pmu, term.key);
    *known = format != NULL;
    if (!format)
        return NULL;
    uint64_t number;
    TRY(error_wrap(term_number(term, &number), "%s", term.key));
    return error_wrap(pmu_format_store(format, number, &context->spec->event.attr), "%s", term.key);
}

static bool was_typed(const struct context *context, const char *key) {
    VEC_EACH (term, &context->typed)
        if (str_equal(term->key, key))
            return true;
    return false;
}

static struct error *apply_alias(struct context *context, const char *alias, char *text) {
    AUTO_VEC term_vec terms = split_terms(text);
    VEC_EACH (term, &terms) {
        if (was_typed(context, term->key))
            continue;
        if (term->value && str_equal(term->value, "?"))
            return error_new("%s needs a value for '%s'", alias, term->key);
        bool known;
        TRY(apply_field(context, *term, &known));
        if (!known)
            return error_new("the kernel defines %s with the unknown term '%s'", alias, term->key);
    }
    pmu_alias_unit(context->kernel, alias, context->spec);
    return NULL;
}

static struct error *unknown_term(const struct context *context, const char *key) {
    struct suggestion nearest = {.typed = key};
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        suggestion_offer(&nearest, settings[setting]);
    AUTO_NAMES struct string_pool names = {0};
    if (context->spec->pmu) {
        kernel_list(context->kernel, &names, PMU_FOLDER "/%s/format", context->spec->pmu);
        pmu_aliases(context->kernel, context->spec->pmu, &names);
    }
    VEC_EACH (name, &names.strings)
        suggestion_offer(&nearest, *name);
    return suggestion_error(&nearest, "term", "see 'assay list'");
}

// A term without a value may be the event itself.
static struct error *apply_event_name(struct context *context, const char *name) {
    struct event_spec *spec = context->spec;
    struct generic_event generic;
    if (spec->core && generic_event_find(name, &generic) && generic.type != PERF_TYPE_SOFTWARE) {
        spec->event.attr.type = generic.type;
        spec->event.attr.config = generic.config;
        AUTO_FREE char *pmu = str_copy(spec->pmu);
        return pmu_adopt(context->kernel, context->pmus, pmu, true, spec);
    }
    AUTO_FREE char *terms = pmu_alias_terms(context->kernel, spec->pmu, name);
    if (terms)
        return apply_alias(context, name, terms);
    uint64_t code;
    if (!parse_raw_code(name, &code))
        return unknown_term(context, name);
    spec->event.attr.config = code;
    return NULL;
}

struct error *terms_apply(const struct kernel *kernel, const struct pmus *pmus, const char *text,
                          struct event_spec *spec, char **name) {
    AUTO_FREE char *copy = str_copy(text);
    AUTO_VEC term_vec terms = split_terms(copy);
    struct context context = {kernel, pmus, spec, terms, name};
    VEC_EACH (term, &terms) {
        bool known;
        TRY(apply_field(&context, *term, &known));
        if (!known)
            TRY(spec->pmu && !term->value ? apply_event_name(&context, term->key)
                                          : unknown_term(&context, term->key));
    }
    return NULL;
}
