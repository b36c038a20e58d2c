#include "binary/describe.h"

#include "binary/jit/jit.h"
#include "binary/kernel/kernel.h"
#include "binary/symbols/load.h"

enum {
    LARGEST_BATCH = 512,
    SMALLEST_PAGE = 4096
};

struct request {
    struct module *module;
    const struct module_symbols *symbols;
    struct debug_info *debug_info; // may be NULL
    struct description *descriptions;
    struct arena *arena; // under the module's lock
    unsigned detail;
    range_vec order; // each offset and its position in `descriptions`, sorted
    u32_vec batches; // where each starts in `order`, and where the last ends
};

// A symbol, or an unwind entry of stripped code, or all zeroes.
struct enclosing {
    const struct symbol *symbol;
    uint64_t start, size;
    struct range same; // the addresses that have this very answer
};

static uint64_t debug_address(const struct request *request, const struct range *wanted) {
    return request->descriptions[wanted->item].link_address + request->module->files->debug_shift;
}

static struct enclosing find_enclosing(struct module *module, const struct module_symbols *symbols,
                                       uint64_t address) {
    struct range same = {.end = UINT64_MAX};
    const struct symbol_table *functions =
        symbols->kernel ? kallsyms_index_table(symbols->kernel, address) : symbols->functions;
    const struct symbol *symbol = symbol_table_narrow(&symbols->stubs, address, &same)
                                      ?: symbol_table_narrow(functions, address, &same);
    // A symbol without a size must not claim the stripped functions that follow it.
    if ((!symbol || symbol->size_is_guessed) && symbols->layout) {
        uint64_t start, end;
        bool has_entry = module_unwind_entry(module, address, &start, &end);
        range_clip(&same, has_entry ? start : address, has_entry ? end : address + 1);
        if (has_entry && (!symbol || start > symbol->start))
            return (struct enclosing){NULL, start, end - start, same};
        if (!has_entry && symbol && symbols->stripped &&
            !module_code_reaches(module, symbol->start, address))
            symbol = NULL;
    }
    return symbol ? (struct enclosing){symbol, symbol->start, symbol->size, same}
                  : (struct enclosing){0};
}

bool module_has_function_spans(struct module *module) {
    if (module->identity.kind == MODULE_FILE)
        module_symbols(module);
    return module->identity.kind == MODULE_JIT_MAP ||
           (once_done(&module->files->symbols_loaded) && module->files->symbols.functions);
}

bool module_function_span(struct module *module, uint64_t offset, uint64_t *start, uint64_t *end) {
    if (module->identity.kind == MODULE_JIT_MAP)
        return jit_function_span(module, offset, start, end);
    const struct module_symbols *symbols = &module->files->symbols;
    uint64_t address;
    if (!module_has_function_spans(module) || !symbols_address_of(symbols, offset, &address))
        return false;
    struct enclosing found = find_enclosing(module, symbols, address);
    *start = offset - (address - found.same.start);
    *end = offset + (found.same.end - address);
    // Damaged symbols may reach out of their segment.
    return found.size && symbols_address_of(symbols, *start, &address) &&
           address == found.same.start;
}

static const struct source_frame *keep_frames(const struct request *request,
                                              const struct source_frame *frames, size_t count) {
    HOLD_LOCK(&request->module->files->lock);
    return arena_copy(request->arena, frames, count * sizeof *frames);
}

static void add_source(const struct request *request, const struct range *wanted,
                       source_frame_vec *frames) {
    struct description *description = &request->descriptions[wanted->item];
    const char *function = description->frames->function;
    frames->count = 0;
    debug_info_describe(request->debug_info, debug_address(request, wanted), request->detail,
                        !function, frames);
    if (function)
        vec_last(frames)->function = function;
    description->frames = keep_frames(request, frames->items, frames->count);
    description->frame_count = (uint32_t)frames->count;
}

static void describe_batch(void *context, size_t batch, size_t worker) {
    (void)worker;
    const struct request *request = context;
    AUTO_VEC source_frame_vec frames = {0};
    struct enclosing last = {0};
    const struct source_frame *last_frame = NULL;
    for (size_t i = request->batches.items[batch]; i < request->batches.items[batch + 1]; i++) {
        const struct range *wanted = &request->order.items[i];
        struct description *description = &request->descriptions[wanted->item];
        uint64_t address;
        if (!symbols_address_of(request->symbols, wanted->start, &address))
            continue;
        bool is_same = address >= last.same.start && address < last.same.end;
        struct enclosing now =
            is_same ? last : find_enclosing(request->module, request->symbols, address);
        if (now.symbol && now.symbol != last.symbol) {
            struct source_frame frame = {
                .function =
                    module_shown_name(request->module, now.symbol->name, now.symbol->is_stub)};
            last_frame = keep_frames(request, &frame, 1);
        }
        last = now;
        if (now.symbol)
            description->frames = last_frame;
        if (now.size)
            description->start -= address - now.start;
        description->size = now.size;
        if (request->debug_info)
            add_source(request, wanted, &frames);
    }
}

