#include "view/script/records.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/text.h"

enum {
    BYTES_IN_LINE = 16
};

// Each writes what follows the type's name, and is false if the record is too short.
typedef bool put_body(const struct record *record, struct output *out);

static bool put_mmap(const struct record *record, struct output *out) {
    struct mmap_record map;
    if (!record_mmap(record, &map))
        return false;
    output_printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, map.pid, map.tid,
                  map.start, map.length, map.offset);
    if (record->type == PERF_RECORD_MMAP) {
        output_str(out, record->misc & PERF_RECORD_MISC_MMAP_DATA ? "]: r " : "]: x ");
    } else {
        if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
            output_printf(out, " <%s>", build_id_text(&map.build_id).hex);
        else
            output_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, map.major, map.minor, map.inode,
                          map.generation);
        output_printf(out, "]: %c%c%c%c ", map.prot & PROT_READ ? 'r' : '-',
                      map.prot & PROT_WRITE ? 'w' : '-', map.prot & PROT_EXEC ? 'x' : '-',
                      map.flags & MAP_SHARED ? 's' : 'p');
    }
    output_text(out, map.path);
    return true;
}

static bool put_comm(const struct record *record, struct output *out) {
    struct comm_record comm;
    if (!record_comm(record, &comm))
        return false;
    output_str(out, comm.exec ? " exec: " : ": ");
    output_text(out, comm.name);
    output_printf(out, ":%d/%d", comm.pid, comm.tid);
    return true;
}

static bool put_task(const struct record *record, struct output *out) {
    struct task_record task;
    if (!record_task(record, &task))
        return false;
    output_printf(out, "(%d:%d):(%d:%d)", task.pid, task.tid, task.ppid, task.ptid);
    return true;
}

static bool put_switch(const struct record *record, struct output *out) {
    struct switch_record change;
    if (!record_switch(record, &change))
        return false;
    output_printf(out, " %-11s", !change.out ? "IN" : change.preempted ? "OUT preempt" : "OUT");
    if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
        output_printf(out, "  %s pid/tid: %5d/%-5d", change.out ? "next" : "prev", change.other_pid,
                      change.other_tid);
    return true;
}

static bool put_lost(const struct record *record, struct output *out) {
    uint64_t count;
    if (!record_lost(record, &count))
        return false;
    output_printf(out, " lost %" PRIu64, count);
    return true;
}

static bool put_throttle(const struct record *record, struct output *out) {
    struct throttle_record throttle;
    if (!record_throttle(record, &throttle))
        return false;
    output_printf(out, " time %" PRIu64 " id %" PRIu64 " stream_id %" PRIu64, throttle.time,
                  throttle.id, throttle.stream_id);
    return true;
}

static bool put_namespaces(const struct record *record, struct output *out) {
    static const char *const names[] = {"net", "uts", "ipc", "pid", "user", "mnt", "cgroup"};
    struct cursor body = record_body(record);
    int32_t pid = cursor_i32(&body), tid = cursor_i32(&body);
    uint64_t count = cursor_u64(&body);
    if (body.failed || count > cursor_left(&body) / (2 * sizeof(uint64_t)))
        return false;
    output_printf(out, " %d/%d - nr_namespaces: %" PRIu64 "\n\t\t[", pid, tid, count);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t device = cursor_u64(&body), inode = cursor_u64(&body);
        output_printf(out, "%s%" PRIu64 "/%s: %" PRIu64 "/%#" PRIx64,
                      !i      ? ""
                      : i % 4 ? ", "
                              : ", \n\t\t ",
                      i, i < COUNT_OF(names) ? names[i] : "UNKNOWN", device, inode);
    }
    output_char(out, ']');
    return true;
}

static bool put_ksymbol(const struct record *record, struct output *out) {
    struct ksymbol_record symbol;
    if (!record_ksymbol(record, &symbol))
        return false;
    output_printf(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ", symbol.address,
                  symbol.length, symbol.kind, symbol.removed);
    output_text(out, symbol.name);
    return true;
}

