#include "perfdata/record.h"

#include <sys/mman.h>

#include "perfdata/attr.h"

#define KERNEL(name) [PERF_RECORD_##name] = #name
#define OTHER(name) [RECORD_##name] = #name

static const char *const type_names[RECORD_TYPE_COUNT] = {
    KERNEL(MMAP),
    KERNEL(LOST),
    KERNEL(COMM),
    KERNEL(EXIT),
    KERNEL(THROTTLE),
    KERNEL(UNTHROTTLE),
    KERNEL(FORK),
    KERNEL(READ),
    KERNEL(SAMPLE),
    KERNEL(MMAP2),
    KERNEL(AUX),
    KERNEL(ITRACE_START),
    KERNEL(LOST_SAMPLES),
    KERNEL(SWITCH),
    KERNEL(SWITCH_CPU_WIDE),
    KERNEL(NAMESPACES),
    KERNEL(KSYMBOL),
    KERNEL(BPF_EVENT),
    KERNEL(CGROUP),
    KERNEL(TEXT_POKE),
    KERNEL(AUX_OUTPUT_HW_ID),
    OTHER(CALLCHAIN_DEFERRED),
    [RECORD_HEADER_ATTR] = "ATTR",
    [RECORD_HEADER_EVENT_TYPE] = "EVENT_TYPE",
    [RECORD_HEADER_TRACING_DATA] = "TRACING_DATA",
    [RECORD_HEADER_BUILD_ID] = "BUILD_ID",
    OTHER(FINISHED_ROUND),
    OTHER(ID_INDEX),
    OTHER(AUXTRACE_INFO),
    OTHER(AUXTRACE),
    OTHER(AUXTRACE_ERROR),
    OTHER(THREAD_MAP),
    OTHER(CPU_MAP),
    OTHER(STAT_CONFIG),
    OTHER(STAT),
    OTHER(STAT_ROUND),
    OTHER(EVENT_UPDATE),
    OTHER(TIME_CONV),
    [RECORD_HEADER_FEATURE] = "FEATURE",
    OTHER(COMPRESSED),
    OTHER(FINISHED_INIT),
    OTHER(COMPRESSED2),
    OTHER(BPF_METADATA),
    OTHER(SCHEDSTAT_CPU),
    OTHER(SCHEDSTAT_DOMAIN),
};

const char *record_type_name(uint32_t type) {
    return type < RECORD_TYPE_COUNT ? type_names[type] : NULL;
}

uint64_t record_payload_size(const struct record *record) {
    struct cursor body = record_body(record);
    if (record->type == RECORD_AUXTRACE)
        return cursor_u64(&body);
    return record->type == RECORD_HEADER_TRACING_DATA ? cursor_u32(&body) : 0;
}

struct record record_copy(const struct record *record) {
    struct record copy = *record;
    size_t size = record->size + record_payload_size(record);
    copy.chunk = chunk_allocate(size);
    copy.bytes = memcpy(copy.chunk->bytes, record->bytes, size);
    return copy;
}

size_t record_trailer_size(const struct perf_event_attr *attr) {
    return attr->sample_id_all
               ? 8 * (size_t)__builtin_popcountll(attr->sample_type & TRAILER_FIELDS)
               : 0;
}

bool record_trailer(const struct record *record, struct record_trailer *trailer) {
    *trailer = (struct record_trailer){.pid = -1, .tid = -1, .cpu = -1};
    size_t size = record->event ? record_trailer_size(&record->event->attr) : 0;
    if (!size)
        return true;
    if (RECORD_HEADER_SIZE + size > record->size)
        return false;
    uint64_t fields = record->event->attr.sample_type;
    struct cursor cursor = cursor_over(record->bytes + record->size - size, size);
    if (fields & PERF_SAMPLE_TID) {
        trailer->pid = cursor_i32(&cursor);
        trailer->tid = cursor_i32(&cursor);
    }
    if (fields & PERF_SAMPLE_TIME)
        cursor_skip(&cursor, 8);
    if (fields & PERF_SAMPLE_ID)
        trailer->id = cursor_u64(&cursor);
    if (fields & PERF_SAMPLE_STREAM_ID)
        trailer->stream_id = cursor_u64(&cursor);
    if (fields & PERF_SAMPLE_CPU)
        trailer->cpu = (int32_t)cursor_u64(&cursor);
    if (fields & PERF_SAMPLE_IDENTIFIER)
        trailer->id = cursor_u64(&cursor);
    return true;
}

