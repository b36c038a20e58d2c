#include "binary/dwarf/scopes.h"

#include "base/threads/once.h"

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

static struct value read_sibling(const struct abbreviations *table,
                                 const struct abbreviation *abbreviation, struct cursor *values) {
    if (abbreviation->sibling_at < 0)
        return die_value(table, abbreviation, values, AT_SIBLING);
    cursor_skip(values, (uint64_t)abbreviation->sibling_at);
    return (struct value){VALUE_UNIT_REFERENCE, cursor_u32(values)};
}

// Moves on from an entry's values to its next sibling, if it says where that is, as GCC's do.
static bool skip_to_sibling(const struct unit *unit, const struct abbreviations *table,
                            const struct abbreviation *abbreviation, struct cursor *entries) {
    if (!abbreviation->has_children || !abbreviation->has_sibling)
        return false;
    struct cursor rest = *entries;
    struct value sibling = read_sibling(table, abbreviation, &rest);
    uint64_t end = unit->start + sibling.number;
    if (sibling.kind != VALUE_UNIT_REFERENCE || end <= cursor_offset(&rest))
        return false;
    cursor_seek(entries, end);
    return true;
}

// Most of a C++ unit describes classes. GCC defines their methods outside them, unless the class is
// local to a function.
static bool is_class(const struct abbreviation *abbreviation) {
    return abbreviation->tag == DW_TAG_class_type || abbreviation->tag == DW_TAG_structure_type;
}

// Reads the entry at `first` and all below it.
static void scopes_read(struct scopes *scopes, struct unit *unit, uint64_t first) {
    scopes->unit = unit;
    const struct abbreviations *table = unit_abbreviations(unit);
    AUTO_VEC u32_vec outer = {0};
    uint32_t current = OUTSIDE_FUNCTIONS;
    for (struct cursor entries = unit_entries(unit, first); cursor_left(&entries);) {
        uint64_t offset = cursor_offset(&entries);
        if (offset > first && !outer.count)
            break;
        const struct abbreviation *abbreviation = die_begin(table, &entries);
        if (!abbreviation) {
            current = outer.count ? outer.items[--outer.count] : OUTSIDE_FUNCTIONS;
            continue;
        }
        if (current == OUTSIDE_FUNCTIONS && is_class(abbreviation) &&
            skip_to_sibling(unit, table, abbreviation, &entries))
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

static void scopes_deinit(struct scopes *scopes) {
    vec_free(&scopes->all);
    vec_free(&scopes->innermost);
}

static void scopes_destroy(struct scopes *scopes) {
    if (scopes)
        scopes_deinit(scopes);
    free(scopes);
}

static void list_function(struct function_list *list, const struct abbreviations *table,
                          const struct abbreviation *abbreviation, uint64_t offset,
                          struct cursor values) {
    struct die entry;
    die_read(table, abbreviation, &values, &entry);
    size_t ranges_before = list->ranges.count;
    unit_add_ranges(list->unit, &entry, (uint32_t)list->functions.count, &list->ranges);
    if (list->ranges.count > ranges_before)
        vec_push(&list->functions, (struct listed_function){.entry = offset});
}

void function_list_read(struct function_list *list, struct unit *unit) {
    list->unit = unit;
    const struct abbreviations *table = unit_abbreviations(unit);
    for (struct cursor entries = unit_entries(unit, unit->first_entry); cursor_left(&entries);) {
        uint64_t offset = cursor_offset(&entries);
        const struct abbreviation *abbreviation = die_begin(table, &entries);
        if (!abbreviation)
            continue;
        if (abbreviation->tag == DW_TAG_subprogram && abbreviation->has_code)
            list_function(list, table, abbreviation, offset, entries);
        bool holds_functions = offset == unit->first_entry ||
                               abbreviation->tag == DW_TAG_namespace ||
                               abbreviation->tag == DW_TAG_module;
        if (!holds_functions && skip_to_sibling(unit, table, abbreviation, &entries))
            list->may_lack_some = true;
        else
            die_skip(table, abbreviation, &entries);
    }
    ranges_flatten(&list->ranges, HIGHEST_ITEM_WINS);
}

void function_list_deinit(struct function_list *list) {
    VEC_EACH (function, &list->functions)
        scopes_destroy(function->scopes);
    vec_free(&list->functions);
    vec_free(&list->ranges);
    scopes_deinit(&list->whole);
}

static struct scopes *scopes_of_function(struct unit *unit, struct listed_function *function) {
    struct scopes *known = function->scopes;
    if (known)
        return known;
    struct scopes *read = NEW(struct scopes);
    scopes_read(read, unit, function->entry);
    return KEEP_FIRST(&function->scopes, read, scopes_destroy);
}

struct scope *function_list_find(struct function_list *list, uint64_t address,
                                 struct scopes **scopes) {
    const struct range *listed = ranges_find(&list->ranges, address);
    if (!listed && list->may_lack_some && once_begin(&list->whole_read)) {
        scopes_read(&list->whole, list->unit, list->unit->first_entry);
        once_end(&list->whole_read);
    }
    *scopes = listed ? scopes_of_function(list->unit, &list->functions.items[listed->item])
                     : &list->whole;
    const struct range *innermost = ranges_find(&(*scopes)->innermost, address);
    return innermost ? &(*scopes)->all.items[innermost->item] : NULL;
}
