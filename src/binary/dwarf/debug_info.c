#include "binary/dwarf/debug_info.h"

#include "binary/dwarf/companions.h"
#include "binary/dwarf/lines.h"
#include "binary/dwarf/qualified.h"
#include "binary/dwarf/scopes.h"
#include "binary/state.h"

#define NO_UNIT UINT32_MAX

// What has been read of a unit that has code.
struct unit_tables {
    struct once split_found, functions_read, lines_read;
    struct dwarf_file *split_file;
    struct unit *full; // the unit itself, or the rest of a skeleton
    struct function_list functions;
    struct lines lines;
};

// A binary has thousands of units, of which few are sampled.
struct unit_slot {
    _Atomic(struct unit_tables *) tables; // NULL until it is needed
    bool is_listed;                       // in .debug_aranges
};

struct debug_info {
    struct module *module;
    struct dwarf_file file, shared;
    struct unit_slot *slots; // for each unit of `file`

    // Where the units' code is. Clang writes no .debug_aranges, so the units that it does not list
    // are asked too, but only when an address is not found there.
    range_vec listed, unlisted;
    struct once unlisted_read;

    struct once package_found;
    const struct image *package;
};

struct expansion {
    const struct image *image;
    string_vec names;
};

static void expand_one(void *context, size_t index, size_t worker) {
    (void)worker;
    const struct expansion *expansion = context;
    image_section_bytes(expansion->image, expansion->names.items[index]);
}

static void want_expanded(struct expansion *expansion, const char *name) {
    struct image_section *section = image_section(expansion->image, name);
    if (section && section->flags & SHF_COMPRESSED && !once_done(&section->expanded))
        vec_push(&expansion->names, name);
}

void debug_info_expand(const struct image *image, unsigned detail, struct workers *workers) {
    struct expansion expansion = {.image = image};
    if (detail & NAME_LINES)
        want_expanded(&expansion, ".debug_line");
    for (size_t i = 0; i < PART_COUNT; i++)
        want_expanded(&expansion, dwarf_part_names[i]);
    workers_for(workers, expansion.names.count, expand_one, &expansion);
    vec_free(&expansion.names);
}

static void read_listed_ranges(struct debug_info *info, struct cursor *sets) {
    uint8_t offset_size;
    struct cursor set = read_with_length(sets, &offset_size);
    cursor_skip(&set, 2); // version
    const struct unit *unit = dwarf_file_unit_at(&info->file, read_sized(&set, offset_size));
    if (!unit)
        return;
    uint32_t number = (uint32_t)(unit - info->file.units.items);
    unsigned size = unit->encoding.address_size;
    uint64_t header_size = offset_size == 8 ? 24 : 12;
    cursor_skip(&set, 2 + round_up(header_size, 2 * size) - header_size);
    while (cursor_left(&set)) {
        uint64_t start = read_sized(&set, size), end = start + read_sized(&set, size);
        if (is_linked_code(start, end)) {
            vec_push(&info->listed, (struct range){start, end, number});
            info->slots[number].is_listed = true;
        }
    }
}

// Where several units claim one copy of a function, the linker kept that of the first.
static void flatten_units(const struct debug_info *info, range_vec *ranges) {
    uint32_t count = (uint32_t)info->file.units.count;
    VEC_EACH (range, ranges)
        range->item = count - range->item;
    ranges_flatten(ranges, HIGHEST_ITEM_WINS);
    VEC_EACH (range, ranges)
        range->item = count - range->item;
}

struct debug_info *debug_info_create(struct module *module, const struct image *image) {
    struct debug_info *info = NEW(struct debug_info);
    info->module = module;
    dwarf_file_init(&info->file, image, "");
    dwarf_file_list_units(&info->file);
    info->slots = NEW_ARRAY(struct unit_slot, info->file.units.count);
    struct cursor sets = image_cursor(image, image_section_bytes(image, ".debug_aranges"));
    while (cursor_left(&sets))
        read_listed_ranges(info, &sets);
    flatten_units(info, &info->listed);

    const struct image *shared = find_shared_file(module, image);
    if (shared) {
        dwarf_file_init(&info->shared, shared, "");
        dwarf_file_list_units(&info->shared);
        info->file.shared = &info->shared;
    }
    return info;
}

void debug_info_destroy(struct debug_info *info) {
    if (!info)
        return;
    for (size_t i = 0; i < info->file.units.count; i++) {
        AUTO_FREE struct unit_tables *tables = info->slots[i].tables;
        if (!tables)
            continue;
        function_list_deinit(&tables->functions);
        lines_deinit(&tables->lines);
        if (tables->split_file)
            dwarf_file_deinit(tables->split_file);
        free(tables->split_file);
    }
    dwarf_file_deinit(&info->file);
    dwarf_file_deinit(&info->shared);
    vec_free(&info->listed);
    vec_free(&info->unlisted);
    free(info->slots);
    free(info);
}

static const range_vec *unlisted_ranges(struct debug_info *info) {
    if (once_begin(&info->unlisted_read)) {
        for (uint32_t i = 0; i < info->file.units.count; i++) {
            struct unit *unit = &info->file.units.items[i];
            if (unit->may_have_code && !info->slots[i].is_listed)
                unit_add_ranges(unit, unit_root(unit), i, &info->unlisted);
        }
        flatten_units(info, &info->unlisted);
        once_end(&info->unlisted_read);
    }
    return &info->unlisted;
}

