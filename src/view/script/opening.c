#include "view/script/opening.h"

#include "base/clock.h"
#include "base/text.h"

enum {
    COMM_WIDTH = 16,
    NARROW_COMM_WIDTH = 8,
    ID_WIDTH = 7,
    MISC_WIDTH = 6,
    SECONDS_WIDTH = 5
};

static void put_zero_padded(uint64_t value, size_t digits, struct output *out) {
    for (char *text = output_extend(out, digits); digits; value /= 10)
        text[--digits] = (char)('0' + value % 10);
}

static void put_id(int32_t id, struct output *out) {
    if (id < 0)
        output_printf(out, "%*d", ID_WIDTH, id);
    else
        output_decimal(out, (uint64_t)id, ID_WIDTH);
}

static void put_thread(const struct stream_item *item, unsigned fields, struct output *out) {
    if (!(fields & (FIELD_PID | FIELD_TID)))
        return;
    put_id(fields & FIELD_PID ? item->pid : item->tid, out);
    if (fields & FIELD_PID && fields & FIELD_TID)
        output_printf(out, "/%-*d", ID_WIDTH, item->tid);
    output_char(out, ' ');
}

static const char *record_mark(const struct record *record) {
    if (!(record->misc & PERF_RECORD_MISC_MMAP_DATA)) // each type has its own name for this bit
        return "";
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return "M";
    case PERF_RECORD_COMM:
        return "E";
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S";
    default:
        return "";
    }
}

static void put_misc(const struct record *record, struct output *out) {
    static const char *const modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {"",  "K", "U", "H",
                                                                         "G", "g", "",  ""};
    const char *mode = modes[record_cpumode(record)];
    output_printf(out, "%s%-*s", mode, MISC_WIDTH - (int)strlen(mode), record_mark(record));
}

static void put_fraction(const struct opening_printer *printer, uint64_t ns, struct output *out) {
    output_char(out, '.');
    if (printer->options->nanoseconds)
        put_zero_padded(ns % NS_PER_SECOND, 9, out);
    else
        put_zero_padded(ns % NS_PER_SECOND / NS_PER_US, 6, out);
}

static void put_time_of_day(const struct opening_printer *printer, uint64_t time,
                            struct output *out) {
    const struct header *header = printer->header;
    uint64_t ns = header->wall_clock_ns + (time - header->sample_clock_ns);
    time_t seconds = (time_t)(ns / NS_PER_SECOND);
    struct tm local;
    char text[64];
    if (localtime_r(&seconds, &local))
        output_bytes(out, text, strftime(text, sizeof text, "%F %T", &local));
    put_fraction(printer, ns, out);
    output_char(out, ' ');
}

static void put_time(struct opening_printer *printer, uint64_t time, struct output *out) {
    const struct script_options *options = printer->options;
    if (!printer->origin && (options->since_start || options->since_previous))
        printer->origin = time;
    // A wait is shown when it ends, which may be after later samples.
    uint64_t shown = time - min_u64(time, printer->origin);
    if (options->since_previous)
        printer->origin = max_u64(printer->origin, time);
    output_decimal(out, shown / NS_PER_SECOND, SECONDS_WIDTH);
    put_fraction(printer, shown, out);
    output_str(out, ": ");
}

void opening_print(struct opening_printer *printer, const struct stream_item *item, unsigned fields,
                   bool before_stack, struct output *out) {
    const char *comm = item->comm ? item->comm : ":-1";
    bool narrow = printer->options->narrow;
    if (fields & FIELD_COMM) {
        AUTO_FREE char *cut = narrow ? str_copy_n(comm, NARROW_COMM_WIDTH) : NULL;
        output_text_padded(out, cut ? cut : comm,
                           cut            ? NARROW_COMM_WIDTH
                           : before_stack ? 0
                                          : COMM_WIDTH);
        output_char(out, ' ');
    }
    put_thread(item, fields, out);
    if (fields & FIELD_CPU)
        output_printf(out, narrow ? "%3d " : "[%03d] ", item->cpu);
    if (fields & FIELD_MISC)
        put_misc(&item->record, out);
    if (fields & FIELD_TIME_OF_DAY)
        put_time_of_day(printer, item->record.time, out);
    if (fields & FIELD_TIME)
        put_time(printer, item->record.time, out);
}
