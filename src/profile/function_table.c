#include "profile/function_table.h"

#include "base/text.h"
#include "binary/describe.h"
#include "binary/symbols/demangle.h"
#include "profile/labels.h"

#define UNNUMBERED UINT32_MAX

enum {
    LABELS_PER_TASK = 256
};

struct known_function {
    struct function function;
    uint64_t rank;
};

struct function_table {
    struct shared_set texts, known;
    struct labels labels;
    VEC(struct function *) numbered;
    size_t labelled;
    struct map modules;
};

struct function_table *function_table_create(void) {
    struct function_table *table = NEW(struct function_table);
    table->labels.texts = &table->texts;
    table->modules = MODULE_SET;
    return table;
}

void function_table_destroy(struct function_table *table) {
    labels_deinit(&table->labels);
    shared_set_deinit(&table->known);
    shared_set_deinit(&table->texts);
    vec_free(&table->numbered);
    map_deinit(&table->modules);
    free(table);
}

// Inlined instances of a Rust generic stay together: there are many, and a hash tells nothing.
static const char *linkage_name_of(struct function_table *table, const struct function *function) {
    const char *mangled = module_linkage_name(function->module, function->name);
    if (!mangled || (function->kind == FUNCTION_INLINED && has_rust_hash(mangled)))
        return NULL;
    return shared_set_intern(&table->texts, mangled);
}

// A symbol is told from others of its name by its address. But a JIT compiles one function many
// times, and a linker may give one several stubs.
static bool goes_by_address(const struct function *function) {
    return function->kind == FUNCTION_SYMBOL && !module_is_jit(function->module) &&
           !module_is_script(function->module) && !str_ends(function->name, "@plt");
}

static bool is_same(const struct function *a, const struct function *b, bool by_address) {
    return a->name == b->name && a->linkage_name == b->linkage_name && a->module == b->module &&
           a->kind == b->kind && a->cpumode == b->cpumode && (!by_address || a->start == b->start);
}

const struct function *function_table_add(struct function_table *table, struct function like,
                                          bool is_the_modules, uint64_t rank) {
    like.linkage_name = is_the_modules ? linkage_name_of(table, &like) : NULL;
    like.name = shared_set_intern(&table->texts, like.name);
    like.id = UNNUMBERED;
    bool by_address = goes_by_address(&like);
    uint64_t hash = hash_u64(hash_u64((uintptr_t)like.name + (by_address ? like.start : 0)) +
                             hash_u64((uintptr_t)like.module) + (uintptr_t)like.linkage_name);
    HOLD_SHARD(shard, &table->known, hash);
    struct hash_probe probe = hash_probe(hash);
    for (struct known_function *known; (known = set_shard_next(shard, &probe));) {
        if (!is_same(&known->function, &like, by_address))
            continue;
        if (known->function.id == UNNUMBERED && rank < known->rank) {
            known->rank = rank;
            known->function.start = like.start;
            known->function.size = like.size;
        }
        return &known->function;
    }
    struct known_function added = {like, rank};
    return set_shard_add(shard, hash, arena_copy(&shard->arena, &added, sizeof added));
}

uint32_t function_table_number(struct function_table *table, const struct function *function) {
    if (function->id == UNNUMBERED) {
        if (!table->numbered.count || (*vec_last(&table->numbered))->module != function->module)
            map_upsert(&table->modules, &function->module, NULL);
        vec_push(&table->numbered, (struct function *)function);
        (*vec_last(&table->numbered))->id = (uint32_t)table->numbered.count - 1;
    }
    return function->id;
}

static void label_some(void *context, size_t start, size_t end, size_t worker) {
    (void)worker;
    struct function_table *table = context;
    for (size_t i = start; i < end; i++)
        labels_add(&table->labels, table->numbered.items[table->labelled + i]);
}

void function_table_label(struct function_table *table, struct workers *workers) {
    workers_for_slices(workers, table->numbered.count - table->labelled, LABELS_PER_TASK,
                       label_some, table);
    table->labelled = table->numbered.count;
}

uint32_t function_table_count(const struct function_table *table) {
    return (uint32_t)table->numbered.count;
}

const struct map *function_table_modules(const struct function_table *table) {
    return &table->modules;
}

const struct function *function_table_at(const struct function_table *table, uint32_t id) {
    return table->numbered.items[id];
}
