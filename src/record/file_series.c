#include "record/file_series.h"

#include <unistd.h>

#include "base/text.h"
#include "files/rewrite.h"
#include "perfdata/read/decode.h"
#include "record/output_file.h"

struct file_series {
    const struct file_series_options *options;
    struct capture *capture;
    struct header *header;
    struct binaries *binaries;
    struct output_file file;
    struct writer *writer;
    owned_string_vec stamped; // oldest first; without a limit, only the latest
    struct file_series_totals totals;
};

struct file_series *file_series_create(const struct file_series_options *options,
                                       struct capture *capture, struct header *header,
                                       struct binaries *binaries) {
    struct file_series *series = NEW(struct file_series);
    *series = (struct file_series){
        .options = options, .capture = capture, .header = header, .binaries = binaries};
    return series;
}

void file_series_destroy(struct file_series *series) {
    if (!series)
        return;
    writer_destroy(series->writer);
    staged_file_deinit(&series->file.staged);
    owned_strings_free(&series->stamped);
    tally_deinit(&series->totals.tally);
    free(series);
}

struct error *file_series_open(struct file_series *series) {
    const struct file_series_options *options = series->options;
    const struct staged_file *staged = &series->file.staged;
    TRY(output_file_open(&series->file, options->path));
    struct writer_options how = {.pipe = str_equal(options->path, "-"),
                                 .compression = options->compression,
                                 .groups_samples = true};
    TRY(writer_open_fd(staged->out.fd, staged->path, how, series->header, &series->writer));
    return writer_flush(series->writer);
}

struct error *file_series_claim(struct file_series *series) {
    return output_file_claim(&series->file);
}

static struct error *stamp_and_prune(struct file_series *series) {
    owned_string_vec *stamped = &series->stamped;
    uint64_t most = series->options->most_files;
    TRY(output_file_stamp(&series->file));
    if (stamped->count == max_u64(most, 1)) {
        if (most)
            unlink(stamped->items[0]);
        free(stamped->items[0]);
        memmove(stamped->items, stamped->items + 1, --stamped->count * sizeof *stamped->items);
    }
    vec_push(stamped, str_copy(series->file.staged.path));
    series->totals.last_file = *vec_last(stamped);
    series->options->file_done(series->totals.last_file);
    return NULL;
}

struct error *file_series_close(struct file_series *series, bool stamped) {
    struct file_series_totals *totals = &series->totals;
    AUTO(writer) *writer = TAKE(series->writer);
    binaries_list(series->binaries, series->header);
    capture_store_arguments(series->capture, series->header);
    struct error *error = writer_finish(writer);
    totals->samples += writer_samples(writer);
    totals->bytes += writer_size(writer);
    totals->plain_bytes += writer_plain_size(writer);
    totals->last_file = series->file.in_place ? NULL : series->options->path;
    TRY(error);
    // First, so that whoever is waiting for the file finds its binaries too.
    binaries_save(series->binaries);
    return stamped ? stamp_and_prune(series) : staged_file_commit(&series->file.staged);
}

void file_series_write(struct file_series *series, const struct record *record) {
    tally_add(&series->totals.tally, record);
    if (record->type == PERF_RECORD_MMAP2)
        binaries_note_mapping(series->binaries, record);
    rewrite_write(record, series->writer);
}

void file_series_write_all(struct file_series *series, struct output *records) {
    struct record record = {0};
    for (size_t at = 0; at < records->size; at += record.size) {
        decode_record(series->header, (const uint8_t *)records->data + at, &record);
        file_series_write(series, &record);
    }
    records->size = 0;
}

struct writer *file_series_writer(const struct file_series *series) {
    return series->writer;
}

bool file_series_is_in_place(const struct file_series *series) {
    return series->file.in_place;
}

const struct file_series_totals *file_series_totals(const struct file_series *series) {
    return &series->totals;
}
