#include "view/annotate/listing.h"

#include <inttypes.h>

#include "base/text.h"

enum {
    CONTEXT_INSTRUCTIONS = 12, // kept on each side of a sample
    CONTEXT_LINES = 3,
    SHORTEST_FOLD = 4,
    RAW_BYTES_WIDTH = 24
};

struct writer {
    struct code_listing listing;
    const struct annotation *annotation;
    const struct listing_options *options;
};

PRINTF_LIKE(2, 3) static const char *format(struct writer *writer, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    AUTO_FREE char *text = str_vformat(pattern, arguments);
    va_end(arguments);
    return arena_string(&writer->listing.arena, text, strlen(text));
}

static void add(struct writer *writer, struct listing_line line) {
    if (!line.margin)
        line.margin = "";
    writer->listing.margin_width = max_u64(writer->listing.margin_width, strlen(line.margin));
    vec_push(&writer->listing.lines, line);
}

static const char *shown_path(const struct writer *writer, const char *path) {
    return writer->options->full_paths ? path : path_base(path);
}

static void add_instruction(struct writer *writer, const struct instruction *instruction) {
    AUTO_OUTPUT struct output text = {0};
    if (writer->options->raw_bytes) {
        for (uint32_t i = 0; i < instruction->size; i++)
            output_printf(&text, "%02x ", instruction->bytes[i]);
        output_repeat(&text, ' ', RAW_BYTES_WIDTH - min_u64(text.size, RAW_BYTES_WIDTH));
    }
    if (instruction->text) {
        int mnemonic = (int)strcspn(instruction->text, " ");
        output_printf(&text, "%-*.*s%s", instruction->text[mnemonic] ? 7 : 0, mnemonic,
                      instruction->text, instruction->text + mnemonic);
    }
    if (instruction->target_name)
        output_printf(&text, " <%s>", instruction->target_name);
    add(writer, (struct listing_line){.kind = LISTING_INSTRUCTION,
                                      .margin = format(writer, "%" PRIx64, instruction->address),
                                      .text = format(writer, "%s", output_string(&text)),
                                      .cost = &instruction->cost,
                                      .instruction = instruction});
}

static void add_source(struct writer *writer, uint32_t file, uint32_t number,
                       struct listing_line line) {
    const char *text = source_file_line(&writer->annotation->files.items[file].source, number);
    line.kind = LISTING_SOURCE;
    line.margin = format(writer, "%" PRIu32, number);
    line.text = text ? text : "";
    add(writer, line);
}

// "vec.h: dot, inlined at main.c:40"
static void add_origin(struct writer *writer, const struct instruction *instruction) {
    const struct source_frame *inner = instruction->frames, *caller = inner + 1;
    const char *text = shown_path(writer, inner->file);
    if (instruction->frame_count > 1) {
        text = format(writer, "%s: %s, inlined", text, inner->function ? inner->function : "code");
        if (caller->file)
            text = format(writer, "%s at %s:%" PRIu32, text, shown_path(writer, caller->file),
                          caller->line);
    }
    add(writer, (struct listing_line){.kind = LISTING_FILE, .text = text});
}

static bool same_origin(const struct instruction *a, const struct instruction *b) {
    return a->frame_count == b->frame_count && a->frames[0].file == b->frames[0].file &&
           (a->frame_count == 1 || (a->frames[0].function == b->frames[0].function &&
                                    a->frames[1].line == b->frames[1].line));
}

// How many instructions from `at` on are far from any sample; `next_hot` is the first with one.
static size_t foldable(const struct annotation *annotation, size_t at, size_t *next_hot) {
    size_t count = annotation->instructions.count;
    *next_hot = at;
    while (*next_hot < count && !code_cost_any(&annotation->instructions.items[*next_hot].cost))
        ++*next_hot;
    size_t lead = *next_hot < count ? CONTEXT_INSTRUCTIONS : 0;
    return *next_hot - at >= lead + SHORTEST_FOLD ? *next_hot - at - lead : 0;
}

static void list_by_address(struct writer *writer, bool with_source) {
    const struct annotation *annotation = writer->annotation;
    const struct instruction *previous = NULL; // the last that had a line
    for (size_t at = 0, shown_until = 0; at < annotation->instructions.count; at++) {
        if (!writer->options->no_fold && at >= shown_until) {
            size_t folded = foldable(annotation, at, &shown_until);
            if (folded) {
                add(writer,
                    (struct listing_line){
                        .kind = LISTING_GAP,
                        .text = format(writer, "... %zu instructions without samples", folded)});
                previous = NULL;
                at += folded - 1;
                shown_until++;
                continue;
            }
            shown_until++;
        }
        const struct instruction *instruction = &annotation->instructions.items[at];
        if (code_cost_any(&instruction->cost))
            shown_until = at + 1 + CONTEXT_INSTRUCTIONS;
        if (with_source && instruction->line != NO_INDEX) {
            const struct annotated_line *line = &annotation->lines.items[instruction->line];
            bool moved = !previous || !same_origin(previous, instruction);
            if (moved)
                add_origin(writer, instruction);
            if (moved || previous->line != instruction->line)
                add_source(writer, line->file, line->number, (struct listing_line){0});
            previous = instruction;
        }
        add_instruction(writer, instruction);
    }
}