uint32_t debug_info_unit_number(struct debug_info *info, uint64_t address) {
    const struct range *range =
        ranges_find(&info->listed, address) ?: ranges_find(unlisted_ranges(info), address);
    return range ? range->item : NO_UNIT;
}

static const struct image *package_of(struct debug_info *info) {
    if (once_begin(&info->package_found)) {
        info->package = find_package(info->module);
        once_end(&info->package_found);
    }
    return info->package;
}

static struct unit_tables *tables_of(struct debug_info *info, size_t number) {
    struct unit_slot *slot = &info->slots[number];
    struct unit_tables *known = slot->tables;
    return known ?: KEEP_FIRST(&slot->tables, NEW(struct unit_tables), free);
}

static struct unit *full_unit(struct debug_info *info, size_t number) {
    struct unit_tables *tables = tables_of(info, number);
    if (once_begin(&tables->split_found)) {
        struct unit *unit = &info->file.units.items[number];
        if (unit_string(unit, unit_root(unit)->at[AT_SPLIT_NAME])) {
            tables->split_file = NEW(struct dwarf_file);
            tables->full =
                find_split_unit(info->module, unit, package_of(info), tables->split_file);
        }
        tables->full = tables->full ?: unit;
        once_end(&tables->split_found);
    }
    return tables->full;
}

static struct function_list *functions_of(struct debug_info *info, uint32_t number) {
    struct unit_tables *tables = tables_of(info, number);
    if (once_begin(&tables->functions_read)) {
        unit_abbreviations(
            &info->file.units.items[number]); // or its root would be looked for first
        function_list_read(&tables->functions, full_unit(info, number));
        once_end(&tables->functions_read);
    }
    return &tables->functions;
}

static struct lines *lines_of(struct debug_info *info, uint32_t number) {
    struct unit_tables *tables = tables_of(info, number);
    if (once_begin(&tables->lines_read)) {
        lines_read(&tables->lines, &info->file.units.items[number]);
        once_end(&tables->lines_read);
    }
    return &tables->lines;
}

static const char *name_of(struct module *module, const struct scopes *scopes,
                           struct scope *scope) {
    if (!scope->shown_name) {
        struct die_name name = function_die_name(scopes->unit, scope->entry);
        scope->shown_name = name.qualified ? module_keep_text(module, "%s", name.qualified)
                            : name.stored  ? module_shown_name(module, name.stored, false)
                                           : NULL;
        free(name.qualified);
    }
    return scope->shown_name;
}

static struct source_frame frame_at(struct module *module, struct lines *lines, uint32_t number,
                                    uint32_t line) {
    if (number >= lines->files.count || !lines->files.items[number].name)
        return (struct source_frame){0};
    struct line_file *file = &lines->files.items[number];
    if (!file->shown_path) {
        AUTO_FREE char *path = lines_path(lines, file);
        file->shown_path = module_keep(module, path, strlen(path) + 1);
    }
    return (struct source_frame){.file = file->shown_path, .line = line};
}

void debug_info_describe(struct debug_info *info, uint64_t address, unsigned detail, bool name_last,
                         source_frame_vec *frames) {
    uint32_t number = debug_info_unit_number(info, address);
    vec_push(frames, (struct source_frame){0});
    if (number == NO_UNIT)
        return;
    struct lines *lines = detail & NAME_LINES ? lines_of(info, number) : NULL;
    const struct line_row *row = detail & NAME_LINES ? lines_find(lines, address) : NULL;
    if (row)
        *vec_last(frames) = frame_at(info->module, lines, row->file, row->line);
    if (!(detail & NAME_INLINES) && !name_last)
        return;

    struct scopes *scopes;
    struct scope *scope = function_list_find(functions_of(info, number), address, &scopes);
    if (!scope)
        return;
    for (; scope->caller != NO_SCOPE; scope = &scopes->all.items[scope->caller])
        if (detail & NAME_INLINES) {
            vec_last(frames)->function = name_of(info->module, scopes, scope);
            vec_push(frames, detail & NAME_LINES
                                 ? frame_at(info->module, lines, scope->call_file, scope->call_line)
                                 : (struct source_frame){0});
        }
    if (name_last)
        vec_last(frames)->function = name_of(info->module, scopes, scope);
}

struct error *debug_info_each_companion(struct debug_info *info,
                                        struct error *(*visit)(void *context, const char *path,
                                                               const struct image *image),
                                        void *context) {
    if (info->file.shared) {
        AUTO_FREE char *path = shared_file_path(info->module, info->file.image);
        TRY(visit(context, path, info->shared.image));
    }
    bool package_used = false;
    for (size_t i = 0; i < info->file.units.count; i++) {
        const struct image *image = full_unit(info, i)->file->image;
        if (image == info->file.image || (image == info->package && package_used))
            continue;
        package_used |= image == info->package;
        AUTO_FREE char *path = image == info->package
                                   ? package_path(info->module)
                                   : split_file_path(info->module, &info->file.units.items[i]);
        TRY(visit(context, path, image));
    }
    return NULL;
}
