#include "binary/dwarf/qualified.h"

#include <inttypes.h>

#include "base/text.h"
#include "binary/symbols/demangle.h"

enum {
    MOST_REFERENCES = 16, // a chain is three long at most, unless it is a loop
    DEEPEST_NESTING = 32
};

// What an entry and those that it refers to say together.
struct declaration {
    struct unit *unit;
    uint64_t entry; // the last of them, which lies in the scope that declares it
    uint32_t tag;
    uint64_t line;
    const char *mangled, *plain;
};

static struct unit *follow(struct unit *unit, struct value reference, uint64_t *offset) {
    *offset = reference.number;
    switch (reference.kind) {
    case VALUE_UNIT_REFERENCE:
        *offset += unit->start;
        return unit;
    case VALUE_FILE_REFERENCE:
        return dwarf_file_unit_at(unit->file, *offset);
    case VALUE_SHARED_REFERENCE:
        return dwarf_file_unit_at(unit->file->shared, *offset);
    default:
        return NULL;
    }
}

static struct declaration declaration_of(struct unit *unit, uint64_t offset) {
    struct declaration found = {.unit = unit, .entry = offset};
    for (int i = 0; unit && !found.mangled && i < MOST_REFERENCES; i++) {
        const struct abbreviations *table = unit_abbreviations(unit);
        struct cursor entries = unit_entries(unit, offset);
        const struct abbreviation *abbreviation = die_begin(table, &entries);
        if (!abbreviation)
            break;
        struct die entry;
        die_read(table, abbreviation, &entries, &entry);
        found = (struct declaration){unit,
                                     offset,
                                     abbreviation->tag,
                                     entry.at[AT_DECLARED_LINE].number,
                                     unit_string(unit, entry.at[AT_LINKAGE_NAME]),
                                     found.plain ?: unit_string(unit, entry.at[AT_NAME])};
        unit = follow(unit, entry.at[AT_ORIGIN], &offset);
    }
    return found;
}

static bool qualifies_names(uint32_t tag) {
    return tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
           tag == DW_TAG_union_type || tag == DW_TAG_subprogram;
}

// DIEs do not point to their parents, so one pass lists the bytes that each has as its children.
static void read_parents(struct unit *unit) {
    const struct abbreviations *table = unit_abbreviations(unit);
    AUTO_VEC u64_vec open = {0}; // positions in `parents`, plus one; 0 for those of no interest
    for (struct cursor entries = unit_entries(unit, unit->first_entry); cursor_left(&entries);) {
        uint64_t distance = cursor_offset(&entries) - unit->start;
        const struct abbreviation *abbreviation = die_begin(table, &entries);
        if (!abbreviation) {
            uint64_t closed = open.count ? open.items[--open.count] : 0;
            if (closed)
                unit->parents.items[closed - 1].end = cursor_offset(&entries);
            continue;
        }
        die_skip(table, abbreviation, &entries);
        if (!abbreviation->has_children)
            continue;
        bool is_wanted = qualifies_names(abbreviation->tag) && distance <= UINT32_MAX;
        if (is_wanted)
            vec_push(&unit->parents,
                     (struct range){cursor_offset(&entries), unit->end, (uint32_t)distance});
        vec_push(&open, is_wanted ? unit->parents.count : 0);
    }
    ranges_flatten(&unit->parents, HIGHEST_ITEM_WINS);
}

static bool find_parent(const struct declaration *child, struct declaration *parent) {
    struct unit *unit = child->unit;
    if (once_begin(&unit->parents_read)) {
        read_parents(unit);
        once_end(&unit->parents_read);
    }
    const struct range *range = ranges_find(&unit->parents, child->entry);
    if (range)
        *parent = declaration_of(unit, unit->start + range->item);
    return range;
}

// Writes all that comes before the child's own name.
static void write_scope(struct output *out, const struct declaration *child, int depth) {
    struct declaration scope;
    if (depth == DEEPEST_NESTING || !find_parent(child, &scope))
        return;
    AUTO_FREE char *whole =
        scope.mangled && scope.tag == DW_TAG_subprogram ? demangle(scope.mangled) : NULL;
    if (!whole)
        write_scope(out, &scope, depth + 1);
    if (whole || scope.plain) {
        output_str(out, whole ?: scope.plain);
    } else if (scope.tag == DW_TAG_namespace) {
        output_str(out, "(anonymous namespace)");
    } else {
        bool is_lambda = child->plain && str_starts(child->plain, "operator()");
        output_str(out, is_lambda ? "{lambda" : "{unnamed type");
        if (scope.line)
            output_printf(out, " at line %" PRIu64, scope.line);
        output_char(out, '}');
    }
    output_str(out, "::");
}

static bool is_cxx(struct unit *unit) {
    uint64_t language = unit_root(unit)->at[AT_LANGUAGE].number;
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
           language == DW_LANG_C_plus_plus_14;
}

struct die_name function_die_name(struct unit *unit, uint64_t entry) {
    struct declaration function = declaration_of(unit, entry);
    if (function.mangled || !function.plain || !is_cxx(unit))
        return (struct die_name){.stored = function.mangled ?: function.plain};
    AUTO_OUTPUT struct output name = {0};
    write_scope(&name, &function, 0);
    if (!name.size)
        return (struct die_name){.stored = function.plain};
    output_str(&name, function.plain);
    return (struct die_name){function.plain, output_take(&name)};
}