static bool put_bpf_event(const struct record *record, struct output *out) {
    struct cursor body = record_body(record);
    unsigned type = cursor_u16(&body), flags = cursor_u16(&body), id = cursor_u32(&body);
    output_printf(out, " type %u, flags %u, id %u", type, flags, id);
    return !body.failed;
}

static bool put_cgroup(const struct record *record, struct output *out) {
    struct cursor body = record_body(record);
    output_printf(out, " cgroup: %" PRIu64 " ", cursor_u64(&body));
    output_text(out, cursor_string(&body));
    return !body.failed;
}

static void put_code(const char *title, struct cursor code, struct output *out) {
    for (size_t i = 0; cursor_left(&code); i++) {
        if (i % BYTES_IN_LINE == 0)
            output_printf(out, "\n            %s bytes:", title);
        output_printf(out, " %02x", cursor_u8(&code));
    }
}

static bool put_text_poke(const struct record *record, struct output *out) {
    struct cursor body = record_body(record);
    uint64_t address = cursor_u64(&body);
    unsigned old_size = cursor_u16(&body), new_size = cursor_u16(&body);
    output_printf(out, " %" PRIx64 " old len %u new len %u", address, old_size, new_size);
    put_code("Old", cursor_slice(&body, old_size), out);
    put_code("New", cursor_slice(&body, new_size), out);
    return !body.failed;
}

static bool put_deferred(const struct record *record, struct output *out) {
    struct deferred_record deferred;
    if (!record_deferred(record, &deferred))
        return false;
    output_printf(out, " cookie %#" PRIx64 " nr:%" PRIu64, deferred.cookie, deferred.count);
    for (uint64_t i = 0; i < deferred.count; i++)
        output_printf(out, "\n..... %2" PRIu64 ": %016" PRIx64, i,
                      load_u64(deferred.addresses + i * sizeof(uint64_t)));
    return true;
}

static bool put_id_index(const struct record *record, struct output *out) {
    struct cursor body = record_body(record);
    uint64_t count = cursor_u64(&body);
    if (body.failed || count > cursor_left(&body) / (4 * sizeof(uint64_t)))
        return false;
    output_printf(out, " nr: %" PRIu64, count);
    for (uint64_t i = 0; i < count; i++) {
        output_printf(out, "\n ... id: %" PRIu64, cursor_u64(&body));
        output_printf(out, "  idx: %" PRIu64, cursor_u64(&body));
        output_printf(out, "  cpu: %" PRId64, (int64_t)cursor_u64(&body));
        output_printf(out, "  tid: %" PRId64, (int64_t)cursor_u64(&body));
    }
    return true;
}

void record_text_print(const struct record *record, struct output *out) {
    static put_body *const bodies[RECORD_TYPE_COUNT] = {
        [PERF_RECORD_MMAP] = put_mmap,
        [PERF_RECORD_MMAP2] = put_mmap,
        [PERF_RECORD_COMM] = put_comm,
        [PERF_RECORD_FORK] = put_task,
        [PERF_RECORD_EXIT] = put_task,
        [PERF_RECORD_SWITCH] = put_switch,
        [PERF_RECORD_SWITCH_CPU_WIDE] = put_switch,
        [PERF_RECORD_LOST] = put_lost,
        [PERF_RECORD_LOST_SAMPLES] = put_lost,
        [PERF_RECORD_THROTTLE] = put_throttle,
        [PERF_RECORD_UNTHROTTLE] = put_throttle,
        [PERF_RECORD_NAMESPACES] = put_namespaces,
        [PERF_RECORD_KSYMBOL] = put_ksymbol,
        [PERF_RECORD_BPF_EVENT] = put_bpf_event,
        [PERF_RECORD_CGROUP] = put_cgroup,
        [PERF_RECORD_TEXT_POKE] = put_text_poke,
        [RECORD_CALLCHAIN_DEFERRED] = put_deferred,
        [RECORD_ID_INDEX] = put_id_index,
    };
    const char *name = record_type_name(record->type);
    put_body *put = record->type < COUNT_OF(bodies) ? bodies[record->type] : NULL;
    output_printf(out, "PERF_RECORD_%s", name ? name : "UNKNOWN");
    output_str(out, put && !put(record, out) ? ": cut short\n" : "\n");
}
