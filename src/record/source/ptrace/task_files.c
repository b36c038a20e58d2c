#include "record/source/ptrace/task_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "target/kernel.h"

// Fields of /proc/PID/stat, counted from the state.
enum {
    STAT_USER_TIME = 11,
    STAT_SYSTEM_TIME = 12,
    STAT_CPU = 36
};

struct task_files task_files_of(pid_t pid, pid_t tid, bool keeps_open) {
    return (struct task_files){pid, tid, keeps_open, {-1, -1, -1, -1}};
}

void task_files_close(struct task_files *files) {
    for (size_t i = 0; i < TASK_FILE_COUNT; i++) {
        close_fd_at(&files->fds[i]);
        files->fds[i] = -1;
    }
}

static bool read_text(struct task_files *files, enum task_file which, char *text, size_t size) {
    static const char *const names[] = {"schedstat", "stat", "status", "syscall"};
    int *fd = &files->fds[which];
    if (*fd < 0) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%d/task/%d/%s", files->pid, files->tid, names[which]);
        *fd = open(path, O_RDONLY | O_CLOEXEC);
    }
    ssize_t length = *fd < 0 ? -1 : pread(*fd, text, size - 1, 0);
    if (!files->keeps_open)
        task_files_close(files);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

// PID (NAME) STATE ..., where the name may hold anything.
bool task_read_state(struct task_files *files, struct task_state *state) {
    char text[1024];
    if (!read_text(files, TASK_STAT, text, sizeof text))
        return false;
    char *open = strchr(text, '('), *close = strrchr(text, ')');
    AUTO_VEC string_vec fields = open && close ? str_split(close + 1, " ") : (string_vec){0};
    if (fields.count <= STAT_CPU)
        return false;
    uint64_t ticks = strtoull(fields.items[STAT_USER_TIME], NULL, 10) +
                     strtoull(fields.items[STAT_SYSTEM_TIME], NULL, 10);
    *state =
        (struct task_state){.letter = fields.items[0][0],
                            .cpu = (int32_t)strtol(fields.items[STAT_CPU], NULL, 10),
                            .cpu_ns = ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK))};
    memcpy(state->name, open + 1, min_u64((uint64_t)(close - open - 1), TASK_NAME_SIZE - 1));
    return true;
}

bool task_read_times(struct task_files *files, struct task_times *times) {
    char text[80], *at = text;
    if (read_text(files, TASK_SCHEDSTAT, text, sizeof text)) {
        times->cpu_ns = strtoull(at, &at, 10);
        times->queued_ns = strtoull(at, &at, 10);
        times->runs = strtoull(at, &at, 10);
        if (times->runs || times->queued_ns || times->cpu_ns)
            return true;
    }
    // A kernel without CONFIG_SCHED_INFO, or a sandbox. A thread has run if its time has grown.
    struct task_state state;
    if (!task_read_state(files, &state))
        return false;
    *times = (struct task_times){.cpu_ns = state.cpu_ns, .runs = state.cpu_ns};
    return true;
}

// The line ends in the stack pointer and the address at which the thread will go on.
bool task_read_resting_place(struct task_files *files, uint64_t *pc, uint64_t *sp) {
    char text[256];
    read_text(files, TASK_SYSCALL, text, sizeof text);
    AUTO_VEC string_vec words = str_split(text, " \n");
    return words.count >= 3 && parse_u64(words.items[words.count - 2], sp) &&
           parse_u64(words.items[words.count - 1], pc) && *pc;
}

uint64_t task_read_code_size(struct task_files *files) {
    char text[4096];
    read_text(files, TASK_STATUS, text, sizeof text);
    return status_field(text, "VmExe", 10, 0) + status_field(text, "VmLib", 10, 0);
}
