#include "analysis/annotation/source_file.h"

#include "base/file.h"
#include "base/text.h"

enum {
    LARGEST_SOURCE = 64 << 20,
    TAB_WIDTH = 4
};

static char *relocated(const char *path, const struct source_search *search) {
    if (!search->prefix || *path != '/')
        return str_copy(path);
    for (uint64_t i = 0; i < search->strip && strchr(path + 1, '/'); i++)
        path = strchr(path + 1, '/');
    return str_format("%s%s", search->prefix, path);
}

// Ends each line with a NUL, whichever of LF, CRLF and CR ended it.
static void split_lines(const char *at, const char *end, struct output *out) {
    for (size_t line_start = 0; at < end; at++) {
        if (*at == '\r' && at + 1 < end && at[1] == '\n')
            continue;
        if (*at == '\n' || *at == '\r') {
            output_char(out, '\0');
            line_start = out->size;
        } else if (*at == '\t') {
            output_repeat(out, ' ', TAB_WIDTH - (out->size - line_start) % TAB_WIDTH);
        } else if (*at) {
            output_char(out, *at);
        }
    }
}

struct source_file source_file_read(const char *path, const struct source_search *search) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct source_file file = {0};
    AUTO_FREE char *found = relocated(path, search);
    AUTO_CLOSE int fd = -1;
    AUTO_OUTPUT struct output raw = {0};
    struct stat status;
    // Files in /proc claim to be empty, and reading some of them blocks.
    if (error_discard(file_open_regular(found, &fd, &status)) || !status.st_size ||
        error_discard(file_read_fd(fd, found, LARGEST_SOURCE, &raw)))
        return file;
    const char *start = output_string(&raw);
    struct output text = {0};
    split_lines(start + (str_starts(start, byte_order_mark) ? strlen(byte_order_mark) : 0),
                start + raw.size, &text);
    size_t size = text.size;
    file.contents = output_take(&text);
    file.modified = status.st_mtime;
    for (size_t at = 0; at < size; at += strlen(file.contents + at) + 1)
        vec_push(&file.lines, file.contents + at);
    return file;
}

void source_file_deinit(struct source_file *file) {
    free(file->contents);
    vec_free(&file->lines);
}

const char *source_file_line(const struct source_file *file, uint32_t number) {
    return number && number <= file->lines.count ? file->lines.items[number - 1] : NULL;
}
