#include "target/control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum {
    LONGEST_LINE = 256
};

struct control {
    int commands, acks;
    char line[LONGEST_LINE + 1];
};

static struct error *open_fifo(const char *path, int *fd) {
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISFIFO(status.st_mode))
        return error_new("%s is not a FIFO; make one with mkfifo", path);
    // Opened both ways, a FIFO neither waits for a partner nor ends when one leaves.
    *fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    return *fd < 0 ? error_system(errno, "cannot open %s", path) : NULL;
}

static struct error *adopt_fd(const char *text, int *fd) {
    uint64_t number;
    if (!parse_u64(text, &number) || number > INT_MAX)
        return error_new("'%s' is not a file descriptor", text);
    *fd = fcntl((int)number, F_DUPFD_CLOEXEC, 0);
    return *fd < 0 ? error_system(errno, "cannot use file descriptor %s", text) : NULL;
}

static struct error *open_ends(struct control *control, const char *spec) {
    bool is_fifo = str_starts(spec, "fifo:");
    AUTO_FREE char *list =
        str_copy(is_fifo || str_starts(spec, "fd:") ? strchr(spec, ':') + 1 : "");
    AUTO_VEC string_vec ends = str_split(list, ",");
    if (ends.count < 1 || ends.count > 2)
        return error_new("'%s' is neither fifo:COMMANDS[,ACKS] nor fd:COMMANDS[,ACKS]", spec);
    struct error *(*open_end)(const char *, int *) = is_fifo ? open_fifo : adopt_fd;
    TRY(open_end(ends.items[0], &control->commands));
    return ends.count == 2 ? open_end(ends.items[1], &control->acks) : NULL;
}

struct error *control_open(const char *spec, struct control **control) {
    *control = NEW(struct control);
    (*control)->commands = (*control)->acks = -1;
    struct error *error = open_ends(*control, spec);
    if (error)
        control_destroy(TAKE(*control));
    return error_wrap(error, "--control");
}

void control_destroy(struct control *control) {
    if (!control)
        return;
    close_fd_at(&control->commands);
    close_fd_at(&control->acks);
    free(control);
}

int control_fd(const struct control *control) {
    return control->commands;
}

// A descriptor that was handed to us may block, and its flags are shared with its giver.
static bool is_ready(int fd, short events) {
    struct pollfd wanted = {.fd = fd, .events = events};
    return poll(&wanted, 1, 0) > 0;
}

static struct control_request parse_line(const char *line) {
    static const char *const words[] = {[CONTROL_ENABLE] = "enable",
                                        [CONTROL_DISABLE] = "disable",
                                        [CONTROL_STOP] = "stop",
                                        [CONTROL_PING] = "ping"};
    size_t length = strcspn(line, " ");
    const char *rest = line + length + strspn(line + length, " ");
    for (enum control_command command = CONTROL_ENABLE; command < CONTROL_UNKNOWN; command++)
        if (strlen(words[command]) == length && str_starts(line, words[command]))
            return (struct control_request){command, *rest ? rest : NULL, line};
    return (struct control_request){CONTROL_UNKNOWN, NULL, line};
}

// As in perf, a NUL ends a command too, and so does a pause.
struct control_request control_next(struct control *control) {
    size_t length = 0;
    while (length < LONGEST_LINE && is_ready(control->commands, POLLIN)) {
        char c;
        ssize_t got = read(control->commands, &c, 1);
        if (got < 0 && (errno == EINTR || errno == EAGAIN))
            break;
        if (got <= 0) {
            close(control->commands);
            control->commands = -1;
        } else if (c && c != '\n' && c != '\r') {
            control->line[length++] = c;
        } else if (length) {
            break;
        }
    }
    control->line[length] = '\0';
    return length ? parse_line(control->line) : (struct control_request){0};
}

void control_acknowledge(struct control *control) {
    // perf sends the NUL as well, and its clients read five bytes.
    static const char answer[] = "ack\n";
    if (is_ready(control->acks, POLLOUT))
        write_all(control->acks, answer, sizeof answer);
}
