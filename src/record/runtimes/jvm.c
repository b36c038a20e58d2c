#include "record/runtimes/jvm.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/text.h"
#include "target/kernel.h"

enum {
    LARGEST_COUNTER_FILE = 4 << 20,
    PATIENCE_SECONDS = 5,
    STEP_US = 2000
};

bool jvm_find(struct jvm *jvm, pid_t pid) {
    *jvm = (struct jvm){.pid = pid, .maps = kernel_text(&real_kernel, "/proc/%d/maps", pid)};
    if (!jvm->maps || !strstr(jvm->maps, "/libjvm.so"))
        return false;
    const char *counters = strstr(jvm->maps, " /tmp/hsperfdata_");
    jvm->counters = counters ? str_copy_n(counters + 1, strcspn(counters + 1, "\n")) : NULL;
    return true;
}

void jvm_deinit(struct jvm *jvm) {
    free(jvm->maps);
    free(jvm->counters);
}

bool jvm_has_mapped(const struct jvm *jvm, uint64_t address) {
    for (const char *line = jvm->maps; line; line = strchr(line + 1, '\n')) {
        char *dash;
        if (strtoull(line, &dash, 16) <= address && *dash == '-' &&
            address < strtoull(dash + 1, NULL, 16))
            return true;
    }
    return false;
}

// The value of a counter that holds text, or NULL. The file's prologue ends with the offset and the
// number of its entries. Each entry starts with its length, and has the offsets of its name and its
// value at bytes 4 and 16.
static char *counter_text(const struct jvm *jvm, const char *name) {
    enum {
        ENTRIES_AT = 24,
        VALUE_AT = 16,
        LEAST_ENTRY = 20
    };
    AUTO_FREE char *path =
        jvm->counters ? str_format("/proc/%d/root%s", jvm->pid, jvm->counters) : NULL;
    AUTO_OUTPUT struct output contents = {0};
    if (!path || error_discard(file_read(path, LARGEST_COUNTER_FILE, &contents)))
        return NULL;
    struct cursor file = cursor_over(contents.data, contents.size);
    cursor_skip(&file, ENTRIES_AT);
    cursor_seek(&file, cursor_u32(&file));
    while (!file.failed) {
        struct cursor length = file, entry = cursor_slice(&file, cursor_u32(&length)),
                      value = entry;
        if (cursor_left(&entry) < LEAST_ENTRY)
            break;
        cursor_skip(&entry, sizeof(uint32_t));
        cursor_seek(&entry, cursor_u32(&entry));
        cursor_skip(&value, VALUE_AT);
        cursor_seek(&value, cursor_u32(&value));
        if (str_equal(cursor_string(&entry), name))
            return str_copy(cursor_string(&value));
    }
    return NULL;
}

bool jvm_may_keep_frame_pointers(const struct jvm *jvm) {
    enum {
        CUT_OFF_AT = 1023 // the counter holds no more of the arguments
    };
    AUTO_FREE char *arguments = counter_text(jvm, "java.rt.vmArgs");
    return !arguments || strlen(arguments) >= CUT_OFF_AT ||
           strstr(arguments, "+PreserveFramePointer");
}

// What the conversation with one JVM needs.
struct attach {
    const struct jvm *jvm;
    int tmp;       // its /tmp
    pid_t own_pid; // in its own namespace
};

static bool has_ended(pid_t pid) {
    AUTO_FREE char *status = kernel_text(&real_kernel, "/proc/%d/status", pid);
    return status_has_ended(status);
}

// A descriptor, or -1 unless this very process listens.
static int connect_to_listener(const struct attach *attach) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    AUTO_FREE char *path = str_format("/proc/self/fd/%d/.java_pid%d", attach->tmp, attach->own_pid);
    memcpy(address.sun_path, path, strlen(path) + 1);
    struct stat file;
    if (lstat(path, &file) < 0 || !S_ISSOCK(file.st_mode))
        return -1;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    struct ucred peer;
    if (setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
        connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
        peer.pid == attach->jvm->pid)
        return fd;
    close_fd_at(&fd);
    return -1;
}

