// Any bytes as a recording. The size parts must add up, ordering must lose no record, a copy must
// have the same samples, and a profile must come out.
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "files/sizes.h"
#include "perfdata/read/order.h"
#include "perfdata/write/writer.h"
#include "profile/profile.h"
#include "view/data/features.h"
#include "view/data/statistics.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

static struct reader *open_fd(int fd) {
    AUTO_FREE char *path = str_format("/proc/self/fd/%d", fd);
    struct reader *reader = NULL;
    error_free(reader_open(path, NULL, &reader));
    return reader;
}

// False if the input is refused.
static bool measure(int fd, size_t size, uint64_t *samples) {
    AUTO(reader) *reader = open_fd(fd);
    AUTO_SIZES struct sizes sizes = {0};
    if (!reader || error_discard(sizes_measure(reader, &sizes)))
        return false;
    REQUIRE(sizes.file_bytes == size && (sizes.compressed || sizes.bytes == size));
    VEC_EACH (part, &sizes.parts)
        REQUIRE(part->bytes <= sizes.bytes);
    AUTO_OUTPUT struct output text = {0};
    features_print(reader, &text);
    *samples = sizes.samples;
    return true;
}

static void copy_in_order(int fd, uint64_t samples, struct writer_options options) {
    AUTO(reader) *reader = open_fd(fd);
    AUTO(order) *order = order_create(reader);
    AUTO_CLOSE int copy = memfd_create("copy", 0);
    AUTO(writer) *writer = NULL;
    if (error_discard(writer_open_fd(copy, "copy", options, reader_header(reader), &writer)))
        return;
    for (struct record record; order_next(order, &record) == READ_RECORD;)
        writer_copy(writer, &record);
    if (error_discard(writer_finish(writer)))
        return;
    uint64_t copied = 0;
    REQUIRE(writer_samples(writer) == samples);
    REQUIRE(measure(copy, writer_size(writer), &copied) && copied == samples);
}

static void analyse(int fd, bool as_profile) {
    static const struct module_search nowhere = {.symfs = "/nonexistent", .cache = "/nonexistent"};
    AUTO(notes) *notes = notes_create();
    AUTO(workspace) *workspace = workspace_create(&nowhere, 1, notes);
    AUTO(reader) *reader = open_fd(fd);
    struct input input = {.name = "input", .path = "input", .reader = reader};
    if (as_profile) {
        AUTO(profile) *profile = NULL;
        struct profile_options options = {.dimensions = BY_PID | BY_TID, .moments = true};
        REQUIRE(!profile_create(workspace, &options, &profile));
        if (!error_discard(profile_read(profile, &input)))
            profile_finish(profile);
        return;
    }
    AUTO_STATISTICS struct statistics statistics = {0};
    AUTO_OUTPUT struct output text = {0};
    if (!error_discard(statistics_gather(workspace, &input, &statistics)))
        statistics_print(&statistics, &text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsetenv("DEBUGINFOD_URLS");
    AUTO_CLOSE int fd = memfd_create("input", 0);
    REQUIRE(write_all(fd, data, size) == 0);
    uint64_t samples;
    if (!measure(fd, size, &samples))
        return 0;
    copy_in_order(fd, samples,
                  (struct writer_options){.pipe = size & 8, .compression = size % 7 == 0});
    analyse(fd, false);
    analyse(fd, true);
    return 0;
}
