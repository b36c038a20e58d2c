#include "record/controller.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/threads/quiet_thread.h"
#include "target/control.h"

// Tools such as timeout send their signal twice at once. A later one means that we are stuck.
#define REPEATED_AFTER (2 * NS_PER_SECOND)

struct conductor {
    const struct conductor_options *options;
    struct capture *capture;
    struct control *control;
    struct quiet_thread thread;
    int signal_fd, quit_fd;
    uint64_t start, stop_signal_time;
    size_t next_toggle;
    bool time_is_up;
    atomic_int stop_signal;
    _Atomic uint64_t cut;
};

struct error *conductor_create(const struct conductor_options *options, struct conductor **result) {
    AUTO(conductor) *conductor = NEW(struct conductor);
    conductor->options = options;
    conductor->signal_fd = -1;
    conductor->quit_fd = eventfd(0, EFD_CLOEXEC);
    if (conductor->quit_fd < 0)
        return error_system(errno, "cannot create an event descriptor");
    if (options->control)
        TRY(control_open(options->control, &conductor->control));
    *result = TAKE(conductor);
    return NULL;
}

void conductor_destroy(struct conductor *conductor) {
    if (!conductor)
        return;
    eventfd_write(conductor->quit_fd, 1);
    quiet_thread_join(&conductor->thread);
    control_destroy(conductor->control);
    close_fd_at(&conductor->signal_fd);
    close_fd_at(&conductor->quit_fd);
    free(conductor);
}

struct error *conductor_take_signals(struct conductor *conductor) {
    sigset_t taken;
    sigemptyset(&taken);
    sigaddset(&taken, SIGINT);
    sigaddset(&taken, SIGTERM);
    struct sigaction hangup; // nohup ignores it
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&taken, SIGHUP);
    if (conductor->options->takes_cut_signal)
        sigaddset(&taken, SIGUSR2);
    conductor->signal_fd = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    if (conductor->signal_fd < 0)
        return error_system(errno, "cannot wait for signals");
    pthread_sigmask(SIG_BLOCK, &taken, NULL);
    return NULL;
}

static void read_signals(struct conductor *conductor) {
    struct signalfd_siginfo info;
    while (read(conductor->signal_fd, &info, sizeof info) == sizeof info) {
        uint64_t now = clock_ns(CLOCK_MONOTONIC);
        if (info.ssi_signo == SIGUSR2) {
            conductor->cut = now;
        } else if (!conductor->stop_signal) {
            conductor->stop_signal = (int)info.ssi_signo;
            conductor->stop_signal_time = now;
            capture_stop(conductor->capture);
        } else if (now - conductor->stop_signal_time > REPEATED_AFTER) {
            raise_fatally((int)info.ssi_signo);
        }
    }
}

static void set_sampling(struct conductor *conductor, const char *event, bool enable) {
    struct error *error = capture_enable(conductor->capture, event, enable);
    AUTO_FREE char *change = str_format("%s%s %s", event ? "Event " : "Events", event ? event : "",
                                        enable ? "enabled" : "disabled");
    conductor->options->tell(error ? error->message : change);
    error_free(error);
}

static void obey(struct conductor *conductor, struct control_request request) {
    if (request.command == CONTROL_ENABLE || request.command == CONTROL_DISABLE) {
        set_sampling(conductor, request.event, request.command == CONTROL_ENABLE);
    } else if (request.command == CONTROL_STOP) {
        capture_stop(conductor->capture);
    } else if (request.command == CONTROL_UNKNOWN) {
        AUTO_FREE char *complaint =
            str_format("'%s' is none of the commands enable, disable, stop and ping", request.line);
        conductor->options->tell(complaint);
    }
    // Even a bad command is answered, or its sender would wait for ever.
    if (request.command != CONTROL_NONE)
        control_acknowledge(conductor->control);
}

// Returns how long it is until the next thing is due.
static uint64_t follow_schedule(struct conductor *conductor) {
    const struct conductor_options *options = conductor->options;
    uint64_t now = clock_ns(CLOCK_MONOTONIC) - conductor->start, wait = 3600 * NS_PER_SECOND;
    for (; conductor->next_toggle < options->toggles.count; conductor->next_toggle++) {
        uint64_t due = options->toggles.items[conductor->next_toggle];
        if (due > now) {
            wait = due - now;
            break;
        }
        set_sampling(conductor, NULL, conductor->next_toggle % 2 == 0);
    }
    if (options->duration > now)
        return min_u64(wait, options->duration - now);
    if (options->duration && !conductor->time_is_up)
        capture_stop(conductor->capture);
    conductor->time_is_up = true;
    return wait;
}

static void *conduct(void *context) {
    struct conductor *conductor = context;
    for (;;) {
        struct timespec wait = timespec_of_ns(follow_schedule(conductor));
        struct pollfd watched[] = {
            {conductor->quit_fd, POLLIN, 0},
            {conductor->signal_fd, POLLIN, 0},
            {conductor->control ? control_fd(conductor->control) : -1, POLLIN, 0}};
        ppoll(watched, COUNT_OF(watched), &wait, NULL);
        if (watched[0].revents)
            return NULL;
        if (watched[1].revents)
            read_signals(conductor);
        if (watched[2].revents)
            obey(conductor, control_next(conductor->control));
    }
}

struct error *conductor_start(struct conductor *conductor, struct capture *capture) {
    conductor->capture = capture;
    conductor->start = clock_ns(CLOCK_MONOTONIC);
    return quiet_thread_start(&conductor->thread, conduct, conductor);
}

uint64_t conductor_take_cut(struct conductor *conductor) {
    return conductor->cut ? atomic_exchange(&conductor->cut, 0) : 0;
}

int conductor_stop_signal(const struct conductor *conductor) {
    return conductor->stop_signal;
}
