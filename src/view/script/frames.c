#include "view/script/frames.h"

#include <endian.h>

#include "base/text.h"
#include "view/script/fields.h"

enum {
    ADDRESS_WIDTH = 16
};

// In `spellings`, each line of a location is this and then its text.
struct spelt_line {
    uint64_t address; // that was printed last, and is still in the text
    uint32_t length;
    bool is_last, steps_back;
    bool ends_stack; // by --stop-bt
};

void frame_printer_deinit(struct frame_printer *printer) {
    vec_free(&printer->spelt_at);
    output_deinit(&printer->spellings);
}

bool function_has_name(const struct function *function) {
    return function->kind != FUNCTION_STRIPPED && function->kind != FUNCTION_UNKNOWN;
}

static void put_function(const struct function *function, bool with_offset, uint64_t offset,
                         struct output *out) {
    output_text(out, function_has_name(function) ? function->name : "[unknown]");
    if (with_offset && function_has_name(function) && function->kind != FUNCTION_MARKER) {
        output_str(out, "+0x");
        output_hex(out, offset, 0);
    }
}

void frames_print_symbol(const struct frame_printer *printer, uint32_t location, bool with_offset,
                         struct output *out) {
    const struct place *place = names_place(printer->names, location);
    put_function(place_symbol(place), with_offset, place->symbol_offset, out);
}

static bool is_code(const struct location *location) {
    return location->kind == LOCATION_EXACT || location->kind == LOCATION_RETURN;
}

static void put_module(const struct frame_printer *printer, const struct location *location,
                       uint64_t back, struct output *out) {
    unsigned fields = printer->fields;
    if (!(fields & FIELD_MODULE))
        return;
    const struct module_identity *identity = &location->module->identity;
    output_str(out, " (");
    bool has_other_path = printer->kernel_path && identity->kind == MODULE_KERNEL;
    output_text(out, !is_code(location) ? "[unknown]"
                     : has_other_path   ? printer->kernel_path
                                        : identity->path);
    if (fields & FIELD_MODULE_OFFSET && is_code(location) && identity->kind != MODULE_KERNEL &&
        identity->kind != MODULE_NAMELESS) {
        output_str(out, "+0x");
        output_hex(out, location->offset - back, 0);
    }
    output_char(out, ')');
}

void frames_print_module(const struct frame_printer *printer, uint32_t location,
                         struct output *out) {
    put_module(printer, stacks_location(printer->stacks, location), 0, out);
}

static void put_source_line(const struct frame_printer *printer, const struct place *place,
                            const struct frame *frame, struct output *out) {
    if (!(printer->fields & FIELD_SOURCE_LINE) || frame->function->kind == FUNCTION_MARKER)
        return;
    output_str(out, "\n  ");
    if (frame->file) {
        output_text(out, printer->full_source_paths ? frame->file : path_base(frame->file));
        output_char(out, ':');
        output_decimal(out, frame->line, 0);
    } else {
        output_text(out, frame->function->module->name);
        output_char(out, '[');
        output_hex(out, place->link_address, 0);
        output_char(out, ']');
    }
}

// perf shows a return address that it unwound itself one byte back, inside the call.
static bool steps_back(const struct frame_printer *printer, const struct location *location) {
    return printer->unwinds && location->kind == LOCATION_RETURN &&
           location->cpumode == PERF_RECORD_MISC_USER;
}

static void spell(struct frame_printer *printer, uint32_t id) {
    struct output *out = &printer->spellings;
    const struct location *location = stacks_location(printer->stacks, id);
    const struct place *place = names_place(printer->names, id);
    bool back = steps_back(printer, location);
    for (uint32_t i = printer->shows_stack ? 0 : place->frame_count - 1; i < place->frame_count;
         i++) {
        bool is_last = i + 1 == place->frame_count;
        output_extend(out, sizeof(struct spelt_line));
        size_t start = out->size;
        output_printf(out, "%c%*d", printer->shows_stack ? '\t' : ' ', ADDRESS_WIDTH, 0);
        if (printer->fields & FIELD_SYMBOL) {
            output_char(out, ' ');
            put_function(place->frames[i].function, printer->fields & FIELD_SYMBOL_OFFSET,
                         place->symbol_offset - back, out);
        }
        if (is_last)
            put_module(printer, location, back, out);
        put_source_line(printer, place, &place->frames[printer->shows_stack ? i : 0], out);
        if (printer->shows_stack)
            output_str(out, is_last ? "\n" : " (inlined)\n");
        struct spelt_line line = {0, (uint32_t)(out->size - start), is_last, back, false};
        VEC_EACH (name, &printer->last_frames)
            line.ends_stack |= function_is_called(place->frames[i].function, *name);
        memcpy(out->data + start - sizeof line, &line, sizeof line);
    }
}

static inline char *spelling_of(struct frame_printer *printer, uint32_t location) {
    if (location >= printer->spelt_at.count)
        vec_resize(&printer->spelt_at, (size_t)location + 1);
    uint64_t *at = &printer->spelt_at.items[location];
    if (!*at) {
        *at = printer->spellings.size + 1;
        spell(printer, location);
    }
    return printer->spellings.data + *at - 1;
}

// Eight digits at once: each is spread to a byte of its own, and those above 9 become letters.
static void put_eight_digits(char *text, uint32_t value) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t digits = value;
    digits = (digits | digits << 16) & UINT64_C(0x0000ffff0000ffff);
    digits = (digits | digits << 8) & UINT64_C(0x00ff00ff00ff00ff);
    digits = (digits | digits << 4) & 0x0f * ones;
    uint64_t is_letter = (digits + 6 * ones) >> 4 & ones;
    digits = htobe64(digits + '0' * ones + is_letter * ('a' - '9' - 1));
    memcpy(text, &digits, sizeof digits);
}

static void put_address(char *text, uint64_t address) {
    put_eight_digits(text, (uint32_t)(address >> 32));
    put_eight_digits(text + 8, (uint32_t)address);
    memset(text, ' ', (size_t)__builtin_clzll(address | 1) / 4);
}

// False if the stack is to end here.
static inline bool put_lines(char *spelling, uint64_t address, struct output *out) {
    struct spelt_line line;
    do {
        memcpy(&line, spelling, sizeof line);
        if (line.address != address - line.steps_back) {
            line.address = address - line.steps_back;
            memcpy(spelling, &line, sizeof line);
            put_address(spelling + sizeof line + 1, line.address);
        }
        memcpy(output_extend(out, line.length), spelling + sizeof line, line.length);
        spelling += sizeof line + line.length;
    } while (!line.is_last && !line.ends_stack);
    return !line.ends_stack;
}

void frames_print(struct frame_printer *printer, const struct stream_item *item,
                  struct output *out) {
    const uint32_t *locations = item->stack->locations;
    if (!printer->shows_stack) {
        put_lines(spelling_of(printer, locations[0]), item->ip, out);
        return;
    }
    output_char(out, '\n');
    for (uint32_t i = 0; i < item->stack->depth; i++)
        if (!put_lines(spelling_of(printer, locations[i]), item->addresses[i], out))
            break;
}
