#include "binary/dwarf/scopes.h"

#define OUTSIDE_FUNCTIONS (NO_SCOPE - 1) // while NO_SCOPE is within one that has no code

// Returns the scope of the entry's children.
static uint32_t add_scope(struct scopes *scopes, const struct die *entry, uint64_t offset,
                          uint32_t caller) {
    size_t ranges_before = scopes->innermost.count;
    uint32_t number = (uint32_t)scopes->all.count;
    unit_add_ranges(scopes->unit, entry, number, &scopes->innermost);
    // An inlined call may have no code but that of the calls inlined into it.
    if (caller == NO_SCOPE && scopes->innermost.count == ranges_before)
        return NO_SCOPE;
    vec_push(&scopes->all, (struct scope){.entry = offset,
                                          .caller = caller,
                                          .call_file = (uint32_t)entry->at[AT_CALL_FILE].number,
                                          .call_line = (uint32_t)entry->at[AT_CALL_LINE].number});
    return number;
}

// Most of a C++ unit describes classes. GCC says where each ends, and defines their methods outside
// them unless the class is local to a function. Other compilers do neither.
static bool skip_class(const struct unit *unit, const struct abbreviations *table,
                       const struct abbreviation *abbreviation, struct cursor *entries) {
    if (!abbreviation->has_children ||
        (abbreviation->tag != DW_TAG_class_type && abbreviation->tag != DW_TAG_structure_type))
        return false;
    struct cursor children = *entries;
    struct die entry;
    die_read(table, abbreviation, &children, &entry);
    uint64_t end = unit->start + entry.at[AT_SIBLING].number;
    if (entry.at[AT_SIBLING].kind != VALUE_UNIT_REFERENCE || end <= cursor_offset(&children))
        return false;
    cursor_seek(entries, end);
    return true;
}

void scopes_read(struct scopes *scopes, struct unit *unit) {
    scopes->unit = unit;
    const struct abbreviations *table = unit_abbreviations(unit);
    AUTO_VEC u32_vec outer = {0};
    uint32_t current = OUTSIDE_FUNCTIONS;
    for (struct cursor entries = unit_entries(unit, unit->first_entry); cursor_left(&entries);) {
        uint64_t offset = cursor_offset(&entries);
        const struct abbreviation *abbreviation = die_begin(table, &entries);
        if (!abbreviation) {
            current = outer.count ? outer.items[--outer.count] : OUTSIDE_FUNCTIONS;
            continue;
        }
        if (current == OUTSIDE_FUNCTIONS && skip_class(unit, table, abbreviation, &entries))
            continue;
        uint32_t inner = current;
        bool is_call =
            abbreviation->tag == DW_TAG_inlined_subroutine && current < scopes->all.count;
        if (is_call || abbreviation->tag == DW_TAG_subprogram) {
            struct die entry;
            die_read(table, abbreviation, &entries, &entry);
            inner = add_scope(scopes, &entry, offset, is_call ? current : NO_SCOPE);
        } else {
            die_skip(table, abbreviation, &entries);
        }
        if (abbreviation->has_children) {
            vec_push(&outer, current);
            current = inner;
        }
    }
    ranges_flatten(&scopes->innermost, HIGHEST_ITEM_WINS); // children come after their parents
}

void scopes_deinit(struct scopes *scopes) {
    vec_free(&scopes->all);
    vec_free(&scopes->innermost);
}
