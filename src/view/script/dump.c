#include "view/script/dump.h"

#include <inttypes.h>

#include "base/text.h"
#include "perfdata/attr.h"
#include "perfdata/read/order.h"
#include "perfdata/sample.h"
#include "process/machine.h"
#include "view/script/branches.h"
#include "view/script/records.h"
#include "view/script/registers.h"

enum {
    BYTES_IN_ROW = 16
};

static void put_bytes(const struct record *record, struct output *out) {
    static const char digits[] = "0123456789abcdef";
    output_printf(out, ".\n. ... raw event: size %u bytes\n", record->size);
    for (size_t start = 0; start < record->size; start += BYTES_IN_ROW) {
        output_printf(out, ".  %04zx: ", start);
        size_t width = 4 * BYTES_IN_ROW + 2;
        char *numbers = memset(output_extend(out, width), ' ', width);
        char *letters = numbers + width - BYTES_IN_ROW;
        for (size_t i = 0; i < BYTES_IN_ROW && start + i < record->size; i++) {
            uint8_t byte = record->bytes[start + i];
            numbers[3 * i + 1] = digits[byte / 16];
            numbers[3 * i + 2] = digits[byte % 16];
            letters[i] = (char)(byte >= ' ' && byte <= '~' ? byte : '.');
        }
        output_char(out, '\n');
    }
}

static const char *context_name(uint64_t entry) {
    switch (entry) {
    case PERF_CONTEXT_HV:
        return " (PERF_CONTEXT_HV)";
    case PERF_CONTEXT_KERNEL:
        return " (PERF_CONTEXT_KERNEL)";
    case PERF_CONTEXT_USER:
        return " (PERF_CONTEXT_USER)";
    case PERF_CONTEXT_GUEST_KERNEL:
        return " (PERF_CONTEXT_GUEST_KERNEL)";
    case PERF_CONTEXT_GUEST_USER:
        return " (PERF_CONTEXT_GUEST_USER)";
    case CONTEXT_USER_DEFERRED:
        return " (PERF_CONTEXT_USER_DEFERRED)";
    default:
        return "";
    }
}

static void put_chain(const struct sample *sample, struct output *out) {
    output_printf(out, "... FP chain: nr:%" PRIu64 "\n", sample->chain_length);
    for (uint64_t i = 0; i < sample->chain_length; i++) {
        uint64_t entry = load_u64(sample->chain + i * sizeof entry);
        output_printf(out, "..... %2" PRIu64 ": %016" PRIx64 "%s\n", i, entry, context_name(entry));
    }
}

static void put_branches(const struct sample *sample, struct output *out) {
    output_printf(out, "... branch stack: nr:%" PRIu64 "\n", sample->branch_count);
    for (uint64_t i = 0; i < sample->branch_count; i++) {
        struct branch branch = sample_branch(sample, i);
        output_printf(out, "..... %2" PRIu64 ": %016" PRIx64 " -> %016" PRIx64, i, branch.from,
                      branch.to);
        output_printf(out, " %u cycles %c%c%c%c 0 %s \n", branch.cycles,
                      branch.mispredicted ? 'M' : ' ', branch.predicted ? 'P' : ' ',
                      branch.aborted ? 'A' : ' ', branch.in_transaction ? 'T' : ' ',
                      branch_type_name(sample, i));
    }
}

static void put_registers(const char *kind, const struct sample_registers *registers,
                          uint16_t machine, struct output *out) {
    struct named_register named[MOST_REGISTERS];
    size_t count = registers_name(registers, machine, named);
    if (count)
        output_printf(out, "... %s regs: mask 0x%" PRIx64 " ABI %s-bit\n", kind, registers->mask,
                      registers->abi == PERF_SAMPLE_REGS_ABI_32 ? "32" : "64");
    for (size_t i = 0; i < count; i++)
        output_printf(out, ".... %-5s 0x%016" PRIx64 "\n", named[i].name, named[i].value);
}

static void put_read(const struct sample_read *read, struct output *out) {
    output_str(out, "... sample_read:\n");
    if (read->format & PERF_FORMAT_TOTAL_TIME_ENABLED)
        output_printf(out, "...... time enabled %016" PRIx64 "\n", read->enabled);
    if (read->format & PERF_FORMAT_TOTAL_TIME_RUNNING)
        output_printf(out, "...... time running %016" PRIx64 "\n", read->running);
    if (read->format & PERF_FORMAT_GROUP)
        output_printf(out, ".... group nr %" PRIu64 "\n", read->count);
    for (uint64_t i = 0; i < read->count; i++) {
        struct read_value value = sample_read_value(read, i);
        output_printf(out, "..... id %016" PRIx64 ", value %016" PRIx64, value.id, value.value);
        if (read->format & READ_FORMAT_LOST)
            output_printf(out, ", lost %" PRIu64, value.lost);
        output_char(out, '\n');
    }
}

