#include "perfdata/write/encode.h"

#include "perfdata/attr.h"

enum {
    LONGEST_TEXT = RECORD_MOST_SIZE - 256 // leaves room for any record's numbers and trailer
};

size_t encode_begin(struct output *out, uint32_t type, uint16_t misc) {
    size_t start = out->size;
    put_u32(out, type);
    put_u16(out, misc);
    put_u16(out, 0);
    return start;
}

static void put_word_if(struct output *out, uint64_t present, uint64_t value) {
    if (present)
        put_u64(out, value);
}

static uint64_t pair(int32_t first, int32_t second) {
    return (uint32_t)first | (uint64_t)(uint32_t)second << 32;
}

static void put_trailer(struct output *out, const struct stamp *stamp) {
    uint64_t fields = stamp->attr->sample_type;
    const struct record_trailer *trailer = &stamp->trailer;
    put_word_if(out, fields & PERF_SAMPLE_TID, pair(trailer->pid, trailer->tid));
    put_word_if(out, fields & PERF_SAMPLE_TIME, stamp->time);
    put_word_if(out, fields & PERF_SAMPLE_ID, trailer->id);
    put_word_if(out, fields & PERF_SAMPLE_STREAM_ID, trailer->stream_id);
    put_word_if(out, fields & PERF_SAMPLE_CPU, pair(trailer->cpu, 0));
    put_word_if(out, fields & PERF_SAMPLE_IDENTIFIER, trailer->id);
}

bool encode_end(struct output *out, size_t start, const struct stamp *stamp) {
    output_repeat(out, 0, (start - out->size) % 8);
    if (stamp && stamp->attr && stamp->attr->sample_id_all)
        put_trailer(out, stamp);
    if (out->size - start > RECORD_MOST_SIZE) {
        out->size = start;
        return false;
    }
    uint16_t size = (uint16_t)(out->size - start);
    memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof size);
    return true;
}

void put_text(struct output *out, const char *text) {
    output_bytes(out, text, strnlen(text, LONGEST_TEXT));
    output_char(out, '\0');
}

static size_t begin(struct output *out, uint32_t type, const struct stamp *stamp, unsigned flags) {
    return encode_begin(out, type, (uint16_t)(stamp->cpumode | flags));
}

static size_t begin_mmap(struct output *out, uint32_t type, const struct stamp *stamp,
                         const struct mmap_record *mmap, unsigned flags) {
    size_t start =
        begin(out, type, stamp, flags | (mmap->executable ? 0 : PERF_RECORD_MISC_MMAP_DATA));
    put_u64(out, pair(mmap->pid, mmap->tid));
    put_u64(out, mmap->start);
    put_u64(out, mmap->length);
    put_u64(out, mmap->offset);
    return start;
}

void encode_mmap(struct output *out, const struct stamp *stamp, const struct mmap_record *mmap) {
    size_t start = begin_mmap(out, PERF_RECORD_MMAP, stamp, mmap, 0);
    put_text(out, mmap->path);
    encode_end(out, start, stamp);
}

void encode_mmap2(struct output *out, const struct stamp *stamp, const struct mmap_record *mmap) {
    bool has_id = mmap->build_id.size;
    size_t start = begin_mmap(out, PERF_RECORD_MMAP2, stamp, mmap,
                              has_id ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0);
    if (has_id) {
        put_u32(out, mmap->build_id.size);
        output_bytes(out, mmap->build_id.bytes, BUILD_ID_MAX);
    } else {
        put_u32(out, mmap->major);
        put_u32(out, mmap->minor);
        put_u64(out, mmap->inode);
        put_u64(out, mmap->generation);
    }
    put_u32(out, mmap->prot);
    put_u32(out, mmap->flags);
    put_text(out, mmap->path);
    encode_end(out, start, stamp);
}

