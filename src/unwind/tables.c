#include "unwind/tables.h"

#include <stdatomic.h>

#include "base/containers/arena.h"
#include "base/containers/hash.h"
#include "base/threads/workers.h"
#include "unwind/cfi.h"
#include "unwind/derive/derive.h"
#include "unwind/go.h"
#include "unwind/known_rules.h"

struct unwind_tables {
    const struct architecture *architecture;
    struct unwind_sections sections;
    struct cfi_table eh_frame;
    struct go_table go;

    pthread_mutex_t loading_lock;
    atomic_bool debug_frame_loaded;
    struct cfi_table debug_frame;

    pthread_mutex_t rules_lock;
    VEC(const struct unwind_rule *) rules;
    struct hash_index rule_index;
    struct arena arena;
    struct known_rules known;
};

struct unwind_tables *unwind_tables_create(const struct unwind_sections *sections) {
    struct unwind_tables *tables = NEW(struct unwind_tables);
    tables->architecture = architecture_of(sections->machine);
    tables->sections = *sections;
    cfi_table_init_eh_frame(&tables->eh_frame, sections->eh_frame, sections->eh_frame_header,
                            tables->architecture->word_size);
    go_table_init(&tables->go, sections->go_table, sections->go_text);
    pthread_mutex_init(&tables->loading_lock, NULL);
    pthread_mutex_init(&tables->rules_lock, NULL);
    return tables;
}

void unwind_tables_destroy(struct unwind_tables *tables) {
    if (!tables)
        return;
    cfi_table_deinit(&tables->eh_frame);
    cfi_table_deinit(&tables->debug_frame);
    pthread_mutex_destroy(&tables->loading_lock);
    pthread_mutex_destroy(&tables->rules_lock);
    vec_free(&tables->rules);
    hash_index_deinit(&tables->rule_index);
    known_rules_deinit(&tables->known);
    arena_deinit(&tables->arena);
    free(tables);
}

static const struct cfi_table *debug_frame(struct unwind_tables *tables) {
    const struct unwind_sections *sections = &tables->sections;
    if (sections->load_debug_frame && !tables->debug_frame_loaded) {
        HOLD_LOCK(&tables->loading_lock);
        if (!tables->debug_frame_loaded)
            cfi_table_init_debug_frame(&tables->debug_frame,
                                       sections->load_debug_frame(sections->context),
                                       tables->architecture->word_size);
        tables->debug_frame_loaded = true;
    }
    return &tables->debug_frame;
}

static const struct section *section_with(const struct section *sections, size_t count,
                                          uint64_t address) {
    for (size_t i = 0; i < count; i++)
        if (section_holds(&sections[i], address))
            return &sections[i];
    return NULL;
}

static const struct section *code_with(const struct unwind_tables *tables, uint64_t address) {
    return section_with(tables->sections.code, MOST_CODE_SEGMENTS, address);
}

static bool rule_from_entry(const struct unwind_tables *tables, const struct section *code,
                            const struct cfi_entry *entry, uint64_t address,
                            struct unwind_rule *rule) {
    const struct architecture *architecture = tables->architecture;
    struct unwind_rule better;
    if (!cfi_run(entry, address, rule))
        return false;
    // A _start that is written in C has the CFI of any other function.
    if (entry->start == tables->sections.entry)
        rule->return_address.kind = RECOVER_UNDEFINED;
    if (rule->return_address.kind != RECOVER_UNDEFINED && architecture->mend_cfi &&
        architecture->mend_cfi(code, address, entry->start, rule, &better))
        *rule = better;
    // Without a call at its end, an address just past the function is the start of the next.
    rule->only_if_exact = address + 1 == entry->end && rule->kind == RULE_GENERAL &&
                          rule->return_address.kind != RECOVER_UNDEFINED &&
                          call_before(architecture, code, entry->end) == SITE_NO_CALL;
    return true;
}

static bool make_rule(struct unwind_tables *tables, const struct section *code, uint64_t address,
                      struct unwind_rule *rule) {
    const struct architecture *architecture = tables->architecture;
    struct go_function function;
    struct cfi_entry entry;
    bool in_eh_frame = cfi_find(&tables->eh_frame, address, &entry);
    // A function may end right before the trampoline, and where that has rules they can be poor.
    bool in_other_function = in_eh_frame && !entry.is_signal_frame && address + 1 == entry.end;
    if (!in_other_function && architecture->signal_return(code, address, rule))
        return true;
    if (in_eh_frame)
        return rule_from_entry(tables, code, &entry, address, rule);
    if (go_find(&tables->go, address, &function) &&
        go_rule(&tables->go, &function, address, architecture, rule))
        return true;
    const struct section *plt = section_with(tables->sections.stubs, MOST_STUB_SECTIONS, address);
    if (plt && architecture->stub)
        return architecture->stub(plt, address, rule);
    if (cfi_find(debug_frame(tables), address, &entry))
        return rule_from_entry(tables, code, &entry, address, rule);
    bool is_planted = architecture->ends_context && architecture->ends_context(code, address + 1);
    *rule = (struct unwind_rule){.kind = is_planted ? RULE_PLANTED : RULE_OUTERMOST};
    return is_planted || (tables->sections.entry &&
                          code_runs_straight(architecture, code, tables->sections.entry, address));
}

