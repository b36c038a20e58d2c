#include "profile/paths.h"

#include <stdatomic.h>

#define UNNUMBERED UINT32_MAX

enum {
    ENTRIES_PER_TASK = 512,
    AT_ONCE = 16,
    READ_AHEAD = 16
};

struct speller {
    struct arena arena;
    u32_vec functions;
    char apart[64]; // from the next one's cache line
};

struct assignment {
    struct path_table *table;
    const struct names *names;
    struct entry *entries;
    // For paths_replace_stacks.
    struct stacks *stacks;
    uint32_t *stack_of_entry;
    _Atomic(const struct path *) *path_of_stack;
};

void path_table_clear(struct path_table *table) {
    shared_set_deinit(&table->known);
    for (size_t i = 0; table->spellers && i < workers_count(table->workers); i++) {
        arena_deinit(&table->spellers[i].arena);
        vec_free(&table->spellers[i].functions);
    }
    free(TAKE(table->spellers));
    table->paths->count = 0;
}

static const struct path *intern(const struct assignment *assignment, struct speller *speller,
                                 const uint32_t *functions, uint32_t depth, uint64_t hash) {
    size_t size = depth * sizeof *functions;
    HOLD_SHARD(shard, &assignment->table->known, hash);
    struct hash_probe probe = hash_probe(hash);
    for (const struct path *path; (path = set_shard_next(shard, &probe));)
        if (path->depth == depth && memcmp(path->functions, functions, size) == 0)
            return path;
    struct path *path = arena_take(&speller->arena, sizeof *path + size);
    *path = (struct path){UNNUMBERED, depth, 0};
    while (path->self + 1 < path->depth &&
           names_function(assignment->names, functions[path->self])->kind == FUNCTION_INLINED)
        path->self++;
    memcpy(path->functions, functions, size);
    return set_shard_add(shard, hash, path);
}

// For up to AT_ONCE, whose cache misses can then overlap.
static void find_paths(const struct assignment *assignment, const struct stack *const *stacks,
                       size_t count, size_t worker, const struct path **paths) {
    struct speller *speller = &assignment->table->spellers[worker];
    u32_vec *functions = &speller->functions;
    uint64_t hashes[AT_ONCE];
    size_t starts[AT_ONCE + 1] = {0};
    functions->count = 0;
    for (size_t i = 0; i < count; i++)
        prefetch_bytes(stacks[i], 128);
    for (size_t i = 0; i < count; i++) {
        names_append_functions(assignment->names, stacks[i], functions);
        starts[i + 1] = functions->count;
        hashes[i] = hash_bytes(functions->items + starts[i],
                               (starts[i + 1] - starts[i]) * sizeof(uint32_t));
        shared_set_prefetch(&assignment->table->known, hashes[i]);
    }
    for (size_t i = 0; i < count; i++)
        paths[i] = intern(assignment, speller, functions->items + starts[i],
                          (uint32_t)(starts[i + 1] - starts[i]), hashes[i]);
}

static void make_spellers(struct path_table *table) {
    if (!table->spellers)
        table->spellers = NEW_ARRAY(struct speller, workers_count(table->workers));
}

static void number_paths(struct path_table *table, const entry_vec *entries, size_t first) {
    for (size_t i = first; i < entries->count; i++) {
        if (i + READ_AHEAD < entries->count)
            prefetch(entries->items[i + READ_AHEAD].path);
        struct path *path = (struct path *)entries->items[i].path;
        if (path->id != UNNUMBERED)
            continue;
        path->id = (uint32_t)table->paths->count;
        vec_push(table->paths, path);
    }
}

static void assign_some(void *context, size_t start, size_t end, size_t worker) {
    const struct assignment *assignment = context;
    struct entry *entries = assignment->entries;
    const struct stack *stacks[AT_ONCE];
    const struct path *paths[AT_ONCE];
    for (; start < end; start += AT_ONCE) {
        size_t count = min_u64(end - start, AT_ONCE);
        for (size_t i = 0; i < count; i++)
            stacks[i] = entries[start + i].key.stack;
        find_paths(assignment, stacks, count, worker, paths);
        for (size_t i = 0; i < count; i++)
            entries[start + i].path = paths[i];
    }
}

void paths_assign(struct path_table *table, const struct names *names, entry_vec *entries,
                  size_t first) {
    if (first == entries->count)
        return;
    make_spellers(table);
    workers_for_slices(table->workers, entries->count - first, ENTRIES_PER_TASK, assign_some,
                       &(struct assignment){table, names, .entries = entries->items + first});
    number_paths(table, entries, first);
}

// Stacks that the filters left out have no names, so those of entries are marked first.
static void let_go_of_stacks(void *context, size_t start, size_t end, size_t worker) {
    static const struct path wanted;
    const struct assignment *assignment = context;
    for (size_t i = start; i < end; i++) {
        struct entry *entry = &assignment->entries[i];
        if (i + READ_AHEAD < end)
            prefetch(entry[READ_AHEAD].key.stack);
        const struct stack *stack = entry->key.stack;
        entry->path = NULL;
        if (stack->depth == 1) {
            find_paths(assignment, &stack, 1, worker, &entry->path);
            continue;
        }
        assignment->stack_of_entry[i] = stack->number;
        atomic_store_explicit(&assignment->path_of_stack[stack->number], &wanted,
                              memory_order_relaxed);
        entry->key.stack = stacks_alone(assignment->stacks, stack->locations[0]);
    }
}

static void replace_stacks(void *context, const struct stack *const *stacks, size_t total,
                           size_t worker) {
    const struct assignment *assignment = context;
    _Atomic(const struct path *) *known = assignment->path_of_stack;
    const struct stack *wanted[AT_ONCE];
    const struct path *paths[AT_ONCE];
    for (size_t at = 0; at < total;) {
        size_t count = 0;
        for (; at < total && count < AT_ONCE; at++) {
            if (at + READ_AHEAD < total)
                prefetch((const void *)&known[stacks[at + READ_AHEAD]->number]);
            if (atomic_load_explicit(&known[stacks[at]->number], memory_order_relaxed))
                wanted[count++] = stacks[at];
        }
        find_paths(assignment, wanted, count, worker, paths);
        for (size_t i = 0; i < count; i++)
            atomic_store_explicit(&known[wanted[i]->number], paths[i], memory_order_relaxed);
    }
}

static void take_paths(void *context, size_t start, size_t end, size_t worker) {
    (void)worker;
    const struct assignment *assignment = context;
    for (size_t i = start; i < end; i++)
        if (!assignment->entries[i].path)
            assignment->entries[i].path = assignment->path_of_stack[assignment->stack_of_entry[i]];
}

void paths_replace_stacks(struct path_table *table, const struct names *names,
                          struct stacks *stacks, entry_vec *entries) {
    make_spellers(table);
    struct assignment assignment = {table,
                                    names,
                                    entries->items,
                                    stacks,
                                    NEW_ARRAY(uint32_t, entries->count),
                                    mem_zeroed(stacks_count(stacks), sizeof(void *))};
    workers_for_slices(table->workers, entries->count, ENTRIES_PER_TASK, let_go_of_stacks,
                       &assignment);
    stacks_drain(stacks, table->workers, replace_stacks, &assignment);
    workers_for_slices(table->workers, entries->count, ENTRIES_PER_TASK, take_paths, &assignment);
    free(assignment.stack_of_entry);
    free(assignment.path_of_stack);
    shared_set_deinit(&table->known);
    mem_give_back(entries->count * 4 * sizeof(void *));
    vec_reserve(table->paths, entries->count);
    number_paths(table, entries, 0);
}
