#include "perfdata/read/file_header.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "perfdata/attr.h"
#include "perfdata/features.h"
#include "perfdata/read/header_records.h"

enum {
    MAGIC_SIZE = 8,
    HEADER_SIZE_WITHOUT_FEATURES = 72,
    LONGEST_ATTR = 4096,
    EVENT_TYPE_SIZE = 72
};

struct error *signature_read(const uint8_t *bytes, size_t size, const char *name,
                             struct signature *signature) {
    if (!size)
        return error_new("%s is empty; make a recording with `assay record`", name);
    size_t known = min_u64(size, MAGIC_SIZE);
    if (memcmp(bytes, FILE_MAGIC, known) != 0 && memcmp(bytes, "2ELIFREP", known) != 0 &&
        memcmp(bytes, "PERFFILE", known) != 0)
        return error_new("%s is not a perf.data recording", name);
    *signature = (struct signature){.cut = size < PIPE_HEADER_SIZE};
    if (signature->cut)
        return NULL;
    // The oldest magic is the same in both byte orders, but the header's size always tells.
    uint64_t header_size = load_u64(bytes + MAGIC_SIZE);
    signature->big_endian = header_size > UINT32_MAX;
    if (signature->big_endian)
        header_size = __builtin_bswap64(header_size);
    signature->pipe = header_size == PIPE_HEADER_SIZE;
    if (!signature->pipe && (header_size < HEADER_SIZE_WITHOUT_FEATURES || header_size > 4096))
        return error_new("%s is damaged at offset 8: that is not the size of a header", name);
    return NULL;
}

struct section {
    uint64_t offset, size;
};

struct file {
    int fd;
    uint64_t size;
    struct header *header;
    struct layout *layout;
    struct notes *notes;
    uint64_t used;               // the end of the last section
    bool cut;                    // some section reaches past the end
    uint64_t ids, feature_bytes; // loaded so far
    int errnum;
};

static struct section read_section(struct cursor *cursor) {
    uint64_t offset = cursor_u64(cursor);
    return (struct section){offset, cursor_u64(cursor)};
}

static bool holds(const struct file *file, struct section section) {
    return section.offset <= file->size && section.size <= file->size - section.offset;
}

// Notes what the section is for, and returns the part of it that the file has.
static struct section claim(struct file *file, struct section section, enum region_kind kind,
                            uint32_t feature) {
    file->cut |= section.size && !holds(file, section);
    section.offset = min_u64(section.offset, file->size);
    section.size = min_u64(section.size, file->size - section.offset);
    if (section.size) {
        vec_push(&file->layout->regions,
                 (struct region){section.offset, section.size, kind, feature});
        file->used = max_u64(file->used, section.offset + section.size);
    }
    return section;
}

// The cursor is over `buffer`, and ends early where the file does.
static struct cursor load(struct file *file, struct section section, struct output *buffer) {
    uint64_t offset = min_u64(section.offset, file->size);
    size_t size = min_u64(section.size, file->size - offset), done = 0;
    buffer->size = 0;
    char *bytes = output_extend(buffer, size);
    while (done < size) {
        ssize_t got = pread(file->fd, bytes + done, size - done, (off_t)(offset + done));
        if (got <= 0) {
            file->errnum = got ? errno : 0;
            break;
        }
        done += (size_t)got;
    }
    struct cursor cursor = cursor_over(bytes, done);
    cursor.swap = file->header->big_endian;
    return cursor;
}

static struct error *read_events(struct file *file, struct section attrs, uint64_t stride) {
    if (!attrs.size)
        return NULL;
    if (stride < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || stride > LONGEST_ATTR)
        return error_new("it is damaged at offset 16: that is not the size of an event");
    attrs = claim(file, attrs, REGION_ATTRS, 0);
    AUTO_OUTPUT struct output buffer = {0};
    for (uint64_t at = 0; at + stride <= attrs.size; at += stride) {
        struct cursor entry = load(file, (struct section){attrs.offset + at, stride}, &buffer);
        struct perf_event_attr attr = attr_read(cursor_slice(&entry, stride - SECTION_SIZE));
        struct section ids = claim(file, read_section(&entry), REGION_IDS, 0);
        file->ids += ids.size / 8;
        if (file->ids > HEADER_MOST_IDS)
            return error_new("it has more than the limit of %d event ids", HEADER_MOST_IDS);
        TRY(header_take_event(file->header, &attr, load(file, ids, &buffer)));
    }
    return NULL;
}

static void read_event_types(struct file *file, struct section types) {
    AUTO_OUTPUT struct output buffer = {0};
    types = claim(file, types, REGION_EVENT_TYPES, 0);
    types.size = min_u64(types.size, file->header->events.count * EVENT_TYPE_SIZE);
    for (struct cursor all = load(file, types, &buffer); cursor_left(&all) >= EVENT_TYPE_SIZE;)
        header_take_event_type(file->header, cursor_slice(&all, EVENT_TYPE_SIZE));
}

static void read_feature(struct file *file, uint32_t bit, struct section section) {
    bool whole = !section.size || holds(file, section);
    claim(file, section, REGION_FEATURE, bit);
    if (!whole)
        return;
    if (file->feature_bytes + section.size > FEATURE_MOST_BYTES) {
        notes_add(file->notes, "header features past the limit of %d MiB were skipped",
                  FEATURE_MOST_BYTES >> 20);
        return;
    }
    file->feature_bytes += section.size;
    AUTO_OUTPUT struct output buffer = {0};
    header_take_feature(file->header, bit, load(file, section, &buffer), file->notes);
}

