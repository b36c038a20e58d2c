#include "files/sample_sizes.h"

#include "perfdata/attr.h"

#define DWARF "--call-graph dwarf"

const struct sample_field sample_fields[SAMPLE_FIELD_COUNT] = {
    {"ip", NULL},
    {"tid", NULL},
    {"time", NULL},
    {"addr", "-d"},
    {"read", "-R"},
    {"callchain", "-g"},
    {"id", "-e"},
    {"cpu", "--sample-cpu"},
    {"period", "-F"},
    {"stream_id", NULL},
    {"raw", "-R"},
    {"branch_stack", "-b"},
    {"regs_user", DWARF},
    {"stack_user", DWARF},
    {"weight", "-W"},
    {"data_src", "-d"},
    {"identifier", "-e"},
    {"transaction", "--transaction"},
    {"regs_intr", "-I"},
    {"phys_addr", "--phys-data"},
    {"aux", "--aux-sample"},
    {"cgroup", "--all-cgroups"},
    {"data_page_size", "--data-page-size"},
    {"code_page_size", "--code-page-size"},
    {"weight_struct", "-W"},
};

static uint64_t registers_size(const struct sample_registers *registers) {
    return 8 + 8 * (uint64_t)__builtin_popcountll(registers->mask);
}

static uint64_t field_size(uint64_t field, const struct perf_event_attr *attr,
                           const struct sample *sample) {
    switch (field) {
    case PERF_SAMPLE_READ:
        return sample_read_size(&sample->read);
    case PERF_SAMPLE_CALLCHAIN:
        return 8 + 8 * sample->chain_length;
    case PERF_SAMPLE_RAW:
        return 4 + sample->raw_size;
    case PERF_SAMPLE_BRANCH_STACK:
        return (attr->branch_sample_type & BRANCH_SAMPLE_HARDWARE_INDEX ? 16U : 8U) +
               sample->branch_count * (BRANCH_SIZE + (sample->branch_counters ? 8U : 0));
    case PERF_SAMPLE_REGS_USER:
        return registers_size(&sample->user_registers);
    case PERF_SAMPLE_REGS_INTR:
        return registers_size(&sample->interrupt_registers);
    case PERF_SAMPLE_STACK_USER:
        return sample->stack_size ? 16 + sample->stack_size : 8;
    case PERF_SAMPLE_AUX:
        return 8 + sample->aux_size;
    case PERF_SAMPLE_WEIGHT: // shares one word with the struct
        return attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT ? 0 : 8;
    default:
        return 8;
    }
}

void sample_sizes_add(struct sample_sizes *sizes, const struct record *record) {
    sizes->headers += RECORD_HEADER_SIZE;
    sizes->unparsed += (uint64_t)record->size - RECORD_HEADER_SIZE;
    struct sample sample;
    if (!sample_parse(record, &sample))
        return;
    const struct perf_event_attr *attr = &record->event->attr;
    uint64_t known = attr->sample_type & ((UINT64_C(1) << SAMPLE_FIELD_COUNT) - 1);
    for (uint64_t left = known; left; left &= left - 1) {
        uint64_t size = field_size(left & -left, attr, &sample);
        sizes->fields[__builtin_ctzll(left)] += size;
        sizes->unparsed -= size;
    }
    if (!sample.stack_size)
        return;
    sizes->stack_copies++;
    sizes->stack_bytes += sample.stack_size;
    sizes->stack_bytes_used += sample.stack_valid;
    sizes->copies_by_use[(sample.stack_valid + STACK_SIZE_STEP - 1) / STACK_SIZE_STEP]++;
}

uint64_t sample_sizes_enough_stack(const struct sample_sizes *sizes) {
    uint64_t steps = 1, covered = sizes->copies_by_use[0] + sizes->copies_by_use[1];
    while (covered * 100 < sizes->stack_copies * 99)
        covered += sizes->copies_by_use[++steps];
    return steps * STACK_SIZE_STEP;
}
