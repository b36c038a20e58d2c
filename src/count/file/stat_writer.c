#include "count/file/stat_writer.h"

#include "count/file/format.h"
#include "perfdata/write/encode.h"
#include "perfdata/write/writer.h"
#include "target/host.h"

struct stat_writer {
    const struct stat_writer_options *options;
    const struct counters *counters;
    struct header header; // its events are those of the list, without the yardstick at its end
    struct writer *writer;
    bool whole_cpus;
    int32_t first_cpu;
    struct output records;
};

struct stat_writer *stat_writer_create(const struct stat_writer_options *options) {
    struct stat_writer *writer = NEW(struct stat_writer);
    writer->options = options;
    return writer;
}

void stat_writer_destroy(struct stat_writer *writer) {
    if (!writer)
        return;
    writer_destroy(writer->writer);
    header_deinit(&writer->header);
    output_deinit(&writer->records);
    free(writer);
}

static uint64_t id_of(uint32_t event) {
    return event + 1;
}

static void put_updates(struct output *out, const struct event_spec *spec) {
    for (uint64_t kind = EVENT_UPDATE_UNIT; kind <= EVENT_UPDATE_SCALE; kind++) {
        if (kind == EVENT_UPDATE_UNIT ? !spec->unit : spec->scale == 1)
            continue;
        size_t start = encode_begin(out, RECORD_EVENT_UPDATE, 0);
        put_u64(out, kind);
        put_u64(out, id_of(spec->event.index));
        if (kind == EVENT_UPDATE_UNIT)
            put_text(out, spec->unit);
        else
            output_bytes(out, &spec->scale, sizeof spec->scale);
        // perf refuses one that is shorter than the largest of its forms.
        output_repeat(out, '\0', 2 * sizeof(uint64_t));
        encode_end(out, start, NULL);
    }
}

static void describe_events(struct stat_writer *writer) {
    VEC_EACH (each, &writer->counters->list->specs) {
        const struct event *event = &(*each)->event;
        if ((*each)->yardstick)
            continue;
        struct perf_event_attr attr = event->attr;
        attr.sample_type = PERF_SAMPLE_IDENTIFIER;
        header_add_id(&writer->header, header_add_event(&writer->header, &attr, event->name),
                      id_of(event->index));
        put_updates(&writer->records, *each);
    }
    VEC_EACH (each, &writer->counters->list->specs)
        if ((*each)->event.group_size > 1)
            header_set_group(&writer->header, (*each)->event.index, (*each)->event.group_size,
                             (*each)->event.group_name);
}

static struct error *put_threads(struct stat_writer *writer) {
    struct output *out = &writer->records;
    const thread_vec *threads = &writer->counters->threads;
    size_t start = encode_begin(out, RECORD_THREAD_MAP, 0), count = max_u64(threads->count, 1);
    put_u64(out, count);
    for (size_t i = 0; i < count; i++) {
        pid_t tid = threads->count ? threads->items[i].tid : -1;
        AUTO_FREE char *comm = kernel_text(writer->counters->kernel, "/proc/%d/comm", tid);
        size_t length = comm ? strnlen(comm, THREAD_MAP_NAME_SIZE - 1) : 0;
        put_u64(out, (uint64_t)(int64_t)tid);
        output_bytes(out, comm, length);
        output_repeat(out, '\0', THREAD_MAP_NAME_SIZE - length);
    }
    return encode_end(out, start, NULL)
               ? NULL
               : error_new("the file format cannot list %zu threads; use -a", count);
}

static void put_cpus(struct stat_writer *writer, const struct target *target) {
    AUTO_VEC u32_vec cpus = {0};
    AUTO_FREE bool *used = NEW_ARRAY(bool, CPU_LIMIT);
    VEC_EACH (cpu, &target->cpus)
        used[*cpu] = true;
    VEC_EACH (counter, &writer->counters->all)
        if (counter->cpu >= 0)
            used[counter->cpu] = true;
    for (uint32_t cpu = 0; writer->whole_cpus && cpu < CPU_LIMIT; cpu++)
        if (used[cpu])
            vec_push(&cpus, cpu);
    if (!cpus.count)
        vec_push(&cpus, UINT32_MAX);
    writer->first_cpu = (int32_t)cpus.items[0];
    size_t start = encode_begin(&writer->records, RECORD_CPU_MAP, 0);
    put_u16(&writer->records, CPU_MAP_LIST);
    put_u16(&writer->records, (uint16_t)cpus.count);
    VEC_EACH (cpu, &cpus)
        put_u16(&writer->records, (uint16_t)*cpu);
    encode_end(&writer->records, start, NULL);
}