// The bitmap is an array of the producer's `long`, and the host's name is always there.
static void read_bitmap(struct cursor *cursor, uint64_t words[FEATURE_BITS / 64]) {
    for (size_t i = 0; i < FEATURE_BITS / 64; i++)
        words[i] = cursor_u64(cursor);
    bool narrow = cursor->swap && !(words[0] >> FEATURE_HOSTNAME & 1) &&
                  (words[0] >> (32 + FEATURE_HOSTNAME) & 1);
    for (size_t i = 0; narrow && i < FEATURE_BITS / 64; i++)
        words[i] = words[i] << 32 | words[i] >> 32;
}

static void read_features(struct file *file, const uint64_t *bitmap, uint64_t table_offset) {
    struct section table = {table_offset, 0};
    for (size_t i = 0; i < FEATURE_BITS / 64; i++)
        table.size += SECTION_SIZE * (uint64_t)__builtin_popcountll(bitmap[i]);
    AUTO_OUTPUT struct output buffer = {0};
    struct cursor entries = load(file, claim(file, table, REGION_FEATURE_TABLE, 0), &buffer);
    for (uint32_t bit = 0; bit < FEATURE_BITS && cursor_left(&entries) >= SECTION_SIZE; bit++)
        if (bitmap[bit / 64] >> bit % 64 & 1)
            read_feature(file, bit, read_section(&entries));
}

// See EARLY_FEATURES_MAGIC. Features that the table gave are left as they are. False
// if the file has none.
static bool read_early_features(struct file *file) {
    AUTO_OUTPUT struct output buffer = {0};
    struct section framing = {FILE_HEADER_SIZE, MAGIC_SIZE};
    struct cursor magic = load(file, framing, &buffer);
    if (cursor_left(&magic) < MAGIC_SIZE || memcmp(magic.at, EARLY_FEATURES_MAGIC, MAGIC_SIZE) != 0)
        return false;
    for (uint64_t previous = 0;;) {
        claim(file, framing, REGION_FEATURE_TABLE, 0);
        framing = (struct section){framing.offset + framing.size, 16};
        struct cursor entry = load(file, framing, &buffer);
        uint64_t bit = cursor_u64(&entry);
        struct section payload = {framing.offset + framing.size, cursor_u64(&entry)};
        if (bit <= previous || bit >= FEATURE_BITS || !holds(file, payload))
            return true;
        if (!header_feature(file->header, (uint32_t)bit))
            read_feature(file, (uint32_t)bit, payload);
        claim(file, framing, REGION_FEATURE_TABLE, 0);
        framing = (struct section){payload.offset + payload.size, 0};
        previous = bit;
    }
}

// perf writes the size of the records last, so 0 means a killed recorder unless the table of
// features follows at once. No record starts like an offset into the file.
static bool is_unfinished(struct file *file, struct section records) {
    if (records.size || records.offset > file->size)
        return false;
    AUTO_OUTPUT struct output buffer = {0};
    struct cursor first = load(file, (struct section){records.offset, SECTION_SIZE}, &buffer);
    struct section feature = read_section(&first);
    return first.failed || !feature.offset || feature.offset > min_u64(file->size, UINT32_MAX);
}

static struct error *read_sections(struct file *file, struct file_outline *outline,
                                   bool *unfinished) {
    AUTO_OUTPUT struct output buffer = {0};
    struct cursor fixed = load(file, (struct section){0, FILE_HEADER_SIZE}, &buffer);
    cursor_skip(&fixed, MAGIC_SIZE);
    uint64_t header_size = cursor_u64(&fixed), stride = cursor_u64(&fixed);
    struct section attrs = read_section(&fixed), records = read_section(&fixed);
    struct section types = read_section(&fixed);
    uint64_t bitmap[FEATURE_BITS / 64] = {0};
    if (header_size >= FILE_HEADER_SIZE)
        read_bitmap(&fixed, bitmap);
    claim(file, (struct section){0, header_size}, REGION_HEADER, 0);
    if (fixed.failed)
        return NULL;

    TRY(read_events(file, attrs, stride));
    read_event_types(file, types);
    if (records.offset < header_size) {
        if (records.size)
            return error_new("it is damaged at offset 40: its records cannot start in its header");
        records.offset = file->size;
    }
    *unfinished = is_unfinished(file, records);
    if (*unfinished)
        records.size = file->size - records.offset;
    else if (holds(file, records))
        read_features(file, bitmap, records.offset + records.size);
    file->cut |= !holds(file, records);
    records = claim(file, records, REGION_RECORDS, 0);
    // Our own recorder keeps the size up to date, and sets the bits of the features last.
    *unfinished |= read_early_features(file) && !bitmap[0];
    outline->records_start = records.offset;
    outline->records_end = records.offset + records.size;
    return NULL;
}

struct error *file_header_read(int fd, uint64_t size, const char *name, struct header *header,
                               struct layout *layout, struct notes *notes,
                               struct file_outline *outline) {
    struct file file = {.fd = fd, .size = size, .header = header, .layout = layout, .notes = notes};
    bool unfinished = false;
    *outline = (struct file_outline){0};
    TRY(error_wrap(read_sections(&file, outline, &unfinished), "cannot read %s", name));
    if (file.errnum)
        return error_system(file.errnum, "cannot read %s", name);
    outline->truncated = unfinished || file.cut;
    if (file.cut)
        notes_add(notes,
                  "%s is truncated at offset %" PRIu64 "; using every whole record before that",
                  name, size);
    else if (unfinished)
        notes_add(notes,
                  "%s is truncated, as its recorder did not finish; using every whole record in it",
                  name);
    else if (round_up(file.used, 8) < size)
        notes_add(notes,
                  "%s has %" PRIu64 " bytes after its end, at offset %" PRIu64 "; ignoring them",
                  name, size - file.used, file.used);
    return NULL;
}
