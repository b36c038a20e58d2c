#include "count/file/stat_reader.h"

#include <math.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "count/file/format.h"

#define PERF_TOOL_PMU 0xfffffffe // the type that perf gives its own tool events

enum {
    PERF_DURATION = 1,
    // A few bytes can name a counter, and each event has a line for each aggregate in each round.
    MOST_LINES = 1 << 22
};

struct recorded_thread {
    int32_t tid;
    char name[THREAD_MAP_NAME_SIZE + 1];
};

struct known_counter {
    struct counter_place {
        uint32_t event;
        int32_t cpu, tid;
    } place;
};

// The file, in the form that totals_add_run takes from a live run.
struct player {
    const struct stat_replay *replay;
    const struct header *header;
    struct event_list list;
    struct counters counters;
    struct target target;
    struct map known; // of struct known_counter, in the order of counters.all
    VEC(struct recorded_thread) threads;
    reading_vec before, after;
    uint64_t time; // of the last round
    size_t rounds;
    bool unscaled, has_intervals;
};

static void player_deinit(struct player *player) {
    event_list_deinit(&player->list);
    vec_free(&player->counters.all);
    map_deinit(&player->known);
    vec_free(&player->threads);
    vec_free(&player->before);
    vec_free(&player->after);
}

// An event is unsupported until it has a count.
static void take_new_events(struct player *player) {
    while (player->list.specs.count < player->header->events.count) {
        const struct event *event = player->header->events.items[player->list.specs.count];
        struct event_spec *spec = event_list_add(&player->list, event->name, 0, 0);
        spec->event.attr = event->attr;
        spec->event.group_leader = event->group_leader;
        spec->unsupported = true;
        // perf adds its duration_time once for each metric, and the elapsed time is shown anyway.
        spec->yardstick = event->attr.type == PERF_TOOL_PMU && event->attr.config == PERF_DURATION;
    }
}

static struct event_spec *spec_of_id(struct player *player, uint64_t id) {
    const struct event *event = header_event_of_id(player->header, id);
    take_new_events(player);
    bool is_listed = event && event->index < player->list.specs.count;
    return is_listed ? player->list.specs.items[event->index] : NULL;
}

static void take_update(struct player *player, struct cursor body) {
    uint64_t kind = cursor_u64(&body);
    struct event_spec *spec = spec_of_id(player, cursor_u64(&body));
    if (spec && kind == EVENT_UPDATE_UNIT) {
        free(spec->unit);
        spec->unit = str_copy(cursor_string(&body));
    } else if (spec && kind == EVENT_UPDATE_SCALE) {
        double scale;
        memcpy(&scale, &(uint64_t){cursor_u64(&body)}, sizeof scale);
        spec->scale = isfinite(scale) && scale > 0 ? scale : 1;
    }
}

static void take_threads(struct player *player, struct cursor body) {
    if (player->threads.count)
        return;
    for (uint64_t count = cursor_u64(&body); count; count--) {
        struct recorded_thread thread = {.tid = (int32_t)cursor_u64(&body)};
        const uint8_t *name = cursor_bytes(&body, THREAD_MAP_NAME_SIZE);
        if (!name)
            break;
        memcpy(thread.name, name, THREAD_MAP_NAME_SIZE);
        vec_push(&player->threads, thread);
    }
    bool whole_cpus = player->threads.count && player->threads.items[0].tid < 0;
    player->target.kind = whole_cpus ? TARGET_CPUS : TARGET_PROCESSES;
}

// The counts of threads have only one mode beside the total, whatever perf's number for it.
static enum aggregation_mode stored_aggregation(uint64_t number, bool whole_cpus) {
    if (number >= COUNT_OF(stored_aggregations))
        return whole_cpus ? AGGREGATE_ALL : AGGREGATE_THREAD;
    return whole_cpus ? stored_aggregations[number] : AGGREGATE_ALL;
}

static void take_config(struct player *player, struct cursor body) {
    struct aggregation *aggregation = player->replay->aggregation;
    for (uint64_t count = cursor_u64(&body); count && !player->known.count; count--) {
        uint64_t tag = cursor_u64(&body), value = cursor_u64(&body);
        if (body.failed)
            break;
        if (tag == STAT_CONFIG_AGGREGATION && aggregation->mode == AGGREGATE_ALL)
            aggregation->mode = stored_aggregation(value, player->target.kind == TARGET_CPUS);
        player->has_intervals |= tag == STAT_CONFIG_INTERVAL && value;
        player->unscaled |= tag == STAT_CONFIG_SCALE && !value;
    }
}

