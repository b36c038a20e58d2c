#include "analysis/waits/wait_rows.h"

#include <ctype.h>

enum {
    SMALLEST_POOL = 3
};

// The waits of one thread name with one stack.
struct wait_group {
    struct wait_group_key {
        const char *comm;
        uint64_t stack;
    } key;
    u64_vec lengths;
    uint64_t total;
};

struct row_builder {
    struct row_key {
        const char *comm;
        const struct function *function;
        uint64_t reason;
    } key;
    VEC(const struct wait_group *) groups;
};

struct function_total {
    const struct function *function;
    uint64_t total;
};

struct name_count {
    const char *name;
    size_t count;
};

static bool is_wanted(const struct history *history, const struct wait *wait, unsigned reasons) {
    return wait->kept && reasons >> wait_reason_of(history, wait) & 1;
}

static struct map group_waits(const struct history *history, unsigned reasons) {
    struct map groups = MAP_OF(struct wait_group, key);
    VEC_EACH (thread, &history->threads) {
        VEC_EACH (wait, &thread->waits) {
            if (!is_wanted(history, wait, reasons))
                continue;
            struct wait_group *group =
                map_upsert(&groups, &(struct wait_group_key){wait->comm, wait->stack}, NULL);
            vec_push(&group->lengths, wait->counted);
            group->total += wait->counted;
        }
    }
    return groups;
}

// "worker-*" for "worker-12". A name without a last number is itself.
static const char *pool_name(const struct history *history, const char *comm) {
    size_t length = strlen(comm);
    while (length && isdigit((unsigned char)comm[length - 1]))
        length--;
    if (!comm[length] || *comm == ':') // the latter has no name but its tid
        return comm;
    AUTO_FREE char *name = str_format("%.*s*", (int)length, comm);
    return string_pool_intern(history->workspace->comms, name);
}

// How many names each pool has.
static struct map count_pools(const struct history *history, const struct map *groups) {
    CLEANUP(map_deinit) struct map seen = MAP_OF(struct name_count, name);
    struct map pools = MAP_OF(struct name_count, name);
    MAP_EACH (struct wait_group, group, groups) {
        bool added;
        map_upsert(&seen, &group->key.comm, &added);
        const char *pool = pool_name(history, group->key.comm);
        ((struct name_count *)map_upsert(&pools, &pool, NULL))->count += added;
    }
    return pools;
}

// The length of this rank, counted from 0, found a byte at a time without sorting.
static uint64_t length_of_rank(const struct row_builder *builder, uint64_t longest, uint64_t rank) {
    uint64_t found = 0;
    for (int shift = (63 - __builtin_clzll(longest | 1)) / 8 * 8; shift >= 0; shift -= 8) {
        uint64_t counts[256] = {0}, byte = 0;
        VEC_EACH (group, &builder->groups)
            VEC_EACH (length, &(*group)->lengths)
                counts[*length >> shift & 0xff] += (*length ^ found) >> shift >> 8 == 0;
        for (; rank >= counts[byte]; byte++)
            rank -= counts[byte];
        found |= byte << shift;
    }
    return found;
}

static struct call_chain callers_of(const struct history *history, const struct wait_group *group) {
    struct call_chain chain = history_chain(history, (uint32_t)group->key.stack);
    uint32_t frame = history_stack(history, (uint32_t)group->key.stack)->site.frame;
    uint32_t skipped = (uint32_t)min_u64(chain.depth, frame + 1);
    return (struct call_chain){chain.names, chain.functions + skipped, chain.depth - skipped};
}

static struct call_chain usual_callers(const struct history *history,
                                       const struct row_builder *builder, uint64_t total) {
    const struct wait_group *heaviest = builder->groups.items[0];
    VEC_EACH (group, &builder->groups)
        if ((*group)->total > heaviest->total)
            heaviest = *group;
    struct call_chain usual = callers_of(history, heaviest);
    AUTO_FREE uint64_t *by_shared_depth = NEW_ARRAY(uint64_t, usual.depth + 1);
    VEC_EACH (group, &builder->groups) {
        struct call_chain other = callers_of(history, *group);
        uint32_t shared = 0;
        while (shared < min_u64(other.depth, usual.depth) &&
               other.functions[shared] == usual.functions[shared])
            shared++;
        by_shared_depth[shared] += (*group)->total;
    }
    for (uint64_t sum = 0; usual.depth && (sum += by_shared_depth[usual.depth]) <= total / 2;)
        usual.depth--;
    return usual;
}

