#include "profile/pattern.h"

#include <regex.h>

#include "base/text.h"

enum verdict {
    UNTESTED,
    MATCHES,
    DIFFERS
};

struct pattern {
    regex_t regex;
    char *text;
    VEC(uint8_t) verdicts; // by function id
};

static char *escape_markers(const char *text) {
    AUTO_OUTPUT struct output escaped = {0};
    for (const char *at = text; *at; at++) {
        if (*at == '[' && (at == text || at[-1] == '|')) {
            const char *end = at + 1 + strcspn(at + 1, "[]");
            if (*end == ']' && (!end[1] || end[1] == '|'))
                output_char(&escaped, '\\');
        }
        output_char(&escaped, *at);
    }
    return output_take(&escaped);
}

struct error *pattern_create(const char *option, const char *text, struct pattern **pattern) {
    *pattern = NULL;
    if (!text)
        return NULL;
    AUTO_FREE struct pattern *made = NEW(struct pattern);
    AUTO_FREE char *escaped = escape_markers(text);
    int code = regcomp(&made->regex, escaped, REG_EXTENDED | REG_NOSUB);
    if (code) {
        char cause[128];
        regerror(code, &made->regex, cause, sizeof cause);
        return error_new("%s '%s' is not a valid regular expression (%s); put a backslash before "
                         "( [ * and + to match them as text",
                         option, text, cause);
    }
    made->text = str_copy(text);
    *pattern = TAKE(made);
    return NULL;
}

void pattern_destroy(struct pattern *pattern) {
    if (!pattern)
        return;
    regfree(&pattern->regex);
    free(pattern->text);
    vec_free(&pattern->verdicts);
    free(pattern);
}

// A name that was pasted whole matches too, whatever its punctuation means to a regex.
static bool test(const struct pattern *pattern, const struct function *function) {
    return function_is_called(function, pattern->text) ||
           regexec(&pattern->regex, function->name, 0, NULL, 0) == 0 ||
           (function->label != function->name &&
            regexec(&pattern->regex, function->label, 0, NULL, 0) == 0);
}

bool pattern_matches(struct pattern *pattern, const struct function *function) {
    if (function->id >= pattern->verdicts.count)
        vec_resize(&pattern->verdicts, (size_t)function->id + 1);
    uint8_t *verdict = &pattern->verdicts.items[function->id];
    if (*verdict == UNTESTED)
        *verdict = test(pattern, function) ? MATCHES : DIFFERS;
    return *verdict == MATCHES;
}

uint32_t pattern_find(struct pattern *pattern, const struct names *names, const uint32_t *ids,
                      uint32_t count) {
    uint32_t at = 0;
    while (at < count && !pattern_matches(pattern, names_function(names, ids[at])))
        at++;
    return at;
}

void pattern_forget(struct pattern *pattern) {
    if (pattern)
        pattern->verdicts.count = 0;
}
