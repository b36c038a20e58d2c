#include "perfdata/read/swap.h"

#include "perfdata/attr.h"
#include "perfdata/read/decode.h"

// A layout has a character for each field: 2, 4 or 8 is a number of that many bytes, a dot is four
// bytes that stay as they are, and a star makes all the rest numbers of 8 bytes.
static const char *const layouts[RECORD_TYPE_COUNT] = {
    [PERF_RECORD_MMAP] = "44888",
    [PERF_RECORD_LOST] = "88",
    [PERF_RECORD_COMM] = "44",
    [PERF_RECORD_EXIT] = "44448",
    [PERF_RECORD_THROTTLE] = "888",
    [PERF_RECORD_UNTHROTTLE] = "888",
    [PERF_RECORD_FORK] = "44448",
    [PERF_RECORD_READ] = "44*",
    [PERF_RECORD_MMAP2] = "44888448844",
    [PERF_RECORD_AUX] = "888",
    [PERF_RECORD_ITRACE_START] = "44",
    [PERF_RECORD_LOST_SAMPLES] = "8",
    [PERF_RECORD_SWITCH_CPU_WIDE] = "44",
    [PERF_RECORD_NAMESPACES] = "44*",
    [PERF_RECORD_KSYMBOL] = "8422",
    [PERF_RECORD_BPF_EVENT] = "224",
    [PERF_RECORD_CGROUP] = "8",
    [PERF_RECORD_TEXT_POKE] = "822",
    [PERF_RECORD_AUX_OUTPUT_HW_ID] = "8",
    [RECORD_CALLCHAIN_DEFERRED] = "*",
    [RECORD_HEADER_EVENT_TYPE] = "8",
    [RECORD_HEADER_TRACING_DATA] = "4",
    [RECORD_ID_INDEX] = "*",
    [RECORD_AUXTRACE_INFO] = "44*",
    [RECORD_AUXTRACE] = "8884444",
    [RECORD_AUXTRACE_ERROR] = "44444488",
    [RECORD_STAT_CONFIG] = "*",
    [RECORD_STAT] = "844888",
    [RECORD_STAT_ROUND] = "88",
    [RECORD_TIME_CONV] = "88888",
    [RECORD_COMPRESSED2] = "8",
};

// The cursors here are over writable memory. The result is the field's value.
static uint64_t swap_field(struct cursor *cursor, size_t width) {
    uint8_t *field = (uint8_t *)cursor_bytes(cursor, width);
    uint64_t value = 0;
    if (field) {
        memcpy(&value, field, width);
        value = __builtin_bswap64(value) >> (64 - 8 * width);
        memcpy(field, &value, width);
    }
    return value;
}

static void swap_array(struct cursor *cursor, uint64_t count, size_t width) {
    for (uint64_t i = 0; i < count && !cursor->failed; i++)
        swap_field(cursor, width);
}

static void swap_layout(struct cursor *cursor, const char *layout) {
    for (; *layout; layout++) {
        if (*layout == '*')
            swap_array(cursor, UINT64_MAX, 8);
        else if (*layout == '.')
            cursor_skip(cursor, 4);
        else
            swap_field(cursor, (size_t)(*layout - '0'));
    }
}

// Bit-fields run from the top on a big-endian machine. Those after `widths` have one bit each.
static void swap_bit_fields(struct cursor *cursor, const uint8_t *widths, size_t count) {
    uint8_t *field = (uint8_t *)cursor_bytes(cursor, 8);
    if (!field)
        return;
    uint64_t stored = __builtin_bswap64(load_u64(field)), word = 0;
    for (unsigned position = 0, i = 0; position < 64; i++) {
        unsigned width = i < count ? widths[i] : 1;
        word |= (stored >> (64 - position - width) & ((UINT64_C(1) << width) - 1)) << position;
        position += width;
    }
    memcpy(field, &word, sizeof word);
}

void swap_attr(struct perf_event_attr *attr) {
    static const uint8_t up_to_precise_ip[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2};
    struct cursor cursor = cursor_over(attr, sizeof *attr);
    swap_layout(&cursor, "448888");
    swap_bit_fields(&cursor, up_to_precise_ip, COUNT_OF(up_to_precise_ip));
    swap_layout(&cursor, "44888844842244*");
}

static uint64_t count_bits(uint64_t word) {
    return (uint64_t)__builtin_popcountll(word);
}

static void swap_read_block(struct cursor *cursor, uint64_t format) {
    uint64_t count = format & PERF_FORMAT_GROUP ? swap_field(cursor, 8) : 1;
    swap_array(cursor, count_bits(format & READ_FORMAT_TIMES), 8);
    swap_array(cursor, count * (1 + count_bits(format & (PERF_FORMAT_ID | READ_FORMAT_LOST))), 8);
}

