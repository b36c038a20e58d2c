#include "cli/commands/stat/output.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/console.h"

enum {
    INTERVALS_PER_HEADING = 25
};

struct error *stat_output_open(struct stat_output *output, const struct stat_options *options) {
    *output = (struct stat_output){.options = options,
                                   .notes = notes_create(),
                                   .out = output_to_fd(STDERR_FILENO, "standard error")};
    if (options->log_fd != NO_LOG_FD) {
        if (options->log_fd > INT32_MAX || fcntl((int)options->log_fd, F_GETFD) < 0)
            return error_new("--log-fd: that descriptor is not open");
        output->out = output_to_fd((int)options->log_fd, "the descriptor of --log-fd");
    } else if (options->output && !str_equal(options->output, "-")) {
        int fd = open(options->output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
        if (fd < 0)
            return error_system(errno, "cannot create %s", options->output);
        output->out = output_to_fd(fd, options->output);
        output->owns_fd = true;
    }
    return NULL;
}

void stat_output_deinit(struct stat_output *output) {
    if (output->owns_fd)
        close(output->out.fd);
    output_deinit(&output->out);
    notes_destroy(output->notes);
    free(output->subject);
}

bool stat_output_is_parsed(const struct stat_output *output) {
    return !stat_style_is_table(&output->options->style) && output->out.fd == STDERR_FILENO;
}

void stat_output_notes(struct stat_output *output) {
    if (!output->options->quiet)
        console_print_notes(output->notes);
}

// What was in the file stays until there is something to replace it.
static struct error *begin(struct stat_output *output) {
    stat_output_notes(output);
    if (output->began || !output->owns_fd)
        return NULL;
    output->began = true;
    // EINVAL: it is a pipe or a device.
    if (!output->options->append && ftruncate(output->out.fd, 0) < 0 && errno != EINVAL)
        return error_system(errno, "cannot write to %s", output->out.name);
    char date[32];
    if (!output->options->style.json)
        output_printf(&output->out, "# started on %s\n", ctime_r(&(time_t){time(NULL)}, date));
    return NULL;
}

struct error *stat_output_interval(struct stat_output *output, const struct totals *totals,
                                   uint64_t at_ns) {
    const struct stat_options *options = output->options;
    if (options->quiet)
        return NULL;
    TRY(begin(output));
    bool is_table = stat_style_is_table(&options->style),
         clears = options->clears_screen && is_table;
    if (clears)
        output_str(&output->out, "\033[H\033[2J");
    bool with_heading =
        clears || (is_table ? output->intervals % INTERVALS_PER_HEADING : output->intervals) == 0;
    output->intervals++;
    stat_print_interval(&output->out, &options->style, totals, at_ns, with_heading);
    return output_flush(&output->out);
}

struct error *stat_output_totals(struct stat_output *output, const struct totals *totals) {
    if (output->options->quiet)
        return NULL;
    TRY(begin(output));
    stat_print_totals(&output->out, &output->options->style, totals, output->subject);
    return output_flush(&output->out);
}
