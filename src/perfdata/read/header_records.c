#include "perfdata/read/header_records.h"

#include "base/text.h"
#include "perfdata/attr.h"
#include "perfdata/features.h"

enum {
    LONGEST_EVENT_NAME = 4096,
    MOST_RENAMES = 4 * HEADER_MOST_EVENTS
};

static struct error *too_many_ids(void) {
    return error_new("it has more than the limit of %d event ids", HEADER_MOST_IDS);
}

struct error *header_take_event(struct header *header, const struct perf_event_attr *attr,
                                struct cursor ids) {
    if (header->events.count >= HEADER_MOST_EVENTS)
        return error_new("it has more than the limit of %d events", HEADER_MOST_EVENTS);
    if (header->owners.count + cursor_left(&ids) / 8 > HEADER_MOST_IDS)
        return too_many_ids();
    struct event *event = header_add_event(header, attr, NULL);
    while (cursor_left(&ids) >= 8)
        header_add_id(header, event, cursor_u64(&ids));
    return NULL;
}

static void rename_event(struct header *header, struct event *event, struct cursor text) {
    AUTO_FREE char *name =
        str_copy_n((const char *)text.at, min_u64(cursor_left(&text), LONGEST_EVENT_NAME));
    if (*name && header->former_names.count < MOST_RENAMES)
        header_rename_event(header, event, name);
}

void header_take_event_type(struct header *header, struct cursor entry) {
    uint64_t config = cursor_u64(&entry);
    VEC_EACH (event, &header->events)
        if ((*event)->attr.type == PERF_TYPE_TRACEPOINT && (*event)->attr.config == config)
            rename_event(header, *event, entry);
}

void header_take_feature(struct header *header, uint32_t bit, struct cursor payload,
                         struct notes *notes) {
    if (!feature_read(header, bit, payload))
        notes_add(notes, "the %s feature in the recording's header is damaged", feature_name(bit));
}

static struct event *owner_of(struct header *header, uint64_t id) {
    const struct event *event = header_event_of_id(header, id);
    if (event)
        return header->events.items[event->index];
    return header->events.count == 1 ? header->events.items[0] : NULL;
}

static struct error *header_take_id_index(struct header *header, struct cursor body) {
    for (uint64_t left = cursor_u64(&body); left && cursor_left(&body) >= 32; left--) {
        struct id_place place = {.id = cursor_u64(&body)};
        place.ring = cursor_u64(&body);
        place.cpu = (int32_t)cursor_u64(&body);
        place.tid = (int32_t)cursor_u64(&body);
        if (header->id_places.count >= HEADER_MOST_IDS)
            return too_many_ids();
        vec_push(&header->id_places, place);
        struct event *event = owner_of(header, place.id);
        if (!event || place.tid != -1 || place.cpu < 0)
            continue;
        event->cpu_wide = true;
        event->cpu_count++;
        if (!event_is_dummy(event) && event->cpu_count > header->cpus_recorded)
            header->cpus_recorded = event->cpu_count;
    }
    return NULL;
}

static void make_cpu_wide(struct header *header) {
    VEC_EACH (event, &header->events)
        (*event)->cpu_wide = true;
}

static uint32_t count_cpus(struct cursor map) {
    uint16_t form = cursor_u16(&map), count = cursor_u16(&map);
    if (form == CPU_MAP_LIST)
        return count;
    uint32_t second = cursor_u16(&map), cpus = 0;
    if (form == CPU_MAP_RANGE) {
        uint32_t last = cursor_u16(&map);
        return last >= second && !map.failed ? last - second + 1 : 0;
    }
    cursor_skip(&map, second == 8 ? 4 : 0);
    for (struct cursor mask = cursor_slice(&map, (uint64_t)count * second); cursor_left(&mask);)
        cpus += (uint32_t)__builtin_popcount(cursor_u8(&mask));
    return cpus;
}

