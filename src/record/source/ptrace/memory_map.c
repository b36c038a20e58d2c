#include "record/source/ptrace/memory_map.h"

#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "record/proc_snapshot.h"
#include "target/kernel.h"

enum {
    LARGEST_GUARD = 1 << 20,
    FEW_MAPPINGS = 64,
    // Reading takes up at most one part in this many of the time, with a reason and without.
    SHARE_WHEN_CHANGED = 10,
    SHARE_OTHERWISE = 500
};

#define SHORTEST_ROUTINE_INTERVAL (100 * NS_PER_MS)

void memory_map_deinit(struct memory_map *map) {
    free(map->text);
    vec_free(&map->mappings);
    *map = (struct memory_map){0};
}

static int compare_with_mapping(const void *key, const void *item) {
    uint64_t address = *(const uint64_t *)key;
    const struct mmap_record *mapping = item;
    return address < mapping->start ? -1 : address - mapping->start >= mapping->length;
}

const struct mmap_record *memory_map_find(const struct memory_map *map, uint64_t address) {
    return map->mappings.count ? bsearch(&address, map->mappings.items, map->mappings.count,
                                         sizeof *map->mappings.items, compare_with_mapping)
                               : NULL;
}

bool memory_map_is_starting(const struct memory_map *map) {
    return map->is_growing && map->mappings.count <= FEW_MAPPINGS;
}

bool memory_map_is_stale(const struct memory_map *map, uint64_t code_size, uint64_t now) {
    uint64_t wait = code_size != map->code_size
                        ? SHARE_WHEN_CHANGED * map->read_took
                        : max_u64(SHARE_OTHERWISE * map->read_took, SHORTEST_ROUTINE_INTERVAL);
    return code_size && now >= map->read_at + wait;
}

static bool is_known(const struct memory_map *map, const struct mmap_record *mapping) {
    const struct mmap_record *known = memory_map_find(map, mapping->start);
    return known && known->start == mapping->start && known->length == mapping->length &&
           known->offset == mapping->offset && known->inode == mapping->inode &&
           known->executable == mapping->executable;
}

int memory_map_read(struct memory_map *map, pid_t pid, pid_t tid, uint64_t code_size,
                    struct journal *journal, struct held_files *held) {
    // In our own CPU time, so that being preempted does not make it look costly.
    uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct memory_map fresh = {.text = kernel_text(&real_kernel, "/proc/%d/task/%d/maps", pid, tid),
                               .code_size = code_size,
                               .changed_at = map->changed_at};
    if (!fresh.text)
        return errno;
    AUTO_VEC string_vec lines = str_split(fresh.text, "\n");
    VEC_EACH (line, &lines) {
        struct mmap_record mapping;
        if (!parse_maps_line((char *)*line, &mapping))
            continue;
        mapping.pid = pid;
        mapping.tid = tid;
        vec_push(&fresh.mappings, mapping);
        if ((mapping.executable || journal->sampled->attr.mmap_data) && !is_known(map, &mapping)) {
            struct stamp stamp = journal_stamp(journal, journal->sampled, pid, tid);
            encode_mmap2(journal_records(journal), &stamp, &mapping);
            fresh.changed_at = stamp.time;
            fresh.is_growing = true;
            if (held && mapping.executable && mapping.inode)
                held_files_add(held, tid, mapping.path, &mapping.build_id, mapping.inode);
        }
    }
    fresh.read_at = clock_ns(CLOCK_MONOTONIC);
    fresh.read_took = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
    memory_map_deinit(fresh.mappings.count ? map : &fresh); // a thread that has exited shows none
    if (!fresh.text)
        return ESRCH;
    *map = fresh;
    return 0;
}

uint64_t memory_map_stack_end(const struct memory_map *map, uint64_t sp) {
    const struct mmap_record *stack = memory_map_find(map, sp);
    if (!stack)
        return 0;
    const struct mmap_record *below = memory_map_find(map, stack->start - 1);
    bool is_guarded = below && !below->prot && below->length <= LARGEST_GUARD;
    return is_guarded || str_equal(stack->path, "[stack]") ? stack->start + stack->length : 0;
}

bool memory_map_is_32_bit(const struct memory_map *map) {
    return map->mappings.count && vec_last(&map->mappings)->start <= UINT32_MAX;
}
