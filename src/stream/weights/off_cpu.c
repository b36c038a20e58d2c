#include "stream/weights/off_cpu.h"

#include "perfdata/write/encode.h"

// A thread may still be sampled for this long after the record that says it left the CPU.
#define LONGEST_SWITCH_NS (50 * NS_PER_US)

void off_cpu_clear(struct off_cpu *thread) {
    if (off_cpu_holds_sample(thread))
        pending_release(&thread->sample);
    thread->sample.item.record.chunk = NULL;
    thread->waiting = false;
}

void off_cpu_set_stack(struct off_cpu *thread, const struct pending *sample) {
    off_cpu_clear(thread);
    thread->sample = pending_keep(sample);
    thread->sample.item.is_wait = true;
}

static void set_no_stack(struct off_cpu *thread, const struct stream_item *who) {
    struct sample fields = {
        .head = {.time = who->record.time, .pid = who->pid, .tid = who->tid, .cpu = who->cpu}};
    AUTO_OUTPUT struct output bytes = {0};
    if (!encode_sample(&bytes, &who->event->attr, PERF_RECORD_MISC_USER, &fields))
        return;
    struct pending sample = {.item = *who, .has_no_stack = true};
    sample.item.record = (struct record){.bytes = (const uint8_t *)bytes.data,
                                         .event = who->event,
                                         .type = PERF_RECORD_SAMPLE,
                                         .misc = PERF_RECORD_MISC_USER,
                                         .size = (uint16_t)bytes.size};
    off_cpu_set_stack(thread, &sample);
}

void off_cpu_begin(struct off_cpu *thread, const struct stream_item *who, enum wait_kind kind) {
    if (thread->waiting || !off_cpu_holds_sample(thread))
        set_no_stack(thread, who);
    thread->waiting = off_cpu_holds_sample(thread);
    thread->sample.item.record.time = who->record.time;
    thread->sample.wait_kind = (uint8_t)kind;
}

const struct pending *off_cpu_end(struct off_cpu *thread, uint64_t time) {
    if (!thread->waiting)
        return NULL;
    uint64_t length = time - min_u64(thread->sample.item.record.time, time);
    thread->sample.item.weights = (struct weights){1, length, length, length};
    return &thread->sample;
}

bool off_cpu_missed_end(const struct off_cpu *thread, uint64_t time) {
    return thread->waiting && time > thread->sample.item.record.time + LONGEST_SWITCH_NS;
}
