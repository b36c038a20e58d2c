#include "analysis/annotation/annotation.h"

#include "analysis/annotation/hits.h"
#include "analysis/annotation/lines.h"
#include "analysis/annotation/targets.h"
#include "base/text.h"

enum {
    LARGEST_FUNCTION = 4 << 20 // bytes; of a larger one, only the addresses that were hit are shown
};

struct builder {
    struct annotation *annotation;
    struct module *module;
    const struct annotate_options *options;
    struct workers *workers;
    struct disassembler *disassembler;
};

static const char *keep(struct annotation *annotation, const char *text) {
    return text ? string_pool_intern(&annotation->strings, text) : NULL;
}

void annotation_remark(struct annotation *annotation, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = str_vformat(format, arguments);
    va_end(arguments);
    const char *remark = keep(annotation, text);
    VEC_EACH (known, &annotation->remarks)
        if (*known == remark)
            return;
    vec_push(&annotation->remarks, remark);
}

static struct description symbol_at(struct builder *builder, uint64_t offset) {
    struct description description;
    module_describe(builder->module, &offset, 1, 0, NULL, &builder->annotation->arena,
                    &description);
    return description;
}

static const char *why_no_code(const struct module *module) {
    if (module->identity.kind == MODULE_KERNEL)
        return "pass the kernel image with --vmlinux";
    if (module->identity.kind == MODULE_JIT_MAP)
        return "a perf-PID.map file holds only names; have the runtime write a jitdump file";
    return "its file was not found, or the address is in no function";
}

// The symbol's bytes, if they can be had and understood.
static const uint8_t *code_to_disassemble(struct builder *builder,
                                          const struct description *symbol) {
    struct annotation *annotation = builder->annotation;
    if (annotation->interpreted)
        return NULL;
    if (symbol->size > LARGEST_FUNCTION) {
        annotation_remark(annotation, "not disassembled: larger than %d MiB",
                          LARGEST_FUNCTION >> 20);
        return NULL;
    }
    uint16_t machine = 0;
    const uint8_t *code =
        symbol->size ? module_code(builder->module, symbol->start, symbol->size, &machine) : NULL;
    if (!code) {
        annotation_remark(annotation, "no machine code for %s: %s", annotation->module,
                          why_no_code(builder->module));
        return NULL;
    }
    if (!builder->disassembler) {
        struct error *error =
            disassembler_create(machine, builder->options->intel_syntax, &builder->disassembler);
        if (error)
            annotation_remark(annotation, "not disassembled: %s", error->message);
        error_free(error);
    }
    return builder->disassembler ? arena_copy(&annotation->arena, code, symbol->size) : NULL;
}

// A sampled address always starts an instruction, which brings the sweep back in step after data.
static void add_instructions(struct builder *builder, const struct description *symbol,
                             const uint8_t *code, const struct hit *hit, const struct hit *end) {
    struct annotation *annotation = builder->annotation;
    uint64_t first_address = symbol->link_address - (hit->offset - symbol->start);
    const struct hit *barrier = hit;
    for (uint64_t at = 0; at < symbol->size;) {
        while (barrier < end && (!barrier->exact || barrier->offset - symbol->start <= at))
            barrier++;
        uint64_t limit = barrier < end ? barrier->offset - symbol->start : symbol->size;
        struct decoded decoded = builder->disassembler->decode(builder->disassembler, code + at,
                                                               limit - at, first_address + at);
        struct instruction instruction = {.offset = symbol->start + at,
                                          .address = first_address + at,
                                          .text = keep(annotation, decoded.text),
                                          .bytes = code + at,
                                          .size = decoded.size,
                                          .flow = decoded.flow,
                                          .has_target = decoded.has_target,
                                          .target = decoded.target,
                                          .slot = decoded.slot,
                                          .slot_since = decoded.slot_since,
                                          .target_index = NO_INDEX};
        at += decoded.size;
        for (; hit < end && hit->offset - symbol->start < at; hit++)
            code_cost_add(&instruction.cost, &hit->cost);
        vec_push(&annotation->instructions, instruction);
    }
    annotation->disassembled = true;
}

