#include "files/sizes.h"

#include <inttypes.h>
#include <zstd.h>

#include "base/text.h"
#include "perfdata/features.h"

enum {
    // Compression is tried on this much of every so many bytes of records.
    TRIAL_SIZE = 256 << 10,
    TRIAL_DISTANCE = 8 << 20,
    UNWOUND_STACK_SIZE = 8 * 32 // what an ordinary callchain takes, for an estimate
};

struct census {
    uint64_t by_type[RECORD_TYPE_COUNT], unknown, by_feature[FEATURE_BITS];
    uint64_t by_region[REGION_FEATURE];
    uint64_t stored_records; // bytes of those that were not compressed
    uint64_t kernel_records;
    struct output trial;
    uint64_t tried, tried_result;
};

static void end_trial(struct census *census) {
    struct output *trial = &census->trial;
    size_t room = ZSTD_compressBound(trial->size);
    AUTO_FREE void *scratch = mem_resize(NULL, room, 1);
    size_t size = ZSTD_compress(scratch, room, trial->data, trial->size, 1);
    census->tried += trial->size;
    census->tried_result += min_u64(size, trial->size);
    trial->size = 0;
}

static void try_compressing(struct census *census, const struct record *record) {
    if (census->kernel_records % TRIAL_DISTANCE < TRIAL_SIZE ||
        census->kernel_records < TRIAL_DISTANCE / 4)
        output_bytes(&census->trial, record->bytes, record->size);
    if (census->trial.size >= TRIAL_SIZE)
        end_trial(census);
    census->kernel_records += record->size;
}

static uint64_t *account_of(struct census *census, const struct header *header,
                            const struct record *record) {
    struct cursor body = record_body(record);
    body.swap = header->big_endian;
    uint64_t bit = record->type == RECORD_HEADER_FEATURE ? cursor_u64(&body) : FEATURE_BITS;
    if (bit < FEATURE_BITS && cursor_left(&body))
        return &census->by_feature[bit];
    return record_type_name(record->type) ? &census->by_type[record->type] : &census->unknown;
}

static void count_records(struct reader *reader, struct census *census, struct sizes *sizes) {
    struct record record;
    for (enum read_result result; (result = reader_next(reader, &record)) != READ_END;) {
        if (result != READ_RECORD)
            continue;
        uint64_t size = record.size;
        if (record.type == PERF_RECORD_SAMPLE) {
            sizes->samples++;
            sample_sizes_add(&sizes->of_samples, &record);
        } else {
            size += record_payload_size(&record);
            *account_of(census, reader_header(reader), &record) += size;
        }
        if (record.chunk->inflated)
            continue;
        census->stored_records += size;
        if (record.type < RECORD_FIRST_SYNTHETIC)
            try_compressing(census, &record);
    }
    end_trial(census);
}

static int compare_regions(const void *a, const void *b) {
    const struct region *left = a, *right = b;
    return left->offset != right->offset ? compare_u64(left->offset, right->offset)
                                         : compare_u64(left->kind, right->kind);
}

// Where a damaged header makes regions overlap, the records have the bytes, or else the first.
static uint64_t count_regions(const struct layout *layout, struct census *census) {
    AUTO_VEC VEC(struct region) regions = {0};
    VEC_EACH (region, &layout->regions)
        vec_push(&regions, *region);
    vec_sort(&regions, compare_regions);
    struct region records = layout_records(layout);
    uint64_t reached = 0, total = 0;
    VEC_EACH (region, &regions) {
        uint64_t start = max_u64(region->offset, reached), end = region->offset + region->size;
        if (region->kind == REGION_RECORDS || start >= end)
            continue;
        uint64_t shared_start = max_u64(start, records.offset);
        uint64_t shared_end = max_u64(shared_start, min_u64(end, records.offset + records.size));
        uint64_t size = end - start - (shared_end - shared_start);
        *(region->kind == REGION_FEATURE ? &census->by_feature[region->feature]
                                         : &census->by_region[region->kind]) += size;
        total += size;
        reached = end;
    }
    return total;
}

