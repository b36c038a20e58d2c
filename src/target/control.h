// perf's --control protocol: one command to a line, each answered with "ack".
#pragma once

#include "base/error.h"

enum control_command {
    CONTROL_NONE, // nothing is waiting
    CONTROL_ENABLE,
    CONTROL_DISABLE,
    CONTROL_STOP,
    CONTROL_PING,
    CONTROL_UNKNOWN
};

struct control_request {
    enum control_command command;
    const char *event; // the one to enable or disable, or NULL for all
    const char *line;
};

struct control;

// `spec` is fifo:COMMANDS[,ACKS] or fd:COMMANDS[,ACKS].
MUST_USE struct error *control_open(const char *spec, struct control **control);
void control_destroy(struct control *control);

// To poll for input; -1 once the other end has closed it.
int control_fd(const struct control *control);
// Never waits. The strings last until the next call.
struct control_request control_next(struct control *control);
void control_acknowledge(struct control *control);
