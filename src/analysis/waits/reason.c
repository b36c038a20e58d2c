#include "analysis/waits/reason.h"

#include <ctype.h>

#include "base/text.h"
#include "perfdata/format.h"

enum {
    LOCK_SEARCH_DEPTH = 8 // callers in which a lock built on poll is looked for
};

// Lists of words, each followed by a space. A word is looked for anywhere in a kernel function's
// name, and is the whole of a library function's, but for leading underscores and "libc_" or "GI_".
static const struct reason_facts {
    const char *name, *in_kernel, *in_library;
} facts[REASON_COUNT] = {
    [REASON_LOCK] = {"lock",
                     "futex mutex_lock rwsem_ __down semtimedop locks_lock flock fcntl_setlk ",
                     "pthread_mutex_lock pthread_mutex_timedlock pthread_mutex_clocklock "
                     "pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait "
                     "pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_barrier_wait sem_wait "
                     "sem_timedwait sem_clockwait lll_lock_wait semop semtimedop flock lockf "
                     "runtime.futex "},
    [REASON_SLEEP] = {"sleep", "nanosleep msleep timerfd_read ",
                      "sleep usleep nanosleep clock_nanosleep runtime.usleep "},
    [REASON_DISK] = {"disk",
                     "io_schedule jbd2_ folio_wait wait_on_page wait_on_buffer blk_ submit_bio "
                     "fsync balance_dirty_pages wb_wait xlog_ sync_inodes read_events ",
                     "fsync fdatasync sync msync pread pread64 pwrite pwrite64 "},
    [REASON_NETWORK] = {"network",
                        "sk_wait sk_stream_wait skb_wait inet_ tcp_ udp_ unix_ sock_ netlink_ "
                        "rpc_wait ",
                        "accept accept4 connect recv recvfrom recvmsg send sendto sendmsg "},
    [REASON_PIPE] = {"pipe", "pipe_ fifo_open wait_for_partner ", ""},
    [REASON_POLL] = {"poll",
                     "ep_poll epoll do_poll sys_poll do_select sys_select poll_schedule "
                     "eventfd_read io_cqring_wait inotify_read ",
                     "poll ppoll select pselect epoll_wait epoll_pwait epoll_pwait2 "},
    [REASON_CHILD] = {"child", "kernel_wait sys_wait vfork kernel_clone ",
                      "wait wait3 wait4 waitpid waitid vfork pthread_join pthread_clockjoin_ex "},
    [REASON_PAGE_FAULT] = {"page-fault", "handle_mm_fault page_fault do_user_addr_fault ", ""},
    [REASON_CPU_QUEUE] = {"cpu-queue", "", "sched_yield "},
    [REASON_SIGNAL] = {"signal",
                       "sigsuspend sigtimedwait sys_pause do_signal_stop ptrace_stop signalfd ",
                       "pause sigsuspend sigwait sigwaitinfo sigtimedwait "},
    [REASON_TERMINAL] = {"terminal", "tty_ ", ""},
    [REASON_OTHER] = {"other", "", "read write readv writev open open64 openat ioctl syscall "},
    [REASON_UNKNOWN] = {"unknown", "", ""},
};

static const char runtime_modules[] =
    "libc.so libc- ld-linux ld-musl ld-2. libpthread librt libstdc++ libc++ libgcc_s libgomp "
    "libomp libasan libtsan libjvm libjava libnio libpython libuv [vdso] ";
// For a runtime that is linked in, or inlined.
static const char runtime_prefixes[] =
    "__ _IO_ pthread_ futex_ lll_ std:: <std:: core:: <core:: alloc:: <alloc:: parking_lot "
    "tokio:: mio:: runtime. runtime/ sync. syscall. internal/ os. net. time. java. jdk. sun. "
    "Ljava/ Ljdk/ Lsun/ uv_ ";

enum match {
    MATCH_WHOLE,
    MATCH_START,
    MATCH_ANYWHERE
};

static bool matches(const char *name, const char *words, enum match how) {
    size_t name_length = strlen(name);
    for (size_t length; (length = strcspn(words, " ")); words += length + 1) {
        if (how == MATCH_ANYWHERE
                ? memmem(name, name_length, words, length) != NULL
                : strncmp(name, words, length) == 0 && (how == MATCH_START || !name[length]))
            return true;
    }
    return false;
}

const char *wait_reason_name(enum wait_reason reason) {
    return facts[reason].name;
}

struct error *wait_reasons_parse(const char *list, unsigned *set) {
    AUTO_FREE char *copy = str_copy(list);
    AUTO_VEC string_vec words = str_split(copy, ",");
    if (!words.count)
        return error_new("name at least one kind of wait, such as lock");
    VEC_EACH (word, &words) {
        struct suggestion nearest = {.typed = *word};
        unsigned reason = 0;
        for (; reason < REASON_COUNT && !str_equal(*word, facts[reason].name); reason++)
            suggestion_offer(&nearest, facts[reason].name);
        if (reason == REASON_COUNT)
            return suggestion_error(&nearest, "kind of wait", "see 'assay waits --help'");
        *set |= 1U << reason;
    }
    return NULL;
}

bool function_in_kernel(const struct function *function) {
    return function->cpumode == PERF_RECORD_MISC_KERNEL || module_is_kernel(function->module);
}

static enum wait_reason library_reason(const struct function *function) {
    const char *name = function->name + strspn(function->name, "_");
    if (str_starts(name, "GI_"))
        name += strlen("GI") + strspn(name + strlen("GI"), "_");
    if (str_starts(name, "libc_"))
        name += strlen("libc_");
    AUTO_FREE char *unversioned = str_copy_n(name, strcspn(name, "@"));
    enum wait_reason reason = 0;
    while (reason < REASON_UNKNOWN && !matches(unversioned, facts[reason].in_library, MATCH_WHOLE))
        reason++;
    return reason;
}

