#include <inttypes.h>

#include "base/text.h"
#include "view/annotate/print.h"

// An instruction of one of the annotations. They have the same ones if the code was disassembled;
// otherwise each has only the addresses that its event hit.
struct cell {
    const struct annotation *annotation;
    const struct instruction *instruction;
    size_t column;
};

static int by_address_and_column(const void *a, const void *b) {
    const struct cell *left = a, *right = b;
    int order = compare_u64(left->instruction->address, right->instruction->address);
    return order ? order : compare_u64(left->column, right->column);
}

static int column_width(const struct annotation_style *style) {
    return style->listing.measure.unit == SHOW_PERIOD ? 12 : 8;
}

static void print_title(struct annotation *const *annotations, size_t count,
                        const struct annotation_style *style, struct output *out) {
    static const char *const units[] = {
        [SHOW_PERCENT] = "Percent", [SHOW_SAMPLES] = "Samples", [SHOW_PERIOD] = "Period"};
    AUTO_OUTPUT struct output title = {0};
    output_printf(&title, " %-*s|\tSource code & Disassembly of ", (int)count * column_width(style),
                  units[style->listing.measure.unit]);
    output_text(&title, annotations[0]->module);
    for (size_t i = 0; i < count; i++) {
        output_str(&title, i ? ", " : " for ");
        output_text(&title, annotations[i]->event);
    }
    output_printf(&title, " (%" PRIu64 " samples, percent: %s %s)",
                  annotations[0]->cost.self.samples,
                  style->listing.measure.of_event ? "global" : "local",
                  style->listing.measure.of_hits ? "hits" : "period");
    output_printf(out, "%s\n", output_string(&title));
    output_repeat(out, '-', text_width(output_string(&title)));
    output_char(out, '\n');
}

static void print_cell(const struct cell *cell, const struct annotation_style *style,
                       struct output *out) {
    const struct annotation_measure *measure = &style->listing.measure;
    struct weights self = cell ? cell->instruction->cost.self : (struct weights){0};
    double percent =
        cell ? measure_percent(measure, cell->annotation, &self, &cell->annotation->cost.self) : 0;
    bool coloured = style->colour && percent >= 0.5;
    if (coloured)
        output_str(out, percent >= 5 ? "\033[31m" : "\033[32m");
    if (measure->unit == SHOW_PERCENT)
        output_printf(out, " %*.2f", column_width(style) - 1, percent);
    else
        output_printf(out, " %*" PRIu64, column_width(style) - 1,
                      measure->unit == SHOW_SAMPLES ? self.samples : self.scaled);
    if (coloured)
        output_str(out, "\033[m");
}

static void print_code(const struct cell *cell, const struct annotation_style *style,
                       struct output *out) {
    const struct instruction *instruction = cell->instruction;
    output_printf(out, " :   %" PRIx64 ":   ", instruction->address);
    for (uint32_t i = 0; style->listing.raw_bytes && i < instruction->size; i++)
        output_printf(out, "%02x ", instruction->bytes[i]);
    const char *text = instruction->text ? instruction->text : "";
    int mnemonic = (int)strcspn(text, " ");
    output_printf(out, "%-*.*s%s", text[mnemonic] ? 6 : 0, mnemonic, text, text + mnemonic);
    if (instruction->target_name) {
        output_str(out, " <");
        output_text(out, instruction->target_name);
        output_char(out, '>');
    }
    const struct source_frame *frame = instruction->frames;
    if (style->listing.by_line && frame->file && instruction->cost.self.samples) {
        output_str(out, " // ");
        output_text(out, style->listing.full_paths ? frame->file : path_base(frame->file));
        output_printf(out, ":%" PRIu32, frame->line);
    }
    output_char(out, '\n');
}

// Prints the source line, unless it is that of the instruction before.
static void print_source(const struct cell *cell, const struct cell *before, int margin,
                         struct output *out) {
    const struct source_frame *frame = cell->instruction->frames;
    const struct source_frame *last = before ? before->instruction->frames : NULL;
    if (cell->instruction->line == NO_INDEX ||
        (last && last->line == frame->line && last->file && str_equal(last->file, frame->file)))
        return;
    const char *source = annotation_source(cell->annotation,
                                           &cell->annotation->lines.items[cell->instruction->line]);
    if (!source)
        return;
    output_printf(out, "%*s : %-4" PRIu32 " ", margin, "", frame->line);
    output_text(out, source + strspn(source, " "));
    output_char(out, '\n');
}

void annotation_print_columns(struct annotation *const *annotations, size_t count,
                              const struct annotation_style *style, struct output *out) {
    AUTO_VEC VEC(struct cell) cells = {0};
    for (size_t i = 0; i < count; i++)
        VEC_EACH (instruction, &annotations[i]->instructions)
            vec_push(&cells, (struct cell){annotations[i], instruction, i});
    if (!cells.count)
        return;
    vec_sort(&cells, by_address_and_column);

    int margin = (int)count * column_width(style);
    print_title(annotations, count, style, out);
    output_printf(out, "%*s : 0    %016" PRIx64 " <", margin, "",
                  cells.items->instruction->address);
    output_text(out, annotations[0]->sym);
    output_str(out, ">:\n");
    const struct cell *end = cells.items + cells.count, *before = NULL;
    for (const struct cell *cell = cells.items; cell < end;) {
        const struct cell *first = cell;
        if (!style->listing.no_source)
            print_source(first, before, margin, out);
        for (size_t column = 0; column < count; column++) {
            bool present = cell < end && cell->column == column &&
                           cell->instruction->address == first->instruction->address;
            print_cell(present ? cell++ : NULL, style, out);
        }
        print_code(first, style, out);
        before = first;
    }
}