static void swap_branches(struct cursor *cursor, const struct event *event) {
    static const uint8_t flag_widths[] = {1, 1, 1, 1, 16, 4, 2, 4, 3};
    uint64_t count = swap_field(cursor, 8);
    if (event->attr.branch_sample_type & BRANCH_SAMPLE_HARDWARE_INDEX)
        swap_field(cursor, 8);
    for (uint64_t i = 0; i < count && !cursor->failed; i++) {
        swap_layout(cursor, "88");
        swap_bit_fields(cursor, flag_widths, COUNT_OF(flag_widths));
    }
    if (event->has_branch_counters)
        swap_array(cursor, count, 8);
}

static void swap_registers(struct cursor *cursor, uint64_t mask) {
    if (swap_field(cursor, 8))
        swap_array(cursor, count_bits(mask), 8);
}

// Samples and trailers share these, in this order.
static void swap_ids(struct cursor *cursor, uint64_t fields) {
    if (fields & PERF_SAMPLE_TID)
        swap_layout(cursor, "44");
    swap_array(cursor,
               count_bits(fields & (PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
                                    PERF_SAMPLE_STREAM_ID)),
               8);
    if (fields & PERF_SAMPLE_CPU)
        swap_layout(cursor, "44");
}

static void swap_sample(struct cursor *cursor, const struct event *event) {
    uint64_t fields = event->attr.sample_type;
    swap_array(cursor, count_bits(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP)), 8);
    swap_ids(cursor, fields);
    if (fields & PERF_SAMPLE_PERIOD)
        swap_field(cursor, 8);
    if (fields & PERF_SAMPLE_READ)
        swap_read_block(cursor, event->attr.read_format);
    if (fields & PERF_SAMPLE_CALLCHAIN)
        swap_array(cursor, swap_field(cursor, 8), 8);
    if (fields & PERF_SAMPLE_RAW)
        cursor_skip(cursor, swap_field(cursor, 4));
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        swap_branches(cursor, event);
    if (fields & PERF_SAMPLE_REGS_USER)
        swap_registers(cursor, event->attr.sample_regs_user);
    uint64_t stack_size = fields & PERF_SAMPLE_STACK_USER ? swap_field(cursor, 8) : 0;
    cursor_skip(cursor, stack_size);
    swap_array(cursor,
               (uint64_t)(stack_size != 0) + ((fields & PERF_SAMPLE_WEIGHT_TYPE) != 0) +
                   count_bits(fields & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION)),
               8);
    if (fields & PERF_SAMPLE_REGS_INTR)
        swap_registers(cursor, event->attr.sample_regs_intr);
    swap_array(cursor,
               count_bits(fields &
                          (PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE |
                           PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_AUX)),
               8);
}

// Leaves the cursor over the body alone.
static void swap_trailer(struct cursor *body, const struct perf_event_attr *attr) {
    size_t size = record_trailer_size(attr);
    if (size > cursor_left(body))
        return;
    body->end -= size;
    struct cursor trailer = cursor_over(body->end, size);
    swap_ids(&trailer, attr->sample_type & TRAILER_FIELDS);
    swap_layout(&trailer, "*");
}

static void swap_cpu_map(struct cursor *cursor) {
    uint64_t form = swap_field(cursor, 2);
    if (form == CPU_MAP_LIST) {
        swap_array(cursor, swap_field(cursor, 2), 2);
    } else if (form == CPU_MAP_MASK) {
        uint64_t count = swap_field(cursor, 2);
        bool wide = swap_field(cursor, 2) == 8;
        cursor_skip(cursor, wide ? 4 : 0);
        swap_array(cursor, count, wide ? 8 : 4);
    } else {
        cursor_skip(cursor, 2);
        swap_layout(cursor, "22");
    }
}

static void swap_event_update(struct cursor *cursor) {
    uint64_t kind = swap_field(cursor, 8);
    swap_layout(cursor, kind == EVENT_UPDATE_SCALE ? "88" : "8");
    if (kind == EVENT_UPDATE_CPUS)
        swap_cpu_map(cursor);
}

static void swap_thread_map(struct cursor *cursor) {
    for (uint64_t left = swap_field(cursor, 8); left && !cursor->failed; left--)
        swap_layout(cursor, "8....");
}

void swap_record(const struct header *header, uint8_t *bytes) {
    struct cursor start = cursor_over(bytes, RECORD_HEADER_SIZE);
    uint32_t type = (uint32_t)swap_field(&start, 4);
    uint64_t misc = swap_field(&start, 2);
    size_t size = swap_field(&start, 2);
    struct cursor body = cursor_over(bytes + RECORD_HEADER_SIZE, size - RECORD_HEADER_SIZE);

    const struct event *event = decode_event(header, bytes, type, size, true);
    if (event && type == PERF_RECORD_SAMPLE)
        swap_sample(&body, event);
    else if (event)
        swap_trailer(&body, &event->attr);

    if (type == PERF_RECORD_MMAP2 && (misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
        swap_layout(&body, "44888......44");
    else if (type == RECORD_CPU_MAP)
        swap_cpu_map(&body);
    else if (type == RECORD_THREAD_MAP)
        swap_thread_map(&body);
    else if (type == RECORD_EVENT_UPDATE)
        swap_event_update(&body);
    else if (type < RECORD_TYPE_COUNT && layouts[type])
        swap_layout(&body, layouts[type]);
}