bool function_is_runtime(const struct function *function) {
    return matches(function->module->name, runtime_modules, MATCH_START) ||
           matches(function->name, runtime_prefixes, MATCH_START) ||
           str_ends(function->name, "@plt") || library_reason(function) != REASON_UNKNOWN;
}

static bool is_scheduler(const struct function *function) {
    return matches(function->name, "schedule perf_ context_switch prepare_task_switch ",
                   MATCH_ANYWHERE);
}

// The higher, the better it says where in the program a thread is.
static int rank_of(const struct function *function) {
    if (function->kind == FUNCTION_MARKER)
        return 0;
    if (function_in_kernel(function))
        return is_scheduler(function) ? 1 : 2;
    if (function_is_runtime(function))
        return function->kind == FUNCTION_SYMBOL ? 4 : 3;
    if (module_is_script(function->module))
        return matches(function->label,
                       "(threading.py) (queue.py) (selectors.py) (socket.py) (subprocess.py) ",
                       MATCH_ANYWHERE)
                   ? 6
                   : 7;
    return 5;
}

uint32_t own_frame_of(struct call_chain chain) {
    uint32_t best = chain.depth;
    int best_rank = 0;
    for (uint32_t i = 0; i < chain.depth; i++) {
        int rank = rank_of(call_chain_at(chain, i));
        if (rank > best_rank)
            best = i, best_rank = rank;
    }
    return best;
}

static bool has_in_kernel(struct call_chain chain, const char *words) {
    for (uint32_t i = 0; i < chain.depth; i++)
        if (function_in_kernel(call_chain_at(chain, i)) &&
            matches(call_chain_at(chain, i)->name, words, MATCH_ANYWHERE))
            return true;
    return false;
}

// The innermost frame that says anything decides, except that a page fault may read from a disk.
static enum wait_reason reason_in_kernel(struct call_chain chain) {
    if (has_in_kernel(chain, facts[REASON_PAGE_FAULT].in_kernel))
        return REASON_PAGE_FAULT;
    for (uint32_t i = 0; i < chain.depth; i++) {
        const struct function *function = call_chain_at(chain, i);
        for (enum wait_reason reason = 0; function_in_kernel(function) && reason < REASON_COUNT;
             reason++)
            if (matches(function->name, facts[reason].in_kernel, MATCH_ANYWHERE))
                return reason;
    }
    return REASON_OTHER;
}

static enum wait_reason reason_in_library(struct call_chain chain) {
    for (uint32_t i = 0; i < chain.depth; i++) {
        const struct function *function = call_chain_at(chain, i);
        if (function->kind == FUNCTION_MARKER || function_in_kernel(function))
            continue;
        if (!function_is_runtime(function))
            break;
        enum wait_reason reason = library_reason(function);
        if (reason < REASON_OTHER)
            return reason;
    }
    return REASON_OTHER;
}

// As a word of a name in snake_case or CamelCase, so that "block" is no "lock".
static bool has_word(const char *name, const char *word) {
    for (const char *at = name; (at = strcasestr(at, word)); at++)
        if ((at == name || !isalpha((unsigned char)at[-1]) || isupper((unsigned char)*at)) &&
            !islower((unsigned char)at[strlen(word)]))
            return true;
    return false;
}

// A server may build its locks on the same poll that waits for its clients, as PostgreSQL does.
// Only a caller that says so in its name, such as LockAcquire or lock_wait, tells them apart.
static void notice_own_lock(struct call_chain chain, struct wait_site *site) {
    uint32_t end = (uint32_t)min_u64(chain.depth, site->frame + LOCK_SEARCH_DEPTH);
    for (uint32_t i = site->frame; i < end; i++) {
        const char *name = call_chain_at(chain, i)->name;
        if (has_word(name, "lock") && (has_word(name, "acquire") || has_word(name, "wait")))
            *site = (struct wait_site){.reason = REASON_LOCK, .frame = i};
    }
}

struct wait_site wait_site_of(struct call_chain chain) {
    struct wait_site site = {.reason = REASON_UNKNOWN, .frame = own_frame_of(chain)};
    if (chain.depth && str_equal(call_chain_at(chain, 0)->name, "[preempted]")) {
        site.reason = REASON_CPU_QUEUE;
    } else if (site.frame < chain.depth) {
        enum wait_reason library = reason_in_library(chain);
        site.reason = reason_in_kernel(chain);
        // To the kernel, joining a thread is waiting on a futex.
        if (site.reason == REASON_OTHER || (site.reason == REASON_LOCK && library == REASON_CHILD))
            site.reason = library;
        // glibc's pthread_join leaves no frame: it jumps to a function that stripping leaves
        // unnamed.
        site.may_join = site.reason == REASON_LOCK && site.frame &&
                        call_chain_at(chain, site.frame - 1)->kind == FUNCTION_STRIPPED;
    }
    if (site.reason == REASON_POLL)
        notice_own_lock(chain, &site);
    return site;
}

bool wakeup_is_by_sender(struct call_chain chain) {
    return has_in_kernel(chain, "dev_queue_xmit ") && !has_in_kernel(chain, "irq_exit ");
}

uint32_t interrupt_depth_of(struct call_chain chain) {
    for (uint32_t i = 0; i < chain.depth; i++) {
        const struct function *function = call_chain_at(chain, i);
        if (!function_in_kernel(function))
            return i;
        if (matches(function->name, "asm_ el1h_64_irq el0t_64_irq ", MATCH_START))
            return i + 1;
    }
    return chain.depth;
}