// A function may have several bodies, as JIT code has that was compiled twice.
static void add_symbols(struct builder *builder, const hit_vec *hits) {
    for (size_t first = 0, end; first < hits->count; first = end) {
        const struct hit *hit = &hits->items[first];
        struct description symbol = symbol_at(builder, hit->offset);
        if (hit->offset - symbol.start >= symbol.size)
            symbol.size = 0;
        end = first + 1;
        while (end < hits->count && hits->items[end].offset - symbol.start < symbol.size)
            end++;
        const uint8_t *code = code_to_disassemble(builder, &symbol);
        if (code)
            add_instructions(builder, &symbol, code, hit, hits->items + end);
        for (const struct hit *bare = hit; !code && bare < hits->items + end; bare++)
            vec_push(
                &builder->annotation->instructions,
                (struct instruction){.offset = bare->offset,
                                     .address = symbol.link_address + (bare->offset - hit->offset),
                                     .cost = bare->cost,
                                     .target_index = NO_INDEX});
    }
}

static void add_frames(struct builder *builder) {
    struct annotation *annotation = builder->annotation;
    size_t count = annotation->instructions.count;
    AUTO_FREE uint64_t *offsets = NEW_ARRAY(uint64_t, count);
    AUTO_FREE struct description *descriptions = NEW_ARRAY(struct description, count);
    for (size_t i = 0; i < count; i++)
        offsets[i] = annotation->instructions.items[i].offset;
    module_describe(builder->module, offsets, count, NAME_LINES | NAME_INLINES, builder->workers,
                    &annotation->arena, descriptions);
    for (size_t i = 0; i < count; i++) {
        uint32_t depth = descriptions[i].frame_count;
        uint32_t kept = builder->options->no_inline ? 1 : depth;
        struct source_frame *frames = arena_copy(
            &annotation->arena, descriptions[i].frames + depth - kept, kept * sizeof *frames);
        for (uint32_t j = 0; j < kept; j++) {
            frames[j].function = keep(annotation, frames[j].function);
            frames[j].file = keep(annotation, frames[j].file);
        }
        annotation->instructions.items[i].frames = frames;
        annotation->instructions.items[i].frame_count = kept;
    }
}

struct annotation *annotation_create(const struct rows *rows, const struct function *function,
                                     const struct annotate_options *options) {
    const struct profile *profile = rows->profile;
    struct annotation *annotation = NEW(struct annotation);
    annotation->name = keep(annotation, function->label);
    annotation->sym = keep(annotation, function->name);
    annotation->interpreted = module_is_script(function->module);
    annotation->module = keep(annotation, function->module->name);
    annotation->event = keep(annotation, profile->events.items[rows->options.event].name);
    annotation->event_total = rows->total[0];
    AUTO_VEC hit_vec hits = hits_collect(rows, function);
    VEC_EACH (hit, &hits)
        code_cost_add(&annotation->cost, &hit->cost);

    struct builder builder = {.annotation = annotation,
                              .module = function->module,
                              .options = options,
                              .workers = profile->workspace->workers};
    add_symbols(&builder, &hits);
    disassembler_destroy(builder.disassembler);
    annotation_link_targets(annotation, function->module);
    add_frames(&builder);
    annotation_add_lines(annotation, function->module, &options->sources);
    return annotation;
}

struct annotation *annotation_without_samples(const struct annotation *earlier) {
    struct annotation *annotation = NEW(struct annotation);
    annotation->name = keep(annotation, earlier->name);
    annotation->sym = keep(annotation, earlier->sym);
    annotation->module = keep(annotation, earlier->module);
    annotation->event = keep(annotation, earlier->event);
    return annotation;
}

void annotation_destroy(struct annotation *annotation) {
    if (!annotation)
        return;
    VEC_EACH (file, &annotation->files)
        source_file_deinit(&file->source);
    vec_free(&annotation->files);
    vec_free(&annotation->lines);
    vec_free(&annotation->instructions);
    vec_free(&annotation->remarks);
    string_pool_deinit(&annotation->strings);
    arena_deinit(&annotation->arena);
    free(annotation);
}

const char *annotation_source(const struct annotation *annotation,
                              const struct annotated_line *line) {
    return source_file_line(&annotation->files.items[line->file].source, line->number);
}