static void put_config(struct stat_writer *writer, const struct totals *totals) {
    uint64_t values[] = {[STAT_CONFIG_INTERVAL] = writer->options->interval_ms,
                         [STAT_CONFIG_SCALE] = !totals->unscaled};
    for (size_t i = 0; i < COUNT_OF(stored_aggregations); i++)
        if (stored_aggregations[i] == totals->aggregation->mode ||
            (stored_aggregations[i] == AGGREGATE_ALL && totals->aggregation->mode != AGGREGATE_CPU))
            values[STAT_CONFIG_AGGREGATION] = i;
    size_t start = encode_begin(&writer->records, RECORD_STAT_CONFIG, 0);
    put_u64(&writer->records, COUNT_OF(values));
    for (size_t tag = 0; tag < COUNT_OF(values); tag++) {
        put_u64(&writer->records, tag);
        put_u64(&writer->records, values[tag]);
    }
    encode_end(&writer->records, start, NULL);
}

static struct error *flush_records(struct stat_writer *writer) {
    writer_add(writer->writer, writer->records.data, writer->records.size);
    writer->records.size = 0;
    return writer_flush(writer->writer);
}

struct error *stat_writer_begin(struct stat_writer *writer, const struct counters *counters,
                                const struct totals *totals) {
    const struct stat_writer_options *options = writer->options;
    struct header *header = &writer->header;
    writer->counters = counters;
    writer->whole_cpus = totals->target->kind == TARGET_CPUS;
    host_describe(counters->kernel, header);
    VEC_EACH (word, &options->command_line)
        vec_push(&header->command_line, str_copy(*word));
    // The feature is only a flag, so its payload is there but empty.
    vec_push(&header->features, (struct stored_feature){FEATURE_STAT, 0, {NEW(uint8_t), 0}});
    describe_events(writer);
    TRY(put_threads(writer));
    put_cpus(writer, totals->target);
    put_config(writer, totals);
    TRY(writer_open_fd(options->fd, options->name, (struct writer_options){.pipe = options->pipe},
                       header, &writer->writer));
    return flush_records(writer);
}

// The file has counts for each CPU or for each thread, so a task's counters on several CPUs add up.
struct stored_count {
    struct stored_place {
        uint32_t event;
        int32_t cpu;
        uint32_t thread;
    } place;
    uint64_t value, enabled, running;
};

static struct stored_place place_of(const struct stat_writer *writer,
                                    const struct counter *counter) {
    const thread_vec *threads = &writer->counters->threads;
    struct target_thread own = {counter->pid, counter->tid};
    const struct target_thread *thread =
        threads->count
            ? bsearch(&own, threads->items, threads->count, sizeof own, target_thread_compare)
            : NULL;
    return (struct stored_place){counter->event, writer->whole_cpus ? counter->cpu : -1,
                                 thread ? (uint32_t)(thread - threads->items) : 0};
}

static void put_count(struct output *out, const struct stored_count *count) {
    size_t start = encode_begin(out, RECORD_STAT, 0);
    put_u64(out, id_of(count->place.event));
    put_i32(out, count->place.cpu);
    put_u32(out, count->place.thread);
    put_u64(out, count->value);
    put_u64(out, count->enabled);
    put_u64(out, count->running);
    encode_end(out, start, NULL);
}

struct error *stat_writer_add_round(struct stat_writer *writer, const reading_vec *progress,
                                    const struct run_usage *usage) {
    CLEANUP(map_deinit) struct map counts = MAP_OF(struct stored_count, place);
    for (size_t i = 0; i < progress->count; i++) {
        struct stored_place place = place_of(writer, &writer->counters->all.items[i]);
        if (place.event >= writer->header.events.count)
            continue;
        struct stored_count *count = map_upsert(&counts, &place, NULL);
        // Where it could see nothing, it is to read as not counted.
        if (event_spec_sees_nothing(writer->counters->list->specs.items[place.event]))
            continue;
        count->value += progress->items[i].value;
        count->enabled += progress->items[i].enabled;
        count->running += progress->items[i].running;
    }
    MAP_EACH (struct stored_count, count, &counts)
        put_count(&writer->records, count);
    VEC_EACH (spec, &writer->counters->list->specs) {
        uint64_t value, time = usage_time(usage, *spec);
        if (usage_covers(*spec) && usage_count(usage, *spec, &value))
            put_count(&writer->records,
                      &(struct stored_count){
                          {(*spec)->event.index, writer->first_cpu, 0}, value, time, time});
    }
    size_t start = encode_begin(&writer->records, RECORD_STAT_ROUND, 0);
    put_u64(&writer->records,
            writer->options->interval_ms ? STAT_ROUND_INTERVAL : STAT_ROUND_FINAL);
    put_u64(&writer->records, usage->elapsed_ns);
    encode_end(&writer->records, start, NULL);
    return flush_records(writer);
}

struct error *stat_writer_finish(struct stat_writer *writer) {
    return writer_finish(writer->writer);
}
