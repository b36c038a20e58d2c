#include "target/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_NOT_RUN = 127
};

static void redirect(enum workload_output output) {
    if (output == WORKLOAD_OUTPUT_TO_STDERR)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    if (output != WORKLOAD_OUTPUT_NONE)
        return;
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int stream = 0; null >= 0 && stream <= STDERR_FILENO; stream++)
        dup2(null, stream);
}

// The channel closes on exec, which is how the parent learns of success.
static _Noreturn void run_child(int channel, char *const *argv, enum workload_output output) {
    char go;
    send(channel, "", 1, MSG_NOSIGNAL);
    if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) != 1)
        _exit(EXIT_NOT_RUN);
    redirect(output);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(argv[0], argv);
    int errnum = errno;
    send(channel, &errnum, sizeof errnum, MSG_NOSIGNAL);
    _exit(EXIT_NOT_RUN);
}

struct error *workload_prepare(struct workload *workload, char *const *argv,
                               enum workload_output output) {
    *workload = (struct workload){0};
    // Whoever started us may have left SIGCHLD ignored, which would throw the exit status away.
    struct sigaction inherited;
    if (sigaction(SIGCHLD, NULL, &inherited) == 0 && inherited.sa_handler == SIG_IGN)
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_system(errno, "cannot start '%s'", argv[0]);
    pid_t pid = fork();
    int errnum = errno;
    if (pid == 0) {
        close(ends[0]);
        run_child(ends[1], argv, output);
    }
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return error_system(errnum, "cannot start '%s'", argv[0]);
    }
    // Until it is held, the child may start a thread (TSan does), which would inherit our counters.
    char held;
    TEMP_FAILURE_RETRY(recv(ends[0], &held, 1, 0));
    *workload = (struct workload){.pid = pid, .name = argv[0], .channel = ends[0]};
    return NULL;
}

static struct error *failed_exec(const char *name, int errnum) {
    if (errnum == ENOENT && access(name, X_OK) == 0)
        return strchr(name, '/')
                   ? error_new("cannot run '%s': the interpreter that it names is missing", name)
                   : error_new("cannot run '%s': it is not on PATH; try ./%s", name, name);
    if (errnum == ENOENT && !strchr(name, '/'))
        return error_new("cannot run '%s': command not found", name);
    return error_system(errnum, "cannot run '%s'", name);
}

struct error *workload_start(struct workload *workload) {
    if (!workload->pid || workload->started)
        return NULL;
    workload->started = true;
    int errnum = 0;
    // If it was killed while held, both calls fail and waiting tells the rest.
    send(workload->channel, "", 1, MSG_NOSIGNAL);
    ssize_t got = TEMP_FAILURE_RETRY(recv(workload->channel, &errnum, sizeof errnum, MSG_WAITALL));
    close(workload->channel);
    if (got != sizeof errnum)
        return NULL;
    workload_wait(workload);
    return failed_exec(workload->name, errnum);
}

// While one of our threads traces the command, waiting also reports its ptrace stops, which are
// that thread's to collect.
static bool has_exited(pid_t pid, int flags) {
    siginfo_t info = {0};
    if (TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)pid, &info, WEXITED | WNOWAIT | flags)) < 0)
        return true;
    return info.si_code == CLD_EXITED || info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED;
}

static bool reap(struct workload *workload, int flags) {
    if (workload->pid && !workload->ended && has_exited(workload->pid, flags))
        workload->ended = TEMP_FAILURE_RETRY(wait4(workload->pid, &workload->wait_status, flags,
                                                   &workload->usage)) != 0;
    return workload->ended;
}

bool workload_has_ended(struct workload *workload) {
    return reap(workload, WNOHANG);
}

void workload_wait(struct workload *workload) {
    while (workload->pid && !reap(workload, 0))
        usleep(1000);
}

void workload_signal(const struct workload *workload, int signal_number) {
    if (workload->pid && !workload->ended)
        kill(workload->pid, signal_number);
}

int shell_status(int wait_status) {
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int workload_exit_status(const struct workload *workload) {
    return shell_status(workload->wait_status);
}

// One that is stopped would never see SIGTERM, and one that ignores it must not hold us for ever.
void workload_terminate(struct workload *workload) {
    enum {
        STEP_US = 2000,
        STEPS = 2500
    };
    if (!workload->pid)
        return;
    workload_signal(workload, SIGTERM);
    workload_signal(workload, SIGCONT);
    for (int step = 0; step < STEPS && !workload_has_ended(workload); step++)
        usleep(STEP_US);
    workload_signal(workload, SIGKILL);
    workload_wait(workload);
}

void workload_deinit(struct workload *workload) {
    if (workload->pid && !workload->started) {
        close(workload->channel);
        workload_signal(workload, SIGKILL);
    }
    workload_terminate(workload);
    *workload = (struct workload){0};
}

struct error *workload_run_shell(const char *script, enum workload_output output, int *status) {
    char *const words[] = {"/bin/sh", "-c", (char *)script, NULL};
    AUTO_WORKLOAD struct workload shell = {0};
    TRY(workload_prepare(&shell, words, output));
    TRY(workload_start(&shell));
    workload_wait(&shell);
    *status = workload_exit_status(&shell);
    return NULL;
}

static bool is_program(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *program_find(const char *name) {
    if (strchr(name, '/'))
        return is_program(name) ? str_copy(name) : NULL;
    const char *search = getenv("PATH");
    AUTO_FREE char *folders = str_copy(search ? search : "/bin:/usr/bin");
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *path = str_format("%s/%s", *folder ? folder : ".", name);
        if (is_program(path))
            return TAKE(path);
    }
    return NULL;
}
