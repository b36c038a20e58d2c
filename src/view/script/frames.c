// The text of a location is made once, by the first worker that meets it, and copied each time that
// it is printed.
#include "view/script/frames.h"

#include <endian.h>

#include "base/text.h"
#include "base/threads/once.h"
#include "view/script/fields.h"

enum {
    ADDRESS_WIDTH = 16,
    KEPT_STACKS = 4,
    MOST_KEPT_FRAMES = 256,
    MOST_KEPT_TEXT = 32 << 10,
    PREFETCHED_FRAMES = 8,
    PAGE_SLOTS = 1 << 13
};

// The spelling of a location has this before the text of each of its lines.
struct spelt_line {
    uint64_t address; // that the text has; in another process it may be another
    uint32_t length;
    bool is_last, steps_back;
    bool ends_stack; // by --stop-bt
};

typedef _Atomic(const char *) spelling_slot;

// The outermost frames of a thread's last sample, of which its next one mostly has many too. The
// outermost is at 0, and the text fills its array from the end.
struct last_stack {
    uint32_t depth;
    uint32_t locations[MOST_KEPT_FRAMES];
    uint64_t addresses[MOST_KEPT_FRAMES];
    uint32_t sizes[MOST_KEPT_FRAMES + 1]; // of the text of so many frames
    char text[MOST_KEPT_TEXT];
};

struct speller {
    struct arena kept;
    struct output draft, frame;
    struct last_stack *last; // KEPT_STACKS of them, by thread
    char apart[64];          // from the next one's cache line
};

struct spellings {
    _Atomic(spelling_slot *) pages[(1 << LOCATION_ID_BITS) / PAGE_SLOTS]; // by location
    size_t speller_count;
    struct speller spellers[]; // one for each worker
};

struct frame_printer *frame_printer_create(const struct workspace *workspace, struct names *names,
                                           struct frame_style style) {
    size_t count = workers_count(workspace->workers);
    struct spellings *spellings = mem_zeroed(1, sizeof *spellings + count * sizeof(struct speller));
    spellings->speller_count = count;
    struct frame_printer printer = {workspace->stacks, names, style, spellings};
    return mem_copy(&printer, sizeof printer);
}