static void add_part(struct sizes *sizes, const char *prefix, const char *name, const char *option,
                     uint64_t bytes) {
    if (bytes)
        vec_push(&sizes->parts,
                 (struct size_part){str_format("%s%s", prefix, name), option, bytes});
    sizes->bytes += bytes;
}

static bool has_event(const struct header *header, bool (*test)(const struct event *event)) {
    VEC_EACH (event, &header->events)
        if (test(*event))
            return true;
    return false;
}

static bool is_tracepoint(const struct event *event) {
    return event->attr.type == PERF_TYPE_TRACEPOINT;
}

static const char *option_of_type(uint32_t type, const struct header *header) {
    switch (type) {
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return has_event(header, event_marks_off_cpu) ? "--off-cpu" : "--switch-events";
    case PERF_RECORD_NAMESPACES:
        return "--namespaces";
    case PERF_RECORD_CGROUP:
        return "--all-cgroups";
    case PERF_RECORD_READ:
        return "-s";
    case RECORD_CALLCHAIN_DEFERRED:
        return "-g";
    case PERF_RECORD_AUX:
    case RECORD_AUXTRACE:
    case RECORD_HEADER_TRACING_DATA:
        return "-e";
    default:
        return NULL;
    }
}

// Some fields have a second cause, which the events tell.
static const char *option_of_field(size_t bit, const struct header *header) {
    uint64_t field = UINT64_C(1) << bit;
    VEC_EACH (each, &header->events) {
        const struct perf_event_attr *attr = &(*each)->attr;
        if (!(attr->sample_type & field))
            continue;
        if ((field == PERF_SAMPLE_RAW && is_tracepoint(*each)) ||
            (field == PERF_SAMPLE_READ && !(attr->sample_type & PERF_SAMPLE_RAW)))
            return "-e";
        if (field == PERF_SAMPLE_BRANCH_STACK &&
            attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
            return "--call-graph lbr";
        if (field == PERF_SAMPLE_REGS_USER && !(attr->sample_type & PERF_SAMPLE_STACK_USER))
            return "--user-regs";
        if (field == PERF_SAMPLE_CPU && (*each)->cpu_wide)
            return "-a";
        // perf asks for these with every copied stack.
        if ((field == PERF_SAMPLE_ADDR || field == PERF_SAMPLE_DATA_SRC) &&
            attr->sample_type & PERF_SAMPLE_STACK_USER)
            return "--call-graph dwarf";
    }
    return sample_fields[bit].option;
}

static void add_parts(struct sizes *sizes, const struct census *census,
                      const struct header *header) {
    static const char *const regions[REGION_FEATURE] = {
        [REGION_HEADER] = "fixed",    [REGION_ATTRS] = "attrs",
        [REGION_IDS] = "ids",         [REGION_EVENT_TYPES] = "event_types",
        [REGION_RECORDS] = "records", [REGION_FEATURE_TABLE] = "feature_table"};
    add_part(sizes, "SAMPLE.", "header", NULL, sizes->of_samples.headers);
    add_part(sizes, "SAMPLE.", "unparsed", NULL, sizes->of_samples.unparsed);
    for (size_t bit = 0; bit < SAMPLE_FIELD_COUNT; bit++)
        add_part(sizes, "SAMPLE.", sample_fields[bit].name, option_of_field(bit, header),
                 sizes->of_samples.fields[bit]);
    for (uint32_t type = 0; type < RECORD_TYPE_COUNT; type++)
        add_part(sizes, "", record_type_name(type), option_of_type(type, header),
                 census->by_type[type]);
    add_part(sizes, "", "UNKNOWN", NULL, census->unknown);
    for (size_t kind = 0; kind < COUNT_OF(regions); kind++)
        add_part(sizes, "HEADER.", regions[kind], NULL, census->by_region[kind]);
    for (uint32_t bit = 0; bit < FEATURE_BITS; bit++) {
        AUTO_FREE char *number = str_format("%u", bit);
        add_part(sizes, "FEATURE.", feature_name(bit) ? feature_name(bit) : number,
                 bit == FEATURE_TRACING_DATA ? "-e" : NULL, census->by_feature[bit]);
    }
}

static void add_saving(struct sizes *sizes, char *change, uint64_t bytes, bool estimated) {
    if (bytes)
        vec_push(&sizes->savings, (struct saving){change, bytes, estimated});
    else
        free(change);
}

static uint64_t bytes_of_option(const struct sizes *sizes, const char *option) {
    uint64_t bytes = 0;
    VEC_EACH (part, &sizes->parts)
        if (part->option && str_equal(part->option, option))
            bytes += part->bytes;
    return bytes;
}

static uint64_t excess(uint64_t bytes, uint64_t needed) {
    return bytes - min_u64(bytes, needed);
}

static bool has_frequency(const struct event *event) {
    return event->attr.freq && !event_is_dummy(event);
}

static void find_savings(struct sizes *sizes, const struct census *census,
                         const struct header *header) {
    static const char *const optional[] = {"-g",
                                           "-d",
                                           "-R",
                                           "-b",
                                           "-W",
                                           "-I",
                                           "-s",
                                           "--sample-cpu",
                                           "--user-regs",
                                           "--off-cpu",
                                           "--switch-events",
                                           "--namespaces",
                                           "--all-cgroups",
                                           "--phys-data",
                                           "--aux-sample",
                                           "--call-graph lbr"};
    const struct sample_sizes *samples = &sizes->of_samples;
    for (size_t i = 0; i < COUNT_OF(optional); i++)
        add_saving(sizes, str_format("leave out %s", optional[i]),
                   bytes_of_option(sizes, optional[i]), false);
    if (samples->stack_copies) {
        add_saving(sizes,
                   str_copy("use -g in place of --call-graph dwarf, to unwind while recording"),
                   excess(bytes_of_option(sizes, "--call-graph dwarf"),
                          samples->stack_copies * UNWOUND_STACK_SIZE),
                   true);
        uint64_t enough = sample_sizes_enough_stack(samples);
        add_saving(sizes,
                   str_format("use --call-graph dwarf,%" PRIu64 ", which holds 99%% of the stacks",
                              enough),
                   excess(samples->stack_bytes, samples->stack_copies * enough), false);
    }
    uint64_t sample_bytes = samples->headers + samples->unparsed;
    for (size_t bit = 0; bit < SAMPLE_FIELD_COUNT; bit++)
        sample_bytes += samples->fields[bit];
    add_saving(sizes, str_copy(has_event(header, has_frequency) ? "halve -F" : "double -c"),
               sample_bytes / 2, true);
    if (census->tried && !sizes->compressed)
        add_saving(sizes, str_copy("add -z"),
                   (uint64_t)((double)census->kernel_records *
                              (1 - (double)census->tried_result / (double)census->tried)),
                   true);
}

static int compare_parts(const void *a, const void *b) {
    const struct size_part *left = a, *right = b;
    return left->bytes != right->bytes ? compare_u64(right->bytes, left->bytes)
                                       : strcmp(left->name, right->name);
}

static int compare_savings(const void *a, const void *b) {
    const struct saving *left = a, *right = b;
    return left->bytes != right->bytes ? compare_u64(right->bytes, left->bytes)
                                       : strcmp(left->change, right->change);
}

struct error *sizes_measure(struct reader *reader, struct sizes *sizes) {
    struct census census = {0};
    count_records(reader, &census, sizes);
    output_deinit(&census.trial);
    TRY(reader_take_error(reader));
    const struct layout *layout = reader_layout(reader);
    uint64_t explained =
        count_regions(layout, &census) + census.stored_records + layout->compressed_bytes;
    sizes->file_bytes = layout->file_bytes;
    sizes->compressed = layout->compressed_records;
    add_parts(sizes, &census, reader_header(reader));
    add_part(sizes, "", "UNUSED", NULL, layout->file_bytes - explained);
    find_savings(sizes, &census, reader_header(reader));
    vec_sort(&sizes->parts, compare_parts);
    vec_sort(&sizes->savings, compare_savings);
    return NULL;
}

void sizes_deinit(struct sizes *sizes) {
    VEC_EACH (part, &sizes->parts)
        free(part->name);
    VEC_EACH (saving, &sizes->savings)
        free(saving->change);
    vec_free(&sizes->parts);
    vec_free(&sizes->savings);
}