void encode_comm(struct output *out, const struct stamp *stamp, const struct comm_record *comm) {
    size_t start = begin(out, PERF_RECORD_COMM, stamp, comm->exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
    put_u64(out, pair(comm->pid, comm->tid));
    put_text(out, comm->name);
    encode_end(out, start, stamp);
}

static void encode_task(struct output *out, uint32_t type, const struct stamp *stamp,
                        const struct task_record *task, unsigned flags) {
    size_t start = begin(out, type, stamp, flags);
    put_u64(out, pair(task->pid, task->ppid));
    put_u64(out, pair(task->tid, task->ptid));
    put_u64(out, task->time);
    encode_end(out, start, stamp);
}

void encode_fork(struct output *out, const struct stamp *stamp, const struct task_record *task,
                 bool synthesized) {
    encode_task(out, PERF_RECORD_FORK, stamp, task, synthesized ? PERF_RECORD_MISC_FORK_EXEC : 0);
}

void encode_exit(struct output *out, const struct stamp *stamp, const struct task_record *task) {
    encode_task(out, PERF_RECORD_EXIT, stamp, task, 0);
}

void encode_switch(struct output *out, const struct stamp *stamp,
                   const struct switch_record *change, bool cpu_wide) {
    size_t start = begin(out, cpu_wide ? PERF_RECORD_SWITCH_CPU_WIDE : PERF_RECORD_SWITCH, stamp,
                         (change->out ? PERF_RECORD_MISC_SWITCH_OUT : 0U) |
                             (change->preempted ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0U));
    put_word_if(out, cpu_wide, pair(change->other_pid, change->other_tid));
    encode_end(out, start, stamp);
}

void encode_ksymbol(struct output *out, const struct stamp *stamp,
                    const struct ksymbol_record *symbol) {
    size_t start = begin(out, PERF_RECORD_KSYMBOL, stamp, 0);
    put_u64(out, symbol->address);
    put_u32(out, symbol->length);
    put_u16(out, symbol->kind);
    put_u16(out, symbol->removed ? PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER : 0);
    put_text(out, symbol->name);
    encode_end(out, start, stamp);
}

void encode_lost_side_band(struct output *out, const struct stamp *stamp, uint64_t count) {
    size_t start = begin(out, PERF_RECORD_LOST, stamp, MISC_LOST_SIDE_BAND);
    put_u64(out, stamp->trailer.id);
    put_u64(out, count);
    encode_end(out, start, stamp);
}

void encode_lost_samples(struct output *out, const struct stamp *stamp, uint64_t count) {
    size_t start = begin(out, PERF_RECORD_LOST_SAMPLES, stamp, 0);
    put_u64(out, count);
    encode_end(out, start, stamp);
}

static void put_head(struct output *out, uint64_t fields, const struct sample_head *head) {
    put_word_if(out, fields & PERF_SAMPLE_IDENTIFIER, head->id);
    put_word_if(out, fields & PERF_SAMPLE_IP, head->ip);
    put_word_if(out, fields & PERF_SAMPLE_TID, pair(head->pid, head->tid));
    put_word_if(out, fields & PERF_SAMPLE_TIME, head->time);
    put_word_if(out, fields & PERF_SAMPLE_ADDR, head->address);
    put_word_if(out, fields & PERF_SAMPLE_ID, head->id);
    put_word_if(out, fields & PERF_SAMPLE_STREAM_ID, head->stream_id);
    put_word_if(out, fields & PERF_SAMPLE_CPU, pair(head->cpu, 0));
    put_word_if(out, fields & PERF_SAMPLE_PERIOD, head->period);
}

static void put_counters(struct output *out, uint64_t format, const struct sample_read *read) {
    bool group = format & PERF_FORMAT_GROUP;
    struct read_value only =
        !group && read->count ? sample_read_value(read, 0) : (struct read_value){0};
    put_u64(out, group ? read->count : only.value);
    put_word_if(out, format & PERF_FORMAT_TOTAL_TIME_ENABLED, read->enabled);
    put_word_if(out, format & PERF_FORMAT_TOTAL_TIME_RUNNING, read->running);
    for (uint64_t i = 0; i < (group ? read->count : 1); i++) {
        struct read_value value = group ? sample_read_value(read, i) : only;
        put_word_if(out, group, value.value);
        put_word_if(out, format & PERF_FORMAT_ID, value.id);
        put_word_if(out, format & READ_FORMAT_LOST, value.lost);
    }
}

void encode_counter_reading(struct output *out, const struct stamp *stamp,
                            const struct counter_reading *reading) {
    uint64_t format = stamp->attr->read_format;
    bool group = format & PERF_FORMAT_GROUP;
    size_t start = begin(out, PERF_RECORD_READ, stamp, MISC_COUNTER_READING);
    put_u64(out, pair(stamp->trailer.pid, stamp->trailer.tid));
    put_u64(out, group ? 1 : reading->value);
    put_word_if(out, format & PERF_FORMAT_TOTAL_TIME_ENABLED, reading->possible_ns);
    put_word_if(out, format & PERF_FORMAT_TOTAL_TIME_RUNNING, reading->running_ns);
    put_word_if(out, group, reading->value);
    put_word_if(out, format & PERF_FORMAT_ID, stamp->trailer.id);
    put_word_if(out, format & READ_FORMAT_LOST, 0);
    encode_end(out, start, stamp);
}

static void put_branches(struct output *out, const struct perf_event_attr *attr,
                         const struct sample *sample) {
    put_u64(out, sample->branch_count);
    put_word_if(out, attr->branch_sample_type & BRANCH_SAMPLE_HARDWARE_INDEX,
                sample->branch_hardware_index);
    output_bytes(out, sample->branches, sample->branch_count * BRANCH_SIZE);
    if (sample->branch_counters)
        output_bytes(out, sample->branch_counters, sample->branch_count * 8);
}

static void put_registers(struct output *out, const struct sample_registers *registers) {
    put_u64(out, registers->abi);
    if (registers->abi)
        output_bytes(out, registers->values, 8 * (size_t)__builtin_popcountll(registers->mask));
}

static void put_raw(struct output *out, const struct sample *sample) {
    uint64_t padded = round_up(sample->raw_size + 4, 8) - 4;
    put_u32(out, (uint32_t)padded);
    output_bytes(out, sample->raw, sample->raw_size);
    output_repeat(out, 0, padded - sample->raw_size);
}

static uint64_t weight_word(uint64_t fields, const struct sample *sample) {
    if (!(fields & PERF_SAMPLE_WEIGHT_STRUCT))
        return sample->weight;
    return (uint32_t)sample->weight | (uint64_t)sample->instruction_latency << 32 |
           (uint64_t)sample->third_weight << 48;
}

bool encode_sample(struct output *out, const struct perf_event_attr *attr, uint16_t misc,
                   const struct sample *sample) {
    uint64_t fields = attr->sample_type;
    size_t start = encode_begin(out, PERF_RECORD_SAMPLE, misc);
    put_head(out, fields, &sample->head);
    if (fields & PERF_SAMPLE_READ)
        put_counters(out, attr->read_format, &sample->read);
    if (fields & PERF_SAMPLE_CALLCHAIN) {
        put_u64(out, sample->chain_length);
        output_bytes(out, sample->chain, sample->chain_length * 8);
    }
    if (fields & PERF_SAMPLE_RAW)
        put_raw(out, sample);
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        put_branches(out, attr, sample);
    if (fields & PERF_SAMPLE_REGS_USER)
        put_registers(out, &sample->user_registers);
    if (fields & PERF_SAMPLE_STACK_USER) {
        put_u64(out, sample->stack_size);
        output_bytes(out, sample->stack, sample->stack_size);
        put_word_if(out, sample->stack_size, sample->stack_valid);
    }
    put_word_if(out, fields & PERF_SAMPLE_WEIGHT_TYPE, weight_word(fields, sample));
    put_word_if(out, fields & PERF_SAMPLE_DATA_SRC, sample->data_source);
    put_word_if(out, fields & PERF_SAMPLE_TRANSACTION, sample->transaction);
    if (fields & PERF_SAMPLE_REGS_INTR)
        put_registers(out, &sample->interrupt_registers);
    put_word_if(out, fields & PERF_SAMPLE_PHYS_ADDR, sample->physical_address);
    put_word_if(out, fields & PERF_SAMPLE_CGROUP, sample->cgroup);
    put_word_if(out, fields & PERF_SAMPLE_DATA_PAGE_SIZE, sample->data_page_size);
    put_word_if(out, fields & PERF_SAMPLE_CODE_PAGE_SIZE, sample->code_page_size);
    if (fields & PERF_SAMPLE_AUX) {
        put_u64(out, sample->aux_size);
        output_bytes(out, sample->aux, sample->aux_size);
    }
    return encode_end(out, start, NULL);
}
