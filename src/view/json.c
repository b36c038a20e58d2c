#include "view/json.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

static bool is_plain(char c) {
    return (uint8_t)c >= 0x20 && (uint8_t)c < 0x7f && c != '"' && c != '\\';
}

// Shown raw, these reorder the text around them.
static bool is_bidirectional_control(uint32_t character) {
    return character == 0x61c || character == 0x200e || character == 0x200f ||
           (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

static void put_string(struct output *out, const char *text) {
    output_char(out, '"');
    while (*text) {
        const char *run = text;
        while (is_plain(*text))
            text++;
        output_bytes(out, run, (size_t)(text - run));
        if (!*text)
            break;
        uint32_t character = utf8_next(&text);
        if (character == '"' || character == '\\')
            output_printf(out, "\\%c", (char)character);
        else if (character < 0xa0 || is_bidirectional_control(character))
            output_printf(out, "\\u%04x", character);
        else
            output_utf8(out, character);
    }
    output_char(out, '"');
}

static struct output *begin_value(struct json *json, const char *key) {
    if (json->after_value)
        output_char(json->out, ',');
    if (key) {
        put_string(json->out, key);
        output_char(json->out, ':');
    }
    json->after_value = true;
    return json->out;
}

void json_object(struct json *json, const char *key) {
    output_char(begin_value(json, key), '{');
    json->after_value = false;
}

void json_end_object(struct json *json) {
    output_char(json->out, '}');
    json->after_value = true;
}

void json_array(struct json *json, const char *key) {
    output_char(begin_value(json, key), '[');
    json->after_value = false;
}

void json_end_array(struct json *json) {
    output_char(json->out, ']');
    json->after_value = true;
}

void json_string(struct json *json, const char *key, const char *value) {
    if (value)
        put_string(begin_value(json, key), value);
    else
        json_null(json, key);
}

void json_u64(struct json *json, const char *key, uint64_t value) {
    output_decimal(begin_value(json, key), value, 0);
}

void json_i64(struct json *json, const char *key, int64_t value) {
    if (value >= 0)
        json_u64(json, key, (uint64_t)value);
    else
        output_printf(begin_value(json, key), "%" PRId64, value);
}

void json_double(struct json *json, const char *key, double value, int decimals) {
    if (isfinite(value))
        output_printf(begin_value(json, key), "%.*f", decimals, value);
    else
        json_null(json, key);
}

void json_bool(struct json *json, const char *key, bool value) {
    output_str(begin_value(json, key), value ? "true" : "false");
}

void json_null(struct json *json, const char *key) {
    output_str(begin_value(json, key), "null");
}

void json_finish(struct json *json) {
    output_char(json->out, '\n');
    json->after_value = false;
}

void json_strings(struct json *json, const char *key, char *const *values, size_t count) {
    json_array(json, key);
    for (size_t i = 0; i < count; i++)
        json_string(json, NULL, values[i]);
    json_end_array(json);
}
