#include "record/python/splice.h"

#include "base/clock.h"
#include "base/containers/map.h"
#include "base/text.h"
#include "perfdata/script_frames.h"
#include "record/source/ptrace/transcribe.h"
#include "stream/chains/callchain.h"

// perf's records come at most this long after the tracer's of the same time.
#define MEMORY (500 * NS_PER_MS)

// A stack of the tracer's, one of its stops, or a sample of perf's that is held back.
struct kept {
    uint64_t time, end;
    uint8_t *bytes; // a whole sample; NULL for a stop
    bool held_a_round;
};

typedef VEC(struct kept) kept_vec;

struct python_thread {
    int32_t tid;
    uint64_t from, until; // the tracer samples it
    kept_vec stacks, resting_stacks, stops, held_waits;
};

struct splice {
    const struct header *recording, *tracer;
    bool replaces_samples; // of the first event
    bool has_begun;
    struct map threads;
    uint64_t latest_time; // of perf's samples
    uint64_t round_start; // the same, when the last round ended
    u64_vec chain;
};

bool event_takes_python_stacks(const struct event *event) {
    const struct perf_event_attr *attr = &event->attr;
    bool is_cycles = attr->type == PERF_TYPE_HARDWARE &&
                     (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES; // above that is its PMU
    return (event_is_clock(event) || is_cycles) && attr->sample_stack_user && !attr->exclude_user;
}

struct splice *splice_create(const struct header *recording, const struct header *tracer) {
    const struct event *first = recording->events.items[0];
    uint64_t fields = first->attr.sample_type;
    struct splice *splice = NEW(struct splice);
    splice->recording = recording;
    splice->tracer = tracer;
    splice->replaces_samples = event_takes_python_stacks(first) && event_is_clock(first) &&
                               (fields & PERF_SAMPLE_PERIOD) && !(fields & PERF_SAMPLE_READ);
    splice->threads = MAP_OF(struct python_thread, tid);
    return splice;
}

static void drop_first(kept_vec *list, size_t count) {
    for (size_t i = 0; i < count; i++)
        free(list->items[i].bytes);
    list->count -= count;
    if (list->count)
        memmove(list->items, list->items + count, list->count * sizeof *list->items);
    else
        vec_free(list);
}

static void thread_deinit(struct python_thread *thread) {
    kept_vec *lists[] = {&thread->stacks, &thread->resting_stacks, &thread->stops,
                         &thread->held_waits};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        drop_first(lists[i], lists[i]->count);
}

void splice_destroy(struct splice *splice) {
    if (!splice)
        return;
    MAP_EACH (struct python_thread, thread, &splice->threads)
        thread_deinit(thread);
    map_deinit(&splice->threads);
    vec_free(&splice->chain);
    free(splice);
}

bool splice_has_begun(const struct splice *splice) {
    return splice->has_begun;
}

// With several events, each sample starts with its id.
static struct record record_in(const struct header *header, const uint8_t *bytes) {
    struct record record = record_at(bytes, header->events.items[0]);
    if (record.type == PERF_RECORD_SAMPLE && header->events.count > 1)
        record.event = header_event_of_id(header, load_u64(bytes + RECORD_HEADER_SIZE));
    return record;
}

static uint64_t trailer_time(const struct record *record) {
    return load_u64(record->bytes + record->size - record->event->trailer_time_at);
}

static void keep(kept_vec *list, const struct record *record, uint64_t time) {
    vec_push(list, (struct kept){.time = time, .bytes = mem_copy(record->bytes, record->size)});
}

// The tracer's records.

static void take_notice(struct splice *splice, const struct journal_notice *notice) {
    struct python_thread *thread = map_upsert(&splice->threads, &notice->tid, NULL);
    if (notice->kind == NOTICE_STOPPING) {
        vec_push(&thread->stops, (struct kept){.time = notice->time, .end = UINT64_MAX});
    } else if (notice->kind == NOTICE_RELEASED) {
        if (thread->stops.count)
            vec_last(&thread->stops)->end = notice->time;
    } else if (notice->kind == NOTICE_LEFT) {
        thread->until = notice->time;
    } else {
        drop_first(&thread->stacks, thread->stacks.count);
        thread->from = notice->time;
        thread->until = UINT64_MAX;
    }
}

// A function that was first seen in a wait must be known from the start of that wait.
static uint64_t time_of_mapping(const struct splice *splice, int32_t tid, uint64_t seen) {
    const struct python_thread *thread = map_find(&splice->threads, &tid);
    if (!thread || !event_marks_off_cpu(*vec_last(&splice->tracer->events)))
        return seen;
    uint64_t earliest =
        thread->held_waits.count ? thread->held_waits.items[0].time : splice->round_start;
    return min_u64(seen, max_u64(earliest, thread->from) - 1);
}

// perf reports the real mappings itself.
static void take_mapping(const struct splice *splice, const struct record *record,
                         struct output *out) {
    const struct event *first = splice->recording->events.items[0];
    struct mmap_record mapping;
    if (!record_mmap(record, &mapping) || !is_script_address(mapping.start))
        return;
    uint64_t id = first->ids.items[0];
    struct stamp stamp = {
        .attr = &first->attr,
        .cpumode = PERF_RECORD_MISC_USER,
        .time = time_of_mapping(splice, mapping.tid, trailer_time(record)),
        .trailer = {.pid = mapping.pid, .tid = mapping.tid, .id = id, .stream_id = id}};
    encode_mmap2(out, &stamp, &mapping);
}

// A sample without user registers counts as unwound already.
static void take_sample(struct splice *splice, const struct record *record, struct output *out) {
    const struct event *first = splice->recording->events.items[0];
    struct sample sample;
    if (!sample_parse(record, &sample))
        return;
    struct python_thread *thread = map_upsert(&splice->threads, &sample.head.tid, NULL);
    splice->has_begun |= sample.head.ip != 0;
    if (event_marks_off_cpu(record->event)) {
        if (sample.head.ip)
            keep(&thread->resting_stacks, record, sample.head.time);
        return;
    }
    if (sample.head.ip)
        keep(&thread->stacks, record, sample.head.time);
    sample.head.id = sample.head.stream_id = first->ids.items[0];
    if (splice->replaces_samples)
        encode_sample(out, &first->attr, PERF_RECORD_MISC_USER, &sample);
}

void splice_take(struct splice *splice, struct block *block) {
    struct output out = {0};
    for (size_t at = 0; at < block->size;) {
        struct record record = record_in(splice->tracer, block->bytes + at);
        if (record.type == JOURNAL_NOTICE)
            take_notice(splice, (const struct journal_notice *)record.bytes);
        else if (record.type == PERF_RECORD_MMAP2)
            take_mapping(splice, &record, &out);
        else if (record.type == PERF_RECORD_SAMPLE)
            take_sample(splice, &record, &out);
        at += record.size;
    }
    block_replace(block, &out);
}

// perf's records.

// The last that is not after `time`, or NULL.
static const struct kept *latest_until(const kept_vec *list, uint64_t time) {
    size_t count = list->count;
    while (count && list->items[count - 1].time > time)
        count--;
    return count ? &list->items[count - 1] : NULL;
}

static bool is_our_stop(const struct python_thread *thread, uint64_t time) {
    const struct kept *stop = latest_until(&thread->stops, time);
    return stop && time <= stop->end;
}

// Writes perf's sample with the tracer's stack. A wait's kernel frames are of the same instant.
static void write_with_stack(struct splice *splice, const struct record *record,
                             const struct kept *stack, struct output *out) {
    struct record traced = record_in(splice->tracer, stack->bytes);
    struct sample sample, donor;
    uint16_t misc = record->misc;
    if (!sample_parse(record, &sample) || !sample_parse(&traced, &donor))
        return;
    struct chain kernel = {sample.chain, sample.chain_length};
    struct chain user = {donor.chain, donor.chain_length};
    if (!event_marks_off_cpu(record->event)) {
        kernel.length = 0;
        sample.head.ip = donor.head.ip;
        misc = PERF_RECORD_MISC_USER;
    }
    splice->chain.count = 0;
    for (size_t i = 0; i < kernel.length && chain_at(kernel, i) != (uint64_t)PERF_CONTEXT_USER; i++)
        vec_push(&splice->chain, chain_at(kernel, i));
    for (size_t i = 0; i < user.length; i++)
        vec_push(&splice->chain, chain_at(user, i));
    sample.chain = (const uint8_t *)splice->chain.items;
    sample.chain_length = splice->chain.count;
    sample.user_registers = (struct sample_registers){0};
    sample.stack_size = sample.stack_valid = 0;
    if (!encode_sample(out, &record->event->attr, misc, &sample))
        output_bytes(out, record->bytes, record->size);
}

// False if the record is to stay as it is.
static bool edit_sample(struct splice *splice, const struct record *record, struct output *out) {
    struct sample_head head;
    if (!sample_parse_head(record, &head))
        return false;
    splice->latest_time = max_u64(splice->latest_time, head.time);
    struct python_thread *thread = map_find(&splice->threads, &head.tid);
    if (!thread || head.time < thread->from || head.time > thread->until)
        return false;
    if (event_marks_off_cpu(record->event)) {
        if (!is_our_stop(thread, head.time))
            keep(&thread->held_waits, record, head.time);
        return true;
    }
    if (!event_takes_python_stacks(record->event))
        return false;
    if (splice->replaces_samples && !record->event->index)
        return true;
    const struct kept *stack = latest_until(&thread->stacks, head.time);
    if (stack)
        write_with_stack(splice, record, stack, out);
    return stack != NULL;
}

static bool is_switch_to_our_stop(const struct splice *splice, const struct record *record) {
    struct switch_record change;
    struct record_trailer who;
    if (!record_switch(record, &change) || !record_trailer(record, &who) || !change.out ||
        change.preempted)
        return false;
    const struct python_thread *thread = map_find(&splice->threads, &who.tid);
    return thread && is_our_stop(thread, trailer_time(record));
}

static int compare_times(const void *a, const void *b) {
    return compare_u64(((const struct kept *)a)->time, ((const struct kept *)b)->time);
}

// A resting stack belongs to the last wait that began before it. The tracer may not have looked
// since the very last one began, so that may stay for one more round, as the order of rounds
// allows.
static void release_waits(struct splice *splice, struct python_thread *thread, struct output *out) {
    kept_vec *held = &thread->held_waits;
    size_t done = 0;
    vec_sort(held, compare_times);
    for (; done < held->count; done++) {
        struct kept *wait = &held->items[done];
        bool is_last = done + 1 == held->count;
        const struct kept *stack = NULL;
        VEC_EACH (resting, &thread->resting_stacks)
            if (!stack && resting->time > wait->time && (is_last || resting->time < wait[1].time))
                stack = resting;
        if (!stack && is_last && !wait->held_a_round) {
            wait->held_a_round = true;
            break;
        }
        struct record record = record_in(splice->recording, wait->bytes);
        if (stack)
            write_with_stack(splice, &record, stack, out);
        else
            output_bytes(out, record.bytes, record.size);
    }
    drop_first(held, done);
}

// The last of the old ones stays, as it may still be the latest.
static void forget_old(kept_vec *list, uint64_t time) {
    const struct kept *last_old = latest_until(list, time);
    if (last_old)
        drop_first(list, (size_t)(last_old - list->items));
}

static void end_round(struct splice *splice, struct output *out) {
    uint64_t old = splice->latest_time - min_u64(splice->latest_time, MEMORY);
    splice->round_start = splice->latest_time;
    for (size_t i = splice->threads.count; i-- > 0;) {
        struct python_thread *thread = map_at(&splice->threads, i);
        int32_t tid = thread->tid;
        release_waits(splice, thread, out);
        forget_old(&thread->stacks, old);
        forget_old(&thread->resting_stacks, old);
        forget_old(&thread->stops, old);
        if (thread->until < old && !thread->held_waits.count) {
            thread_deinit(thread);
            map_remove(&splice->threads, &tid);
        }
    }
}

void splice_apply(struct splice *splice, struct block *block) {
    struct output out = {0};
    if (!splice->threads.count)
        return;
    for (size_t at = 0; at < block->size;) {
        struct record record = record_in(splice->recording, block->bytes + at);
        at += record.size;
        if (record.type == RECORD_FINISHED_ROUND)
            end_round(splice, &out);
        if (record.type == PERF_RECORD_SAMPLE   ? !edit_sample(splice, &record, &out)
            : record.type == PERF_RECORD_SWITCH ? !is_switch_to_our_stop(splice, &record)
                                                : true)
            output_bytes(&out, record.bytes, record.size);
    }
    block_replace(block, &out);
}