// A batch ends with its unit, so that a thread seldom waits for a unit that another is reading.
static void cut_into_batches(struct request *request) {
    uint32_t last_unit = 0;
    for (uint32_t i = 0; i < request->order.count; i++) {
        struct debug_info *info = request->debug_info;
        const struct range *wanted = &request->order.items[i];
        uint32_t unit = info ? debug_info_unit_number(info, debug_address(request, wanted)) : 0;
        if (i % LARGEST_BATCH == 0 || unit != last_unit)
            vec_push(&request->batches, i);
        last_unit = unit;
    }
    vec_push(&request->batches, (uint32_t)request->order.count);
}

static void demangle_jit_name(struct module *module, struct arena *arena,
                              struct description *description) {
    struct source_frame frame = *description->frames;
    frame.function = frame.function ? module_shown_name(module, frame.function, false) : NULL;
    if (frame.function != description->frames->function)
        description->frames = arena_copy(arena, &frame, sizeof frame);
}

void module_describe(struct module *module, const uint64_t *offsets, size_t count, unsigned detail,
                     struct workers *workers, struct arena *arena,
                     struct description *descriptions) {
    static const struct source_frame nameless = {0};
    for (size_t i = 0; i < count; i++)
        descriptions[i] = (struct description){
            .frames = &nameless, .frame_count = 1, .start = offsets[i], .link_address = offsets[i]};
    if (module_is_script(module)) {
        script_describe(&module->files->script, module->identity.path, offsets, count, arena,
                        descriptions);
        return;
    }
    if (module_is_jit(module)) {
        jit_describe(module, offsets, count, detail, arena, descriptions);
        for (size_t i = 0; i < count; i++)
            demangle_jit_name(module, arena, &descriptions[i]);
        return;
    }
    struct request request = {.module = module,
                              .symbols = module_symbols(module),
                              .descriptions = descriptions,
                              .arena = arena,
                              .detail = detail};
    if (!request.symbols->functions)
        return;
    request.debug_info = detail ? module_debug_info(module, detail, workers) : NULL;
    for (uint32_t i = 0; i < count; i++) {
        vec_push(&request.order, (struct range){.start = offsets[i], .item = i});
        if (request.symbols->layout)
            image_address_of(request.symbols->layout, offsets[i], &descriptions[i].link_address);
    }
    ranges_sort(&request.order);
    cut_into_batches(&request);
    workers_for(workers, request.batches.count - 1, describe_batch, &request);
    vec_free(&request.order);
    vec_free(&request.batches);
}

uint64_t module_link_address(struct module *module, uint64_t offset) {
    const struct image *layout = module_is_jit(module) ? NULL : module_symbols(module)->layout;
    uint64_t address;
    return layout && image_address_of(layout, offset, &address) ? address : offset;
}

static const char *missing_file_advice(struct module *module) {
    const struct module_identity *identity = &module->identity;
    if (identity->kind == MODULE_VDSO)
        return "it is from another kernel; run `assay archive` on the recorded machine";
    return module_keep_text(module,
                            "%s; pass --symfs with a folder that holds the recorded build%s%s, or "
                            "run `assay archive` where it was recorded",
                            module->files->obstacle ?: "the file is missing or unreadable",
                            identity->build_id.size ? " " : "",
                            build_id_text(&identity->build_id).hex);
}

const char *module_naming_advice(struct module *module) {
    enum module_kind kind = module->identity.kind;
    if (module_is_jit(module))
        return jit_naming_advice(module);
    const struct module_symbols *symbols = module_symbols(module);
    if (module_is_kernel(module))
        return kernel_naming_advice(module);
    if (kind != MODULE_NAMELESS && kind != MODULE_SCRIPT && !symbols->functions)
        return missing_file_advice(module);
    if (kind != MODULE_FILE || !symbols->stripped)
        return NULL;
    return "it is stripped; install its debug package (-dbgsym or -debuginfo), set "
           "DEBUGINFOD_URLS, or build it without stripping";
}

uint64_t module_text_after(struct module *module, uint64_t offset) {
    const struct image *image = module_image(module);
    for (size_t i = 0; image && i < image->segments.count; i++) {
        const struct image_segment *segment = &image->segments.items[i];
        uint64_t first_page = segment->offset / SMALLEST_PAGE * SMALLEST_PAGE;
        if (segment->executable && offset >= first_page && offset < segment->offset + segment->size)
            return segment->offset + segment->size - offset;
    }
    return 0;
}

const uint8_t *module_code(struct module *module, uint64_t offset, uint64_t size,
                           uint16_t *machine) {
    if (module_is_jit(module))
        return jit_machine_code(module, offset, size, machine);
    bool is_kernel = module->identity.kind == MODULE_KERNEL;
    const struct image *image = is_kernel ? kernel_image(module) : module_image(module);
    if (!image ||
        (is_kernel && !image_offset_of(image, offset + kernel_image_shift(module, image), &offset)))
        return NULL;
    *machine = image->machine;
    return bytes_part(image->file, offset, size).data;
}