// A large binary has a million addresses but a few hundred rules, which then stay in the cache.
static const struct unwind_rule *intern(struct unwind_tables *tables, struct unwind_rule *rule) {
    rule_finish(rule, tables->architecture);
    uint64_t hash = hash_bytes(rule, sizeof *rule);
    struct hash_probe probe = hash_probe(hash);
    HOLD_LOCK(&tables->rules_lock);
    while (hash_index_next(&tables->rule_index, &probe))
        if (memcmp(tables->rules.items[probe.position], rule, sizeof *rule) == 0)
            return tables->rules.items[probe.position];
    hash_index_add(&tables->rule_index, hash, tables->rules.count);
    vec_push(&tables->rules, arena_copy(&tables->arena, rule, sizeof *rule));
    return *vec_last(&tables->rules);
}

static const struct unwind_rule *remember(struct unwind_tables *tables, uint64_t address,
                                          const struct unwind_rule *rule) {
    HOLD_LOCK(&tables->rules_lock);
    known_rules_add(&tables->known, address, rule);
    return rule;
}

const struct unwind_rule *unwind_tables_rule(struct unwind_tables *tables, uint64_t address,
                                             enum stack_end *why_not) {
    const struct unwind_rule *known = known_rules_find(&tables->known, address);
    if (known)
        return known;
    const struct section *code = code_with(tables, address);
    struct unwind_rule rule;
    if (!code || !make_rule(tables, code, address, &rule)) {
        *why_not = code ? STACK_NO_RULES : STACK_NO_MAPPING;
        return NULL;
    }
    return remember(tables, address, intern(tables, &rule));
}

const struct unwind_rule *unwind_tables_derive(struct unwind_tables *tables, uint64_t address,
                                               bool is_return, enum rule_basis basis) {
    const struct unwind_sections *sections = &tables->sections;
    uint64_t inside = address - is_return, start = 0, end = 0;
    const struct section *code = code_with(tables, inside);
    if (!code)
        return NULL;
    if (!unwind_tables_range(tables, inside, &start, &end) && sections->find_function)
        sections->find_function(sections->context, inside, &start, &end);
    struct derivation derivation = {
        tables->architecture, code, address, is_return, basis, start, end};
    struct unwind_rule rule;
    return derive_rule(&derivation, &rule) ? intern(tables, &rule) : NULL;
}

bool unwind_tables_reaches(const struct unwind_tables *tables, uint64_t start, uint64_t address) {
    const struct section *code = code_with(tables, start);
    return !code || code_reaches(tables->architecture, code, start, address);
}

enum return_site unwind_tables_site(const struct unwind_tables *tables, uint64_t address) {
    const struct unwind_sections *sections = &tables->sections;
    const struct section *code = code_with(tables, address - 1);
    if (!code ||
        (sections->text_end && (address <= sections->text_start || address > sections->text_end)))
        return SITE_NO_CODE;
    return call_before(tables->architecture, code, address);
}

const struct unwind_rule *unwind_tables_generated_rule(struct unwind_tables *tables,
                                                       const struct generated_function *function,
                                                       uint64_t address) {
    CLEANUP(cfi_table_deinit) struct cfi_table table;
    cfi_table_init_eh_frame(&table, function->eh_frame, (struct section){0},
                            tables->architecture->word_size);
    // JITs disagree on where their FDE counts from, but a single one can only be for all the code.
    struct cfi_entry entry;
    if (cfi_only_entry(&table, &entry))
        address += entry.start - function->code.address;
    struct unwind_rule rule;
    return cfi_find(&table, address, &entry) && cfi_run(&entry, address, &rule)
               ? intern(tables, &rule)
               : NULL;
}

const struct unwind_rule *unwind_tables_derive_generated(struct unwind_tables *tables,
                                                         const struct generated_function *function,
                                                         uint64_t address, bool is_return,
                                                         enum rule_basis basis) {
    const struct section *code = &function->code;
    struct derivation derivation = {
        tables->architecture,      code, address, is_return, basis, code->address,
        code->address + code->size};
    struct unwind_rule rule;
    return derive_rule(&derivation, &rule) ? intern(tables, &rule) : NULL;
}

bool unwind_tables_range(struct unwind_tables *tables, uint64_t address, uint64_t *start,
                         uint64_t *end) {
    struct go_function function;
    struct cfi_entry entry;
    bool in_go = go_find(&tables->go, address, &function);
    if (!in_go && !cfi_find(&tables->eh_frame, address, &entry) &&
        !cfi_find(debug_frame(tables), address, &entry))
        return false;
    *start = in_go ? function.start : entry.start;
    *end = in_go ? function.end : entry.end;
    return true;
}