static void put_numbers(const struct sample *sample, uint64_t has, struct output *out) {
    if (has & PERF_SAMPLE_WEIGHT_STRUCT)
        output_printf(out, "... weight: %" PRIu64 ",0x%x,0x%x\n", sample->weight,
                      sample->instruction_latency, sample->third_weight);
    if (has & PERF_SAMPLE_WEIGHT)
        output_printf(out, "... weight: %" PRIu64 "\n", sample->weight);
    if (has & PERF_SAMPLE_DATA_SRC)
        output_printf(out, " . data_src: 0x%" PRIx64 "\n", sample->data_source);
    if (has & PERF_SAMPLE_PHYS_ADDR)
        output_printf(out, " .. phys_addr: 0x%" PRIx64 "\n", sample->physical_address);
    if (has & PERF_SAMPLE_DATA_PAGE_SIZE)
        output_printf(out, " .. data page size: %" PRIu64 "\n", sample->data_page_size);
    if (has & PERF_SAMPLE_CODE_PAGE_SIZE)
        output_printf(out, " .. code page size: %" PRIu64 "\n", sample->code_page_size);
    if (has & PERF_SAMPLE_TRANSACTION)
        output_printf(out, "... transaction: %" PRIx64 "\n", sample->transaction);
}

static void put_owner(const struct record *record, const struct sample_head *head,
                      struct machine *machine, struct output *out) {
    const struct thread *thread = machine_thread(machine, head->pid, head->tid);
    const struct mapping *mapping =
        space_find(record_cpumode(record) == PERF_RECORD_MISC_KERNEL
                       ? machine_kernel_space(machine)
                       : machine_user_space(machine, thread, record->time),
                   head->ip);
    output_str(out, " ... thread: ");
    output_text(out, thread->comm ? thread->comm : "");
    output_printf(out, ":%d\n ...... dso: ", thread->tid);
    output_text(out, mapping ? mapping->module->identity.path : "<not found>");
    output_str(out, "\n\n");
}

static void put_sample(const struct record *record, const struct sample *sample, uint16_t machine,
                       struct output *out) {
    const struct sample_head *head = &sample->head;
    uint64_t has = record->event->attr.sample_type;
    output_printf(out, "PERF_RECORD_SAMPLE(IP, 0x%x): %d/%d: %#" PRIx64, record->misc, head->pid,
                  head->tid, head->ip);
    output_printf(out, " period: %" PRIu64 " addr: %#" PRIx64 "\n", head->period, head->address);
    if (has & PERF_SAMPLE_CALLCHAIN)
        put_chain(sample, out);
    if (has & PERF_SAMPLE_BRANCH_STACK)
        put_branches(sample, out);
    put_registers("user", &sample->user_registers, machine, out);
    put_registers("intr", &sample->interrupt_registers, machine, out);
    if (has & PERF_SAMPLE_STACK_USER)
        output_printf(out, "... ustack: size %" PRIu64 ", offset 0x%tx\n", sample->stack_valid,
                      sample->stack ? sample->stack - sizeof(uint64_t) - record->bytes : 0);
    put_numbers(sample, has, out);
    if (has & PERF_SAMPLE_READ)
        put_read(&sample->read, out);
}

static void put_record(const struct record *record, const struct input *input,
                       struct machine *machine, struct output *out) {
    const struct header *header = reader_header(input->reader);
    output_printf(out, "\n%#" PRIx64 "@", record->offset);
    output_text(out, input->name);
    output_printf(out, " [%#x]: event: %u\n", record->size, record->type);
    put_bytes(record, out);
    output_char(out, '\n');

    const struct event *event = record->event;
    if (!event && header->events.count)
        event = header->events.items[0];
    struct sample sample;
    struct record_trailer who = {.cpu = -1};
    bool is_sample =
        record->type == PERF_RECORD_SAMPLE && record->event && sample_parse(record, &sample);
    if (is_sample)
        who.cpu = sample.head.cpu;
    else if (record->type != PERF_RECORD_SAMPLE && !record_trailer(record, &who))
        who.cpu = -1;
    if (event && event->attr.sample_type & PERF_SAMPLE_CPU)
        output_printf(out, "%d ", record->event ? who.cpu : 0);
    if (event && event->attr.sample_type & PERF_SAMPLE_TIME)
        output_printf(out, "%" PRIu64 " ", record->time);
    output_printf(out, "%#" PRIx64 " [%#x]: ", record->offset, record->size);
    if (is_sample) {
        put_sample(record, &sample, header_machine(header), out);
        put_owner(record, &sample.head, machine, out);
    } else {
        record_text_print(record, out);
    }
}

static struct error *dump(struct workspace *workspace, struct input *input, bool sorted,
                          struct output *out) {
    const struct header *header = reader_header(input->reader);
    AUTO(order) *order = order_create(input->reader);
    AUTO(machine) *machine = machine_create(&(struct machine_setup){.modules = workspace->modules,
                                                                    .comms = workspace->comms,
                                                                    .notes = workspace->notes,
                                                                    .header = header});
    struct record record;
    for (enum read_result result;
         !out->errnum && (result = sorted ? order_next(order, &record)
                                          : reader_next(input->reader, &record)) != READ_END;) {
        if (result != READ_RECORD)
            continue;
        machine_apply(machine, &record);
        TRY(machine_check_limits(machine));
        put_record(&record, input, machine, out);
    }
    return out->errnum ? NULL : reader_take_error(input->reader);
}

struct error *dump_print(struct workspace *workspace, struct input *input, struct output *out) {
    return dump(workspace, input, true, out);
}

struct error *dump_print_unsorted(struct workspace *workspace, struct input *input,
                                  struct output *out) {
    return dump(workspace, input, false, out);
}