// Before ID_INDEX, perf stated one set of threads and one of CPUs for all events.
static void header_take_target(struct header *header, uint32_t type, struct cursor body) {
    if (header->id_places.count || !header->events.count)
        return;
    bool known_cpu_wide = header->events.items[0]->cpu_wide;
    if (type == RECORD_CPU_MAP && known_cpu_wide)
        header->cpus_recorded = count_cpus(body);
    else if (type == RECORD_THREAD_MAP && !known_cpu_wide && cursor_u64(&body) == 1 &&
             cursor_i32(&body) == -1)
        make_cpu_wide(header);
}

static bool asks_for_cpus(const char *argument) {
    if (str_equal(argument, "--all-cpus") || str_starts(argument, "--cpu"))
        return true;
    if (argument[0] != '-')
        return false;
    // Options without a value may come first in the same word, as in -ga.
    char letter = argument[1 + strspn(argument + 1, "bdfgnqsvBNRT")];
    return letter == 'a' || letter == 'C';
}

void header_take_command_line(struct header *header) {
    // Such an event waited for a command, to which any -a belongs.
    if (!header->events.count || header->events.items[0]->attr.enable_on_exec)
        return;
    VEC_EACH (argument, &header->command_line) {
        if (str_equal(*argument, "--"))
            return;
        if (asks_for_cpus(*argument)) {
            make_cpu_wide(header);
            return;
        }
    }
}

static void header_take_feature_record(struct header *header, struct cursor body,
                                       struct notes *notes) {
    uint64_t bit = cursor_u64(&body);
    bool ends_list = !cursor_left(&body) && bit != FEATURE_BRANCH_STACK && bit != FEATURE_STAT;
    // Old pipes describe events before they have them; the reader offers those records again.
    bool too_early =
        !header->events.count && (bit == FEATURE_EVENT_DESC || bit == FEATURE_GROUP_DESC);
    if (bit < FEATURE_BITS && !ends_list && !too_early)
        header_take_feature(header, (uint32_t)bit, body, notes);
}

static void header_take_update(struct header *header, struct cursor body) {
    uint64_t kind = cursor_u64(&body);
    struct event *event = owner_of(header, cursor_u64(&body));
    if (event && kind == EVENT_UPDATE_NAME)
        rename_event(header, event, body);
}

static void header_take_time_conversion(struct header *header, struct cursor body) {
    struct time_conversion conversion = {.shift = cursor_u64(&body)};
    conversion.mult = cursor_u64(&body);
    conversion.zero = cursor_u64(&body);
    conversion.known = !body.failed && conversion.mult && conversion.shift < 64;
    if (conversion.known && !header->cycles_to_time.known)
        header->cycles_to_time = conversion;
}

struct error *header_take_record(struct header *header, const struct record *record,
                                 struct notes *notes) {
    struct cursor body = record_body(record);
    struct cursor unswapped = body;
    unswapped.swap = header->big_endian;
    switch (record->type) {
    case RECORD_HEADER_ATTR: {
        struct perf_event_attr attr = attr_read_sized(&unswapped);
        return unswapped.failed ? NULL : header_take_event(header, &attr, unswapped);
    }
    case RECORD_ID_INDEX:
        return header_take_id_index(header, body);
    case RECORD_HEADER_FEATURE:
        header_take_feature_record(header, unswapped, notes);
        break;
    case RECORD_HEADER_TRACING_DATA:
        header_take_feature(header, FEATURE_TRACING_DATA,
                            cursor_over(record->bytes + record->size, record_payload_size(record)),
                            notes);
        break;
    case RECORD_HEADER_BUILD_ID:
        if (!feature_read_build_id(header, record->misc, unswapped))
            notes_add(notes, "some build ids in the recording are damaged, or past the limit");
        break;
    case RECORD_HEADER_EVENT_TYPE:
        header_take_event_type(header, body);
        break;
    case RECORD_EVENT_UPDATE:
        header_take_update(header, body);
        break;
    case RECORD_THREAD_MAP:
    case RECORD_CPU_MAP:
        header_take_target(header, record->type, body);
        break;
    case RECORD_TIME_CONV:
        header_take_time_conversion(header, body);
        break;
    default:
        break;
    }
    return NULL;
}
