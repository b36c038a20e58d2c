#include "binary/dwarf/companions.h"

#include "base/text.h"
#include "binary/find/locate.h"
#include "binary/state.h"

static char *beside(const char *neighbour, const char *path) {
    int folder = path[0] == '/' ? 0 : (int)(path_base(neighbour) - neighbour);
    return str_format("%.*s%s", folder, neighbour, path);
}

// DWARF 5's .debug_sup has the path and the id of GNU's .gnu_debugaltlink, and a little more.
static const char *read_shared_link(const struct image *image, struct build_id *id) {
    bool is_standard = image_section(image, ".debug_sup");
    struct cursor link = image_cursor(
        image, image_section_bytes(image, is_standard ? ".debug_sup" : ".gnu_debugaltlink"));
    cursor_skip(&link, is_standard ? 3 : 0);
    const char *path = cursor_string(&link);
    uint64_t size = is_standard ? read_uleb(&link) : cursor_left(&link);
    const uint8_t *bytes = cursor_bytes(&link, size);
    *id = bytes ? build_id_from(bytes, size) : (struct build_id){0};
    return path;
}

char *shared_file_path(const struct module *module, const struct image *debug) {
    struct build_id id;
    return beside(module->identity.path, read_shared_link(debug, &id));
}

struct shared_search {
    struct search search;
    struct build_id id;
};

static bool is_the_shared_file(const struct search *search, const struct image *image) {
    struct build_id own = image->build_id;
    if (!own.size)
        read_shared_link(image, &own);
    return build_id_equal(&own, &((const struct shared_search *)search)->id);
}

const struct image *find_shared_file(struct module *module, const struct image *debug) {
    struct shared_search shared = {.search = {.module = module, .fits = is_the_shared_file}};
    struct search *search = &shared.search;
    const char *link = read_shared_link(debug, &shared.id);
    if (!*link)
        return NULL;
    AUTO_FREE char *real_path = realpath(debug->path, NULL);
    AUTO_FREE char *near_debug = beside(real_path ?: debug->path, link);
    AUTO_FREE char *near_binary = shared_file_path(module, debug);
    search_recorded_path(search, "%s", near_debug);
    search_recorded_path(search, "%s", near_binary);
    search->wanted = shared.id;
    search_debug_folders(search);
    search_server(search, DOWNLOAD_DEBUG_FILE);
    if (!search->found)
        notes_add(module_notes(module),
                  "%s: some inline frames have no name, as the shared debug file %s is missing",
                  module->name, link);
    return search->found;
}

char *package_path(const struct module *module) {
    return str_format("%s.dwp", module->identity.path);
}

static bool is_package(const struct search *search, const struct image *image) {
    (void)search;
    return image_section(image, ".debug_cu_index");
}

const struct image *find_package(struct module *module) {
    AUTO_FREE char *path = package_path(module);
    struct search search = {.module = module, .fits = is_package};
    search_recorded_path(&search, "%s", path);
    return search.found;
}

// The row of a package's index that has the id, counted from 1; or 0.
static uint32_t package_row(struct cursor slots, uint64_t slot_count, uint64_t id) {
    uint64_t slot = id, step = id >> 32 | 1;
    for (uint64_t tries = 0; tries < slot_count && !slots.failed; tries++, slot += step) {
        slot &= slot_count - 1;
        cursor_seek(&slots, 8 * slot);
        uint64_t found = cursor_u64(&slots);
        cursor_seek(&slots, 8 * slot_count + 4 * slot);
        uint32_t row = cursor_u32(&slots);
        if (!row || found == id)
            return row;
    }
    return 0;
}

// A package is many .dwo files laid end to end. This narrows its parts to those of one.
static bool narrow_to_unit(struct dwarf_file *file, uint64_t id) {
    struct cursor index =
        image_cursor(file->image, image_section_bytes(file->image, ".debug_cu_index"));
    bool is_standard = cursor_u32(&index) != 2; // GNU's version, which numbers columns differently
    uint64_t column_count = cursor_u32(&index), row_count = cursor_u32(&index);
    uint64_t slot_count = cursor_u32(&index), row_size = 4 * column_count;
    uint32_t row = package_row(cursor_slice(&index, 12 * slot_count), slot_count, id);
    struct cursor columns = cursor_slice(&index, row_size), offsets = index, sizes = index;
    cursor_array(&offsets, row - UINT64_C(1), row_size);
    cursor_array(&sizes, row_count + row - 1, row_size);
    while (row && cursor_left(&columns)) {
        uint32_t column = cursor_u32(&columns);
        uint32_t offset = cursor_u32(&offsets), size = cursor_u32(&sizes);
        enum dwarf_part part = column == DW_SECT_INFO                      ? PART_INFO
                               : column == DW_SECT_ABBREV                  ? PART_ABBREVIATIONS
                               : column == DW_SECT_STR_OFFSETS             ? PART_STRING_OFFSETS
                               : column == DW_SECT_RNGLISTS && is_standard ? PART_RANGE_LISTS
                                                                           : PART_COUNT;
        if (part != PART_COUNT)
            file->parts[part] = bytes_part(file->parts[part], offset, size);
    }
    return row;
}

struct split_search {
    struct search search;
    const struct unit *skeleton;
    struct dwarf_file *file;
    struct unit **found;
};

static bool has_the_unit(const struct search *search, const struct image *image) {
    const struct split_search *split = (const struct split_search *)search;
    struct dwarf_file *file = split->file;
    dwarf_file_init(file, image, ".dwo");
    file->skeleton = split->skeleton;
    file->parts[PART_ADDRESSES] = split->skeleton->file->parts[PART_ADDRESSES];
    file->parts[PART_OLD_RANGES] = split->skeleton->file->parts[PART_OLD_RANGES];
    if (!is_package(search, image) || narrow_to_unit(file, split->skeleton->split_id))
        dwarf_file_list_units(file);
    VEC_EACH (unit, &file->units) {
        unit_root(unit);
        if (unit->split_id == split->skeleton->split_id) {
            *split->found = unit;
            return true;
        }
    }
    dwarf_file_deinit(file);
    return false;
}

char *split_file_path(const struct module *module, struct unit *unit) {
    const struct die *root = unit_root(unit);
    const char *name = unit_string(unit, root->at[AT_SPLIT_NAME]);
    const char *folder = unit_string(unit, root->at[AT_FOLDER]);
    if (!name)
        return NULL;
    AUTO_FREE char *path =
        folder && name[0] != '/' ? str_format("%s/%s", folder, name) : str_copy(name);
    return beside(module->identity.path, path);
}

struct unit *find_split_unit(struct module *module, struct unit *skeleton,
                             const struct image *package, struct dwarf_file *file) {
    AUTO_FREE char *path = split_file_path(module, skeleton);
    AUTO_FREE char *moved = beside(module->identity.path, path_base(path));
    struct unit *found = NULL;
    struct split_search split = {{.module = module, .fits = has_the_unit}, skeleton, file, &found};
    if (package && has_the_unit(&split.search, package))
        return found;
    search_recorded_path(&split.search, "%s", path);
    search_recorded_path(&split.search, "%s", moved);
    if (!found)
        notes_add(module_notes(module),
                  "%s: some inline frames are missing, as its .dwo files are gone or from another "
                  "build; put them, or %s.dwp, beside it",
                  module->name, module->name);
    return found;
}
