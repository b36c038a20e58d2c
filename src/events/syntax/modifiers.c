#include "events/syntax/modifiers.h"

static const char letters[] = "ukhIGHpPSDWe";

bool modifiers_valid(const char *text) {
    return !text[strspn(text, letters)];
}

static bool has(const char *text, char letter) {
    return strchr(text, letter) != NULL;
}

struct error *modifiers_apply(struct event_spec *spec, const char *text) {
    if (!modifiers_valid(text))
        return error_new("unknown modifier '%c'; the modifiers are %s", text[strspn(text, letters)],
                         letters);
    struct perf_event_attr *attr = &spec->event.attr;
    if (strpbrk(text, "ukh")) {
        spec->chose_privilege = true;
        attr->exclude_user = !has(text, 'u');
        attr->exclude_kernel = !has(text, 'k');
        attr->exclude_hv = !has(text, 'h');
    }
    if (strpbrk(text, "GH")) {
        spec->chose_guest = true;
        attr->exclude_guest = !has(text, 'G');
        attr->exclude_host = !has(text, 'H');
    }
    unsigned precision = 0;
    for (const char *letter = text; *letter; letter++)
        precision += *letter == 'p';
    if (precision > 3)
        return error_new("the highest precision is :ppp");
    spec->most_precise = has(text, 'P');
    attr->precise_ip = (spec->most_precise ? 3 : precision) & 3;
    attr->exclude_idle = has(text, 'I');
    attr->pinned = has(text, 'D');
    attr->exclusive = has(text, 'e');
    spec->sample_read = has(text, 'S');
    spec->weak_group = has(text, 'W');
    return NULL;
}

void event_spec_name_modifiers(struct event_spec *spec, const char *modifiers) {
    if (!*modifiers)
        return;
    AUTO_FREE char *name = spec->event.name;
    const char *slash = strrchr(name, '/'), *colon = strrchr(name, ':');
    bool joins = (slash && modifiers_valid(slash + 1)) || (colon && modifiers_valid(colon + 1));
    spec->event.name = str_format("%s%s%s", name, joins ? "" : ":", modifiers);
}
