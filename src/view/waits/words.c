#include "view/waits/words.h"

#include <stdio.h>

#include "base/text.h"

struct duration_text duration_text(uint64_t ns) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = (double)ns;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    struct duration_text made;
    snprintf(made.text, sizeof made.text, "%.*f %s",
             !unit || value >= 99.95 ? 0
             : value >= 9.995        ? 1
                                     : 2,
             value, units[unit]);
    return made;
}

void output_cut(struct output *out, const char *text, size_t width) {
    AUTO_OUTPUT struct output escaped = {0};
    output_text(&escaped, text);
    const char *start = output_string(&escaped), *end = start;
    size_t whole = text_width(text), shown = whole > width ? width - 1 : whole;
    for (size_t i = 0; i < shown && *end; i++)
        utf8_next(&end);
    output_bytes(out, start, (size_t)(end - start));
    if (whole > width)
        output_str(out, "…");
}

static char *joined(const struct command_line *line, bool with_options) {
    AUTO_VEC string_vec words = command_line_split(line);
    struct output text = {0};
    // A server may rewrite its first argument into a title, which is no path.
    output_str(&text, strchr(line->words, ' ') ? line->words : path_base(line->words));
    for (size_t i = 1; i < words.count; i++) {
        if (!with_options && *words.items[i] == '-')
            output_str(&text, str_ends(output_string(&text), " …") ? "" : " …");
        else if (*words.items[i])
            output_printf(&text, " %s", words.items[i]);
    }
    return output_take(&text);
}

char *command_line_text(const struct command_line *line) {
    return joined(line, true);
}

void output_command_line(struct output *out, const struct command_line *line, size_t width) {
    AUTO_FREE char *whole = joined(line, true);
    AUTO_FREE char *operands = joined(line, false);
    output_cut(out, text_width(whole) <= width ? whole : operands, width);
}
