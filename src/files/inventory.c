#include "files/inventory.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "files/input.h"
#include "perfdata/read/file_header.h"

static bool is_recording(const char *path) {
    struct stat status;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    AUTO_FREE char *file = str_format("%s%s", path, is_folder ? "/data" : "");
    AUTO_CLOSE int fd = -1;
    uint8_t start[PIPE_HEADER_SIZE];
    struct signature signature;
    return !error_discard(file_open_regular(file, &fd, NULL)) &&
           read(fd, start, sizeof start) == sizeof start &&
           !error_discard(signature_read(start, sizeof start, file, &signature));
}

static struct error *add_recording(struct inventory *inventory, const char *path, const char *name,
                                   bool force) {
    AUTO(input) *input = NULL;
    TRY(input_open(path, force, NULL, &input));
    struct listed_recording listed = {0};
    struct record record;
    while (reader_next(input->reader, &record) == READ_RECORD)
        listed.samples += record.type == PERF_RECORD_SAMPLE;
    TRY(reader_take_error(input->reader));
    listed.name = str_copy(name);
    listed.modified = reader_layout(input->reader)->modified;
    listed.bytes = reader_layout(input->reader)->file_bytes;
    listed.truncated = reader_truncated(input->reader);
    VEC_EACH (word, &reader_header(input->reader)->command_line)
        vec_push(&listed.command_line, str_copy(*word));
    vec_push(&inventory->recordings, listed);
    return NULL;
}

static int is_child(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

struct error *inventory_take(const char *folder, bool force, struct notes *notes,
                             struct inventory *inventory) {
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_child, versionsort);
    if (count < 0)
        return error_system(errno, "cannot list %s", folder);
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        AUTO_FREE char *path = str_format("%s/%s", folder, entry->d_name);
        struct error *error =
            is_recording(path) ? add_recording(inventory, path, entry->d_name, force) : NULL;
        if (error)
            notes_add(notes, "%s", error->message);
        error_free(error);
    }
    return NULL;
}

void inventory_deinit(struct inventory *inventory) {
    VEC_EACH (recording, &inventory->recordings) {
        free(recording->name);
        owned_strings_free(&recording->command_line);
    }
    vec_free(&inventory->recordings);
}