void frame_printer_destroy(struct frame_printer *printer) {
    struct spellings *spellings = printer->spellings;
    for (size_t i = 0; i * PAGE_SLOTS < stacks_location_count(printer->stacks); i++)
        free(spellings->pages[i]);
    for (size_t i = 0; i < spellings->speller_count; i++) {
        arena_deinit(&spellings->spellers[i].kept);
        output_deinit(&spellings->spellers[i].draft);
        output_deinit(&spellings->spellers[i].frame);
        free(spellings->spellers[i].last);
    }
    free(spellings);
    free(printer);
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

static void put_module(const struct frame_printer *printer, const struct location *location,
                       uint64_t back, struct output *out) {
    unsigned fields = printer->style.fields;
    if (!(fields & FIELD_MODULE))
        return;
    const struct module_identity *identity = &location->module->identity;
    output_str(out, " (");
    bool has_other_path = printer->style.kernel_path && identity->kind == MODULE_KERNEL;
    output_text(out, !location_is_code(location) ? "[unknown]"
                     : has_other_path            ? printer->style.kernel_path
                                                 : identity->path);
    if (fields & FIELD_MODULE_OFFSET && location_is_code(location) &&
        identity->kind != MODULE_KERNEL && identity->kind != MODULE_NAMELESS) {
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
    if (!(printer->style.fields & FIELD_SOURCE_LINE) || frame->function->kind == FUNCTION_MARKER)
        return;
    output_str(out, "\n  ");
    if (frame->file) {
        output_text(out, printer->style.full_source_paths ? frame->file : path_base(frame->file));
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
    return printer->style.unwinds && location->kind == LOCATION_RETURN &&
           location->cpumode == PERF_RECORD_MISC_USER;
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

static void spell(const struct frame_printer *printer, const struct location *location,
                  const struct place *place, uint64_t address, struct output *out) {
    const struct frame_style *style = &printer->style;
    bool back = steps_back(printer, location);
    for (uint32_t i = style->shows_stack ? 0 : place->frame_count - 1; i < place->frame_count;
         i++) {
        bool is_last = i + 1 == place->frame_count;
        output_extend(out, sizeof(struct spelt_line));
        size_t start = out->size;
        output_char(out, style->shows_stack ? '\t' : ' ');
        put_address(output_extend(out, ADDRESS_WIDTH), address - back);
        if (style->fields & FIELD_SYMBOL) {
            output_char(out, ' ');
            put_function(place->frames[i].function, style->fields & FIELD_SYMBOL_OFFSET,
                         place->symbol_offset - back, out);
        }
        if (is_last)
            put_module(printer, location, back, out);
        put_source_line(printer, place, &place->frames[style->shows_stack ? i : 0], out);
        if (style->shows_stack)
            output_str(out, is_last ? "\n" : " (inlined)\n");
        struct spelt_line line = {address, (uint32_t)(out->size - start), is_last, back, false};
        VEC_EACH (name, &style->last_frames)
            line.ends_stack |= function_is_called(place->frames[i].function, *name);
        memcpy(out->data + start - sizeof line, &line, sizeof line);
    }
}

// Two workers may both spell a location, and then either text will do.
static const char *add_spelling(const struct frame_printer *printer, size_t worker, uint32_t id,
                                uint64_t address) {
    const struct location *location = stacks_location(printer->stacks, id);
    CLEANUP(arena_deinit) struct arena arena = {0};
    // A function of --stop-bt may be given by any of its names, which only `names` has.
    struct place place = printer->style.last_frames.count
                             ? *names_place(printer->names, id)
                             : place_alone(location, printer->style.detail, &arena);
    struct speller *speller = &printer->spellings->spellers[worker];
    speller->draft.size = 0;
    spell(printer, location, &place, address, &speller->draft);
    _Atomic(spelling_slot *) *slot = &printer->spellings->pages[id / PAGE_SLOTS];
    spelling_slot *page = *slot;
    if (!page)
        page = KEEP_FIRST(slot, NEW_ARRAY(spelling_slot, PAGE_SLOTS), free);
    const char *kept = arena_copy(&speller->kept, speller->draft.data, speller->draft.size);
    page[id % PAGE_SLOTS] = kept;
    return kept;
}

static inline const char *known_spelling(const struct frame_printer *printer, uint32_t id) {
    spelling_slot *page = atomic_load(&printer->spellings->pages[id / PAGE_SLOTS]);
    return page ? atomic_load(&page[id % PAGE_SLOTS]) : NULL;
}

// False if the stack is to end here.
static inline bool put_lines(const struct frame_printer *printer, size_t worker, uint32_t id,
                             uint64_t address, struct output *out) {
    const char *spelling =
        known_spelling(printer, id) ?: add_spelling(printer, worker, id, address);
    struct spelt_line line;
    do {
        memcpy(&line, spelling, sizeof line);
        char *text = memcpy(output_extend(out, line.length), spelling + sizeof line, line.length);
        if (line.address != address)
            put_address(text + 1, address - line.steps_back);
        spelling += sizeof line + line.length;
    } while (!line.is_last && !line.ends_stack);
    return !line.ends_stack;
}

// Makes `last` the outermost frames of the item, or as many as fit.
static void update_last(const struct frame_printer *printer, size_t worker,
                        const struct stream_item *item, struct last_stack *last) {
    const uint32_t *locations = item->stack->locations, depth = item->stack->depth;
    uint32_t kept = 0, most = (uint32_t)min_u64(depth, last->depth);
    while (kept < most && last->locations[kept] == locations[depth - 1 - kept] &&
           last->addresses[kept] == item->addresses[depth - 1 - kept])
        kept++;
    struct output *text = &printer->spellings->spellers[worker].frame;
    for (; kept < min_u64(depth, MOST_KEPT_FRAMES); kept++) {
        uint32_t location = last->locations[kept] = locations[depth - 1 - kept];
        uint64_t address = last->addresses[kept] = item->addresses[depth - 1 - kept];
        text->size = 0;
        put_lines(printer, worker, location, address, text);
        if (text->size > MOST_KEPT_TEXT - last->sizes[kept])
            break;
        last->sizes[kept + 1] = last->sizes[kept] + (uint32_t)text->size;
        memcpy(last->text + MOST_KEPT_TEXT - last->sizes[kept + 1], text->data, text->size);
    }
    last->depth = kept;
}

void frames_print(const struct frame_printer *printer, size_t worker,
                  const struct stream_item *item, struct output *out) {
    const uint32_t *locations = item->stack->locations;
    if (!printer->style.shows_stack) {
        put_lines(printer, worker, locations[0], item->ip, out);
        return;
    }
    // The innermost frames are the rarest, and so miss the cache.
    for (uint32_t i = 0; i < min_u64(item->stack->depth, PREFETCHED_FRAMES); i++)
        prefetch_bytes(known_spelling(printer, locations[i]), 128);
    output_char(out, '\n');
    struct speller *speller = &printer->spellings->spellers[worker];
    if (!speller->last)
        speller->last = NEW_ARRAY(struct last_stack, KEPT_STACKS);
    struct last_stack *last = &speller->last[(uint32_t)item->tid % KEPT_STACKS];
    if (!printer->style.last_frames.count)
        update_last(printer, worker, item, last);
    for (uint32_t i = 0; i < item->stack->depth - last->depth; i++)
        if (!put_lines(printer, worker, locations[i], item->addresses[i], out))
            break;
    output_bytes(out, last->text + MOST_KEPT_TEXT - last->sizes[last->depth],
                 last->sizes[last->depth]);
}