static int by_line_and_address(const void *a, const void *b) {
    const struct instruction *left = *(const struct instruction *const *)a;
    const struct instruction *right = *(const struct instruction *const *)b;
    int order = compare_u64(left->line, right->line);
    return order ? order : compare_u64(left->address, right->address);
}

// The lines from `first` up to `end` that the file has, as context.
static void add_context(struct writer *writer, uint32_t file, uint64_t first, uint64_t end) {
    end = min_u64(end, writer->annotation->files.items[file].source.lines.count + 1);
    for (uint64_t number = first; number < end; number++)
        add_source(writer, file, (uint32_t)number, (struct listing_line){0});
}

// What lies between two listed lines, either of which may be NULL.
static void add_between(struct writer *writer, const struct annotated_line *before,
                        const struct annotated_line *after) {
    bool same_file = before && after && before->file == after->file;
    if (same_file && after->number - before->number <= 2 * CONTEXT_LINES + 2) {
        add_context(writer, after->file, (uint64_t)before->number + 1, after->number);
        return;
    }
    if (before) {
        uint64_t next = (uint64_t)before->number + 1;
        add_context(writer, before->file, next, next + CONTEXT_LINES);
    }
    if (!after)
        return;
    const char *path = shown_path(writer, writer->annotation->files.items[after->file].path);
    if (same_file)
        add(writer, (struct listing_line){.kind = LISTING_GAP, .text = "..."});
    else
        add(writer, (struct listing_line){.kind = LISTING_FILE,
                                          .text = after->file ? format(writer, "%s, inlined", path)
                                                              : path});
    add_context(writer, after->file, after->number - min_u64(after->number - 1, CONTEXT_LINES),
                after->number);
}

static void list_by_line(struct writer *writer) {
    const struct annotation *annotation = writer->annotation;
    AUTO_VEC VEC(const struct instruction *) sorted = {0};
    VEC_EACH (instruction, &annotation->instructions)
        vec_push(&sorted, instruction);
    vec_sort(&sorted, by_line_and_address);

    const struct annotated_line *previous = NULL;
    size_t at = 0;
    for (; at < sorted.count && sorted.items[at]->line != NO_INDEX; at++) {
        const struct annotated_line *line = &annotation->lines.items[sorted.items[at]->line];
        bool hot = code_cost_any(&line->cost);
        if (line != previous && (hot || writer->options->no_fold)) {
            add_between(writer, previous, line);
            add_source(writer, line->file, line->number,
                       annotation->disassembled ? (struct listing_line){.line_cost = &line->cost}
                                                : (struct listing_line){.cost = &line->cost});
            previous = line;
        }
        if (hot && annotation->disassembled)
            add_instruction(writer, sorted.items[at]);
    }
    add_between(writer, previous, NULL);
    for (bool headed = false; at < sorted.count; at++) {
        if (!code_cost_any(&sorted.items[at]->cost))
            continue;
        if (!headed)
            add(writer, (struct listing_line){.kind = LISTING_FILE, .text = "without a line"});
        headed = true;
        add_instruction(writer, sorted.items[at]);
    }
}

struct code_listing code_listing_make(const struct annotation *annotation,
                                      const struct listing_options *options) {
    struct writer writer = {.annotation = annotation, .options = options};
    if ((options->no_source && !annotation->interpreted) || !annotation->lines.count)
        list_by_address(&writer, false);
    else if (options->by_line || !annotation->disassembled)
        list_by_line(&writer);
    else
        list_by_address(&writer, true);
    return writer.listing;
}

void code_listing_deinit(struct code_listing *listing) {
    vec_free(&listing->lines);
    arena_deinit(&listing->arena);
}

const char *listing_jump_marks(const struct listing_line *line) {
    static const char *const marks[2][3] = {{"  ", " ^", " v"}, {"> ", ">^", ">v"}};
    const struct instruction *instruction = line->instruction;
    if (!instruction)
        return "  ";
    int direction = instruction->target > instruction->address ? 2 : 1;
    return marks[instruction->is_target][instruction->target_index == NO_INDEX ? 0 : direction];
}

struct weights listing_line_sum(const struct listing_line *line) {
    struct weights sum = {0};
    if (line->line_cost) {
        sum = line->line_cost->self;
        weights_add(&sum, &line->line_cost->calls);
    }
    return sum;
}

bool listing_has_line_sums(const struct code_listing *listing) {
    VEC_EACH (line, &listing->lines)
        if (line->line_cost)
            return true;
    return false;
}

double measure_percent(const struct annotation_measure *measure,
                       const struct annotation *annotation, const struct weights *part,
                       const struct weights *function) {
    const struct weights *whole = measure->of_event ? &annotation->event_total : function;
    if (!measure->of_hits)
        return weights_percent(part, whole);
    return whole->samples ? 100.0 * (double)part->samples / (double)whole->samples : 0;
}

double listing_percent(const struct annotation *annotation, const struct weights *part) {
    return weights_percent(part, &(struct weights){.scaled = code_cost_sum(&annotation->cost)});
}
