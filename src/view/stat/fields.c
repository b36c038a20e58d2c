#include "view/stat/fields.h"

#include "base/text.h"

void field_print(struct output *out, const char *text, const char *separator) {
    if (!strstr(text, separator) && !strchr(text, '"')) {
        output_str(out, text);
        return;
    }
    output_char(out, '"');
    for (; *text; text++)
        output_repeat(out, *text, *text == '"' ? 2 : 1);
    output_char(out, '"');
}

void field_print_name(struct output *out, const char *text, const char *separator) {
    AUTO_OUTPUT struct output safe = {0};
    char first = text[strspn(text, " \"")];
    if (first && strchr("=+-@", first))
        output_char(&safe, '\'');
    output_text(&safe, text);
    field_print(out, output_string(&safe), separator);
}