static struct error *check_signal_is_safe(const struct jvm *jvm, const char *status) {
    AUTO_FREE char *capabilities = counter_text(jvm, "sun.rt.jvmCapabilities");
    if (!capabilities)
        return error_new("it publishes no hsperfdata, so it is not known to allow attaching");
    if (*capabilities != '1')
        return error_new("it does not allow attaching");
    if (!(status_field(status, "SigCgt", 16, 0) >> (SIGQUIT - 1) & 1))
        return error_new("it does not catch SIGQUIT");
    // It would get the signal only later, when the trigger file is gone.
    return strstr(status, "\nState:\tT") ? error_new("it is stopped") : NULL;
}

static struct error *start_listener(const struct attach *attach, int *fd) {
    pid_t pid = attach->jvm->pid;
    AUTO_FREE char *trigger = str_format(".attach_pid%d", attach->own_pid);
    unlinkat(attach->tmp, trigger, 0);
    AUTO_CLOSE int file =
        openat(attach->tmp, trigger, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return error_system(errno, "cannot create %s in its /tmp", trigger);
    bool signalled = kill(pid, SIGQUIT) == 0;
    for (int waited_us = 0; signalled && waited_us < PATIENCE_SECONDS * 1000000;
         waited_us += STEP_US) {
        if ((*fd = connect_to_listener(attach)) >= 0 || has_ended(pid))
            break;
        usleep(STEP_US);
    }
    unlinkat(attach->tmp, trigger, 0);
    return *fd < 0 ? error_new("it did not start to listen") : NULL;
}

// A request is the protocol's version, a command and three arguments, each ending in a NUL. The
// answer starts with a status, and comes when the command is done.
static struct error *send_request(int fd) {
    static const char request[] = "1\0jcmd\0Compiler.perfmap\0\0";
    char status;
    if (send(fd, request, sizeof request, MSG_NOSIGNAL) != sizeof request ||
        TEMP_FAILURE_RETRY(recv(fd, &status, 1, 0)) != 1)
        return error_new("it did not answer");
    return status == '0' ? NULL : error_new("it refused the command Compiler.perfmap");
}

static pid_t pid_in_own_namespace(const char *status, pid_t pid) {
    const char *line = strstr(status, "\nNSpid:");
    const char *tab = line ? memrchr(line + 1, '\t', strcspn(line + 1, "\n")) : NULL;
    return tab ? (pid_t)strtol(tab, NULL, 10) : pid;
}

static struct error *ask(const struct jvm *jvm, const char *status) {
    AUTO_FREE char *version = counter_text(jvm, "java.property.java.vm.specification.version");
    if (version && strtoul(version, NULL, 10) < FIRST_JAVA_WITH_PERF_MAP)
        return error_new("that needs Java %d", FIRST_JAVA_WITH_PERF_MAP);
    AUTO_FREE char *tmp_path = str_format("/proc/%d/root/tmp", jvm->pid);
    AUTO_CLOSE int tmp = open(tmp_path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (tmp < 0)
        return error_system(errno, "cannot open its /tmp");
    struct attach attach = {jvm, tmp, pid_in_own_namespace(status, jvm->pid)};
    AUTO_CLOSE int fd = connect_to_listener(&attach);
    if (fd < 0) {
        TRY(check_signal_is_safe(jvm, status));
        TRY(start_listener(&attach, &fd));
    }
    return send_request(fd);
}

struct error *jvm_write_perf_map(const struct jvm *jvm) {
    AUTO_FREE char *status = kernel_text(&real_kernel, "/proc/%d/status", jvm->pid);
    struct error *error = status ? ask(jvm, status) : NULL;
    if (error && has_ended(jvm->pid))
        error_free(TAKE(error));
    return error;
}
