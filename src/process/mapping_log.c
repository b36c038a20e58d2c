// Copies share their blocks. The first to add an entry takes the free room in the newest block,
// which the others never look at, and they start a block of their own.
#include "process/mapping_log.h"

enum {
    BLOCK_ENTRIES = 24,
    LONGEST = 512 // that a search may have to go through
};

struct log_block {
    struct log_block *older;
    uint32_t in_older;
    uint32_t references, used;
    struct mapped_part entries[BLOCK_ENTRIES];
};

static void block_release(struct log_block *block) {
    while (block && !--block->references) {
        struct log_block *older = block->older;
        free(block);
        block = older;
    }
}

void mapping_log_retain(const struct mapping_log *log) {
    if (log->newest)
        log->newest->references++;
    mapping_tree_retain(log->sorted);
}

void mapping_log_release(const struct mapping_log *log) {
    block_release(log->newest);
    mapping_tree_release(log->sorted);
}

void mapping_log_add(struct mapping_log *log, const struct mapped_part *added) {
    if (log->length == LONGEST)
        mapping_log_sort(log);
    struct log_block *block = log->newest;
    if (!block || block->used != log->in_newest || block->used == BLOCK_ENTRIES) {
        block = mem_resize(NULL, 1, sizeof *block);
        block->older = log->newest;
        block->in_older = log->in_newest;
        block->references = 1;
        block->used = 0;
    }
    block->entries[block->used++] = *added;
    *log = (struct mapping_log){block, block->used, log->length + 1, log->sorted};
}

static void put_oldest_first(struct mapping_tree **tree, const struct log_block *block,
                             size_t count) {
    if (!block)
        return;
    put_oldest_first(tree, block->older, block->in_older);
    for (size_t i = 0; i < count; i++)
        mapping_tree_put(tree, &block->entries[i]);
}

void mapping_log_sort(struct mapping_log *log) {
    put_oldest_first(&log->sorted, log->newest, log->in_newest);
    block_release(log->newest);
    *log = (struct mapping_log){.sorted = log->sorted};
}

const struct mapping *mapping_log_find(const struct mapping_log *log, uint64_t address) {
    size_t count = log->in_newest;
    for (const struct log_block *block = log->newest; block;
         count = block->in_older, block = block->older)
        while (count--) {
            const struct mapping *mapping = &block->entries[count].mapping;
            if (address - mapping->start < mapping->end - mapping->start)
                return mapping;
        }
    return mapping_tree_find(log->sorted, address);
}

void mapping_log_add_modules(const struct mapping_log *log, struct map *set) {
    size_t count = log->in_newest;
    for (const struct log_block *block = log->newest; block;
         count = block->in_older, block = block->older)
        while (count--)
            map_upsert(set, &block->entries[count].mapping.module, NULL);
    mapping_tree_add_modules(log->sorted, set);
}
