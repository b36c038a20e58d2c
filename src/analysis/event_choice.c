#include "analysis/event_choice.h"

#include "base/text.h"

static bool begins_with_name(const char *text, const char *typed) {
    return str_starts(text, typed) && strchr(":/,", text[strlen(typed)]);
}

bool event_name_matches(const char *name, const char *typed) {
    const char *slash = strchr(name, '/');
    return begins_with_name(name, typed) || (slash && begins_with_name(slash + 1, typed));
}

static void add_once(u32_vec *chosen, uint32_t event) {
    VEC_EACH (each, chosen)
        if (*each == event)
            return;
    vec_push(chosen, event);
}

static struct error *choose(const struct profile *profile, const char *typed, u32_vec *chosen) {
    AUTO_OUTPUT struct output names = {0};
    bool has_exact = false, found = false;
    VEC_EACH (event, &profile->events) {
        has_exact |= str_equal(event->name, typed);
        output_printf(&names, "%s%s", names.size ? ", " : "", event->name);
    }
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const char *name = profile->events.items[i].name;
        if (has_exact ? str_equal(name, typed) : event_name_matches(name, typed)) {
            add_once(chosen, i);
            found = true;
        }
    }
    return found ? NULL
                 : error_new("no event is called '%s'; the recording has %s", typed,
                             names.size ? output_string(&names) : "none");
}

struct error *profile_choose_events(const struct profile *profile, const char *list,
                                    u32_vec *chosen) {
    bool in_terms = false; // between the slashes of cpu/event=0x3c,umask=1/
    for (const char *start = list, *at = list;; at++) {
        in_terms ^= *at == '/';
        if (*at && (*at != ',' || in_terms))
            continue;
        AUTO_FREE char *typed = str_copy_n(start, (size_t)(at - start));
        TRY(choose(profile, typed, chosen));
        if (!*at)
            return NULL;
        start = at + 1;
    }
}