static void read_file_identity(struct cursor *body, bool has_build_id, struct mmap_record *mmap) {
    if (has_build_id) {
        uint8_t size = (uint8_t)cursor_u32(body);
        const uint8_t *id = cursor_bytes(body, BUILD_ID_MAX);
        if (id)
            mmap->build_id = build_id_from(id, size);
    } else {
        mmap->major = cursor_u32(body);
        mmap->minor = cursor_u32(body);
        mmap->inode = cursor_u64(body);
        mmap->generation = cursor_u64(body);
    }
}

bool record_mmap(const struct record *record, struct mmap_record *mmap) {
    struct cursor body = record_body(record);
    *mmap = (struct mmap_record){.executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA)};
    mmap->pid = cursor_i32(&body);
    mmap->tid = cursor_i32(&body);
    mmap->start = cursor_u64(&body);
    mmap->length = cursor_u64(&body);
    mmap->offset = cursor_u64(&body);
    if (record->type == PERF_RECORD_MMAP2) {
        read_file_identity(&body, record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID, mmap);
        mmap->prot = cursor_u32(&body);
        mmap->flags = cursor_u32(&body);
        // Mappings of the kernel, and those of early versions of MMAP2, have no protection bits.
        if (mmap->prot)
            mmap->executable = mmap->prot & PROT_EXEC;
    }
    mmap->path = cursor_string(&body);
    return !body.failed;
}

bool record_comm(const struct record *record, struct comm_record *comm) {
    struct cursor body = record_body(record);
    comm->pid = cursor_i32(&body);
    comm->tid = cursor_i32(&body);
    comm->exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
    comm->name = cursor_string(&body);
    return !body.failed;
}

bool record_task(const struct record *record, struct task_record *task) {
    struct cursor body = record_body(record);
    task->pid = cursor_i32(&body);
    task->ppid = cursor_i32(&body);
    task->tid = cursor_i32(&body);
    task->ptid = cursor_i32(&body);
    task->time = cursor_u64(&body);
    return !body.failed;
}

bool record_switch(const struct record *record, struct switch_record *change) {
    struct cursor body = record_body(record);
    bool cpu_wide = record->type == PERF_RECORD_SWITCH_CPU_WIDE;
    change->out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    change->preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    change->other_pid = cpu_wide ? cursor_i32(&body) : -1;
    change->other_tid = cpu_wide ? cursor_i32(&body) : -1;
    return !body.failed;
}

bool record_ksymbol(const struct record *record, struct ksymbol_record *symbol) {
    struct cursor body = record_body(record);
    symbol->address = cursor_u64(&body);
    symbol->length = cursor_u32(&body);
    symbol->kind = cursor_u16(&body);
    symbol->removed = cursor_u16(&body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
    symbol->name = cursor_string(&body);
    return !body.failed;
}

bool record_deferred(const struct record *record, struct deferred_record *deferred) {
    struct cursor body = record_body(record);
    deferred->cookie = cursor_u64(&body);
    deferred->count = cursor_u64(&body);
    deferred->addresses = cursor_array(&body, deferred->count, 8);
    return !body.failed;
}

bool record_throttle(const struct record *record, struct throttle_record *throttle) {
    struct cursor body = record_body(record);
    throttle->time = cursor_u64(&body);
    throttle->id = cursor_u64(&body);
    throttle->stream_id = cursor_u64(&body);
    return !body.failed;
}

bool record_lost(const struct record *record, uint64_t *count) {
    struct cursor body = record_body(record);
    if (record->type == PERF_RECORD_LOST)
        cursor_skip(&body, 8);
    *count = cursor_u64(&body);
    return !body.failed;
}

bool record_counter_reading(const struct record *record, struct counter_reading *reading) {
    if (record->type != PERF_RECORD_READ || !(record->misc & MISC_COUNTER_READING) ||
        !record->event)
        return false;
    uint64_t format = record->event->attr.read_format;
    struct cursor body = record_body(record);
    cursor_skip(&body, sizeof(uint64_t)); // pid and tid
    *reading = (struct counter_reading){.value = cursor_u64(&body)};
    if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
        reading->possible_ns = cursor_u64(&body);
    if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
        reading->running_ns = cursor_u64(&body);
    if (format & PERF_FORMAT_GROUP) // the first word was the size of the group
        reading->value = cursor_u64(&body);
    return !body.failed;
}