static struct error *check_aggregation(const struct player *player) {
    enum aggregation_mode mode = player->replay->aggregation->mode;
    bool whole_cpus = player->target.kind == TARGET_CPUS;
    if (mode != AGGREGATE_ALL && (mode == AGGREGATE_THREAD) == whole_cpus)
        return error_new(
            whole_cpus ? "the counts were recorded for CPUs, not for threads"
                       : "the counts were recorded for threads, not for CPUs; record with -a");
    struct utsname system;
    uname(&system);
    const char *host = player->header->hostname;
    if ((mode == AGGREGATE_CLUSTER || mode == AGGREGATE_CACHE) &&
        (!host || !str_equal(host, system.nodename)))
        return error_new(
            "--per-cluster and --per-cache work only on the machine that made the recording");
    if (aggregation_groups_cpus(mode) && !player->header->topology.cpus.count)
        return error_new("the recording does not describe the machine's CPUs; use -A");
    return NULL;
}

static struct error *take_count(struct player *player, struct cursor body) {
    uint64_t id = cursor_u64(&body);
    if (!id) // of an event that perf did not open
        return NULL;
    struct event_spec *spec = spec_of_id(player, id);
    int32_t cpu = cursor_i32(&body);
    uint32_t index = cursor_u32(&body);
    struct reading reading = {.value = cursor_u64(&body)};
    reading.enabled = cursor_u64(&body);
    reading.running = cursor_u64(&body);
    if (!spec || body.failed || index >= player->threads.count || cpu >= CPU_LIMIT)
        return error_new("a count in the recording is damaged");
    const struct recorded_thread *thread = &player->threads.items[index];
    struct counter_place place = {spec->event.index, cpu, thread->tid};
    bool added;
    size_t position = map_position(&player->known, map_upsert(&player->known, &place, &added));
    if (added) {
        TRY(check_aggregation(player));
        struct counter counter = {.event = place.event, .cpu = cpu, .tid = thread->tid};
        vec_push(&player->counters.all, counter);
        aggregation_add_recorded(player->replay->aggregation, &counter, thread->name,
                                 player->header, &real_kernel);
        if (!spec->event.ids.count)
            vec_push(&spec->event.ids, 0);
        vec_resize(&player->before, player->known.count);
        vec_resize(&player->after, player->known.count);
    }
    player->after.items[position] = reading;
    return NULL;
}

static struct error *take_round(struct player *player, struct cursor body) {
    const struct stat_replay *replay = player->replay;
    uint64_t kind = cursor_u64(&body), time = cursor_u64(&body);
    TRY(cursor_check(&body, "a round of counts"));
    if (player->has_intervals && kind == STAT_ROUND_FINAL)
        return NULL;
    take_new_events(player);
    if (!player->known.count)
        aggregation_add_recorded(replay->aggregation, &(struct counter){.cpu = -1, .tid = -1}, "",
                                 player->header, &real_kernel);
    if (player->list.specs.count * replay->aggregation->names.strings.count > MOST_LINES)
        return error_new("the recording has more than %d counts in a round", MOST_LINES);
    AUTO_TOTALS struct totals totals;
    totals_init(&totals, replay->aggregation, &player->target,
                player->unscaled || replay->unscaled);
    totals_add_run(&totals, &player->counters, &player->before, &player->after,
                   (struct run_usage){.elapsed_ns = time - min_u64(player->time, time)});
    for (size_t i = 0; i < player->after.count; i++)
        player->before.items[i] = player->after.items[i];
    player->time = time;
    player->rounds++;
    return replay->show(replay->context, &totals, player->has_intervals ? max_u64(time, 1) : 0);
}

struct error *stat_replay(const struct stat_replay *replay, struct reader *reader) {
    CLEANUP(player_deinit)
    struct player player = {.replay = replay,
                            .header = reader_header(reader),
                            .known = MAP_OF(struct known_counter, place)};
    player.counters.list = &player.list;
    struct record record;
    while (reader_next(reader, &record) == READ_RECORD) {
        struct cursor body = record_body(&record);
        if (record.type == RECORD_EVENT_UPDATE)
            take_update(&player, body);
        else if (record.type == RECORD_THREAD_MAP)
            take_threads(&player, body);
        else if (record.type == RECORD_STAT_CONFIG)
            take_config(&player, body);
        else if (record.type == RECORD_STAT)
            TRY(take_count(&player, body));
        else if (record.type == RECORD_STAT_ROUND)
            TRY(take_round(&player, body));
    }
    TRY(reader_take_error(reader));
    return player.rounds
               ? NULL
               : error_new("it holds no counts of 'stat record'; for samples, use 'assay report'");
}
