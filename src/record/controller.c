#include "record/controller.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/threads/quiet_thread.h"
#include "target/control.h"

// Tools such as timeout send their signal twice at once. A later one means that we are stuck.
#define REPEATED_AFTER (2 * NS_PER_SECOND)

enum {
    INTERRUPT_GRACE_MS = 1000
};

struct controller {
    const struct controller_options *options;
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

struct error *controller_create(const struct controller_options *options,
                                struct controller **result) {
    AUTO(controller) *controller = NEW(struct controller);
    controller->options = options;
    controller->signal_fd = -1;
    controller->quit_fd = eventfd(0, EFD_CLOEXEC);
    if (controller->quit_fd < 0)
        return error_system(errno, "cannot create an event descriptor");
    if (options->control)
        TRY(control_open(options->control, &controller->control));
    *result = TAKE(controller);
    return NULL;
}

void controller_destroy(struct controller *controller) {
    if (!controller)
        return;
    eventfd_write(controller->quit_fd, 1);
    quiet_thread_join(&controller->thread);
    control_destroy(controller->control);
    close_fd_at(&controller->signal_fd);
    close_fd_at(&controller->quit_fd);
    free(controller);
}

struct error *controller_take_signals(struct controller *controller) {
    sigset_t taken;
    sigemptyset(&taken);
    sigaddset(&taken, SIGINT);
    sigaddset(&taken, SIGTERM);
    struct sigaction hangup; // nohup ignores it
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&taken, SIGHUP);
    if (controller->options->takes_cut_signal)
        sigaddset(&taken, SIGUSR2);
    controller->signal_fd = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    if (controller->signal_fd < 0)
        return error_system(errno, "cannot wait for signals");
    pthread_sigmask(SIG_BLOCK, &taken, NULL);
    return NULL;
}

static void read_signals(struct controller *controller) {
    struct signalfd_siginfo info;
    while (read(controller->signal_fd, &info, sizeof info) == sizeof info) {
        uint64_t now = clock_ns(CLOCK_MONOTONIC);
        if (info.ssi_signo == SIGUSR2) {
            controller->cut = now;
        } else if (!controller->stop_signal) {
            controller->stop_signal = (int)info.ssi_signo;
            controller->stop_signal_time = now;
            capture_stop(controller->capture);
        } else if (now - controller->stop_signal_time > REPEATED_AFTER) {
            raise_fatally((int)info.ssi_signo);
        }
    }
}

static void set_sampling(struct controller *controller, const char *event, bool enable) {
    struct error *error = capture_enable(controller->capture, event, enable);
    AUTO_FREE char *change = str_format("%s%s %s", event ? "Event " : "Events", event ? event : "",
                                        enable ? "enabled" : "disabled");
    controller->options->tell(error ? error->message : change);
    error_free(error);
}

static void obey(struct controller *controller, struct control_request request) {
    if (request.command == CONTROL_ENABLE || request.command == CONTROL_DISABLE) {
        set_sampling(controller, request.event, request.command == CONTROL_ENABLE);
    } else if (request.command == CONTROL_STOP) {
        capture_stop(controller->capture);
    } else if (request.command == CONTROL_UNKNOWN) {
        AUTO_FREE char *complaint =
            str_format("'%s' is none of the commands enable, disable, stop and ping", request.line);
        controller->options->tell(complaint);
    }
    // Even a bad command is answered, or its sender would wait for ever.
    if (request.command != CONTROL_NONE)
        control_acknowledge(controller->control);
}

// Returns how long it is until the next thing is due.
static uint64_t follow_schedule(struct controller *controller) {
    const struct controller_options *options = controller->options;
    uint64_t now = clock_ns(CLOCK_MONOTONIC) - controller->start, wait = 3600 * NS_PER_SECOND;
    for (; controller->next_toggle < options->toggles.count; controller->next_toggle++) {
        uint64_t due = options->toggles.items[controller->next_toggle];
        if (due > now) {
            wait = due - now;
            break;
        }
        set_sampling(controller, NULL, controller->next_toggle % 2 == 0);
    }
    if (options->duration > now)
        return min_u64(wait, options->duration - now);
    if (options->duration && !controller->time_is_up)
        capture_stop(controller->capture);
    controller->time_is_up = true;
    return wait;
}

static void *run_controller(void *context) {
    struct controller *controller = context;
    for (;;) {
        struct timespec wait = timespec_of_ns(follow_schedule(controller));
        struct pollfd watched[] = {
            {controller->quit_fd, POLLIN, 0},
            {controller->signal_fd, POLLIN, 0},
            {controller->control ? control_fd(controller->control) : -1, POLLIN, 0}};
        ppoll(watched, COUNT_OF(watched), &wait, NULL);
        if (watched[0].revents)
            return NULL;
        if (watched[1].revents)
            read_signals(controller);
        if (watched[2].revents)
            obey(controller, control_next(controller->control));
    }
}

struct error *controller_start(struct controller *controller, struct capture *capture) {
    controller->capture = capture;
    controller->start = clock_ns(CLOCK_MONOTONIC);
    return quiet_thread_start(&controller->thread, run_controller, controller);
}

uint64_t controller_take_cut(struct controller *controller) {
    return controller->cut ? atomic_exchange(&controller->cut, 0) : 0;
}

struct command_end controller_end_command(struct controller *controller) {
    struct workload *workload = capture_workload(controller->capture);
    if (!workload->pid)
        return (struct command_end){0};
    int stop_signal = controller->stop_signal;
    // Ctrl-C has reached the command too, which may be tidying up.
    for (int ms = 0;
         stop_signal == SIGINT && ms < INTERRUPT_GRACE_MS && !workload_has_ended(workload); ms++)
        usleep(1000);
    bool ended_by_limit = !workload_has_ended(workload) && !stop_signal;
    workload_terminate(workload);
    return (struct command_end){.status = ended_by_limit ? 0 : workload_exit_status(workload),
                                .interrupted = controller->stop_signal == SIGINT &&
                                               WIFSIGNALED(workload->wait_status) &&
                                               WTERMSIG(workload->wait_status) == SIGINT};
}
