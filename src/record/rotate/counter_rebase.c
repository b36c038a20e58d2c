#include "record/rotate/counter_rebase.h"

#include "base/containers/map.h"
#include "base/output.h"
#include "perfdata/sample.h"

enum quantity {
    VALUE,
    TIME_ENABLED,
    TIME_RUNNING
};

struct level {
    enum quantity quantity;
    uint64_t id, latest, zero;
};

// A thread, or with tid -1 the CPUs.
struct owner {
    int32_t tid;
    VEC(struct level) levels;
};

struct counter_rebase {
    struct map owners;
    struct output copy;
};

struct counter_rebase *counter_rebase_create(void) {
    struct counter_rebase *counter_rebase = NEW(struct counter_rebase);
    counter_rebase->owners = MAP_OF(struct owner, tid);
    return counter_rebase;
}

void counter_rebase_destroy(struct counter_rebase *counter_rebase) {
    if (!counter_rebase)
        return;
    MAP_EACH (struct owner, owner, &counter_rebase->owners)
        vec_free(&owner->levels);
    map_deinit(&counter_rebase->owners);
    output_deinit(&counter_rebase->copy);
    free(counter_rebase);
}

static struct level *level_of(struct owner *owner, enum quantity quantity, uint64_t id) {
    VEC_EACH (level, &owner->levels)
        if (level->quantity == quantity && level->id == id)
            return level;
    vec_push(&owner->levels, (struct level){.quantity = quantity, .id = id});
    return vec_last(&owner->levels);
}

// Returns the place of the next field.
static uint8_t *lower(struct level *level, uint8_t *field) {
    level->latest = load_u64(field);
    uint64_t lowered = level->latest - min_u64(level->zero, level->latest);
    memcpy(field, &lowered, sizeof lowered);
    return field + sizeof lowered;
}

static void lower_all(struct owner *owner, const struct event *event,
                      const struct sample_read *read, uint8_t *values) {
    uint64_t format = read->format, first_id = sample_read_value(read, 0).id;
    bool has_enabled = format & PERF_FORMAT_TOTAL_TIME_ENABLED;
    bool has_running = format & PERF_FORMAT_TOTAL_TIME_RUNNING;
    size_t stride = sizeof(uint64_t) * (format & PERF_FORMAT_LOST ? 3 : 2);
    for (uint64_t i = 0; i < read->count; i++)
        lower(level_of(owner, VALUE, sample_read_value(read, i).id), values + i * stride);
    // The times come before a group's values, and after a single one.
    uint8_t *times = format & PERF_FORMAT_GROUP
                         ? values - sizeof(uint64_t) * ((size_t)has_enabled + has_running)
                         : values + sizeof(uint64_t);
    // A task's counters on all CPUs share one time enabled.
    if (has_enabled)
        times =
            lower(level_of(owner, TIME_ENABLED, event->cpu_wide ? first_id : event->index), times);
    if (has_running)
        lower(level_of(owner, TIME_RUNNING, first_id), times);
}

static void forget_thread(struct counter_rebase *counter_rebase, int32_t tid) {
    struct owner *owner = map_find(&counter_rebase->owners, &tid);
    if (!owner)
        return;
    vec_free(&owner->levels);
    map_remove(&counter_rebase->owners, &tid);
}

const uint8_t *counter_rebase_apply(struct counter_rebase *counter_rebase,
                                    const struct record *record) {
    const struct event *event = record->event;
    struct task_record task;
    struct sample sample;
    if (record->type == PERF_RECORD_EXIT && record_task(record, &task))
        forget_thread(counter_rebase, task.tid);
    if (record->type != PERF_RECORD_SAMPLE || !event ||
        !(event->attr.sample_type & PERF_SAMPLE_READ) || !sample_parse(record, &sample) ||
        !sample.read.count)
        return record->bytes;
    counter_rebase->copy.size = 0;
    output_bytes(&counter_rebase->copy, record->bytes, record->size);
    uint8_t *copy = (uint8_t *)counter_rebase->copy.data;
    int32_t tid = event->cpu_wide ? -1 : sample.head.tid;
    lower_all(map_upsert(&counter_rebase->owners, &tid, NULL), event, &sample.read,
              copy + (sample.read.values - record->bytes));
    return copy;
}

void counter_rebase_reset(struct counter_rebase *counter_rebase) {
    MAP_EACH (struct owner, owner, &counter_rebase->owners)
        VEC_EACH (level, &owner->levels)
            level->zero = level->latest;
}