static const struct function *usual_function(const struct history *history,
                                             const struct row_builder *builder, uint64_t total) {
    CLEANUP(map_deinit) struct map totals = MAP_OF(struct function_total, function);
    VEC_EACH (group, &builder->groups) {
        const struct function *function = history_function(history, (uint32_t)(*group)->key.stack);
        struct function_total *sum = map_upsert(&totals, &function, NULL);
        if ((sum->total += (*group)->total) > total / 2)
            return function;
    }
    return NULL;
}

static struct wait_row build_row(const struct history *history, const struct row_builder *builder) {
    struct wait_row row = {.reason = (enum wait_reason)builder->key.reason,
                           .comm = builder->key.comm,
                           .function = builder->key.function};
    VEC_EACH (group, &builder->groups) {
        row.count += (*group)->lengths.count;
        row.total += (*group)->total;
        VEC_EACH (length, &(*group)->lengths)
            row.longest = max_u64(row.longest, *length);
    }
    row.median = length_of_rank(builder, row.longest, (row.count - 1) / 2);
    row.p99 = length_of_rank(builder, row.longest, (row.count * 99 - 1) / 100);
    if (row.reason == REASON_CPU_QUEUE)
        row.function = usual_function(history, builder, row.total);
    else
        row.callers = usual_callers(history, builder, row.total);
    return row;
}

static int compare_rows(const void *left, const void *right) {
    const struct wait_row *a = left, *b = right;
    int order = compare_u64(b->total, a->total);
    order = order ? order : strcmp(a->comm, b->comm);
    order = order ? order : compare_u64(a->reason, b->reason);
    return order
               ? order
               : strcmp(a->function ? a->function->name : "", b->function ? b->function->name : "");
}

wait_row_vec wait_rows_of(const struct history *history, unsigned reasons) {
    CLEANUP(map_deinit) struct map groups = group_waits(history, reasons);
    CLEANUP(map_deinit) struct map pools = count_pools(history, &groups);
    CLEANUP(map_deinit) struct map builders = MAP_OF(struct row_builder, key);
    MAP_EACH (struct wait_group, group, &groups) {
        uint32_t stack = (uint32_t)group->key.stack;
        const char *name = pool_name(history, group->key.comm);
        const struct name_count *pool = map_find(&pools, &name);
        enum wait_reason reason = history_stack(history, stack)->site.reason;
        struct row_key key = {pool->count >= SMALLEST_POOL ? name : group->key.comm,
                              reason == REASON_CPU_QUEUE ? NULL : history_function(history, stack),
                              reason};
        struct row_builder *builder = map_upsert(&builders, &key, NULL);
        vec_push(&builder->groups, group);
    }
    wait_row_vec rows = {0};
    MAP_EACH (struct row_builder, builder, &builders) {
        vec_push(&rows, build_row(history, builder));
        vec_free(&builder->groups);
    }
    MAP_EACH (struct wait_group, group, &groups)
        vec_free(&group->lengths);
    vec_sort(&rows, compare_rows);
    return rows;
}

static int compare_waits(const void *left, const void *right) {
    const struct single_wait *a = left, *b = right;
    int order = compare_u64(b->wait->counted, a->wait->counted);
    order = order ? order : compare_u64(a->wait->start, b->wait->start);
    return order ? order : (a->thread > b->thread) - (a->thread < b->thread);
}

static void keep_longest(single_wait_vec *waits, size_t count) {
    vec_sort(waits, compare_waits);
    waits->count = min_u64(waits->count, count);
}

single_wait_vec longest_waits_of(const struct history *history, unsigned reasons, size_t count) {
    single_wait_vec longest = {0};
    uint64_t shortest = 0; // that may still be among them
    VEC_EACH (thread, &history->threads) {
        VEC_EACH (wait, &thread->waits) {
            if (!count || wait->counted < shortest || !is_wanted(history, wait, reasons))
                continue;
            vec_push(&longest, (struct single_wait){thread, wait});
            if (longest.count / 2 > count) {
                keep_longest(&longest, count);
                shortest = vec_last(&longest)->wait->counted;
            }
        }
    }
    keep_longest(&longest, count);
    return longest;
}
