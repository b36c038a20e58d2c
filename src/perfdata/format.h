// The numbers of the perf.data format that linux/perf_event.h lacks, or has only in new versions.
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the host must be little-endian");

#define FILE_MAGIC "PERFILE2"

enum {
    FILE_HEADER_SIZE = 104,
    PIPE_HEADER_SIZE = 16,
    SECTION_SIZE = 16, // an offset and a size
    RECORD_HEADER_SIZE = 8,
    RECORD_MOST_SIZE = 65528,
    LARGEST_STACK_COPY = 65528, // the kernel's limit
    MISC_BUILD_ID_SIZE = 1 << 15,
    MISC_LOST_TO_FILTER = 1 << 15
};

enum record_type {
    RECORD_CALLCHAIN_DEFERRED = 22,
    RECORD_FIRST_SYNTHETIC = 64,
    RECORD_HEADER_ATTR = 64,
    RECORD_HEADER_EVENT_TYPE,
    RECORD_HEADER_TRACING_DATA,
    RECORD_HEADER_BUILD_ID,
    RECORD_FINISHED_ROUND,
    RECORD_ID_INDEX,
    RECORD_AUXTRACE_INFO,
    RECORD_AUXTRACE,
    RECORD_AUXTRACE_ERROR,
    RECORD_THREAD_MAP,
    RECORD_CPU_MAP,
    RECORD_STAT_CONFIG,
    RECORD_STAT,
    RECORD_STAT_ROUND,
    RECORD_EVENT_UPDATE,
    RECORD_TIME_CONV,
    RECORD_HEADER_FEATURE,
    RECORD_COMPRESSED,
    RECORD_FINISHED_INIT,
    RECORD_COMPRESSED2,
    RECORD_BPF_METADATA,
    RECORD_SCHEDSTAT_CPU,
    RECORD_SCHEDSTAT_DOMAIN,
    RECORD_TYPE_COUNT
};

enum event_update {
    EVENT_UPDATE_UNIT,
    EVENT_UPDATE_SCALE,
    EVENT_UPDATE_NAME,
    EVENT_UPDATE_CPUS
};

enum cpu_map_form {
    CPU_MAP_LIST,
    CPU_MAP_MASK,
    CPU_MAP_RANGE
};

enum feature {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_ID,
    FEATURE_HOSTNAME,
    FEATURE_OSRELEASE,
    FEATURE_VERSION,
    FEATURE_ARCH,
    FEATURE_NRCPUS,
    FEATURE_CPUDESC,
    FEATURE_CPUID,
    FEATURE_TOTAL_MEM,
    FEATURE_CMDLINE,
    FEATURE_EVENT_DESC,
    FEATURE_CPU_TOPOLOGY,
    FEATURE_NUMA_TOPOLOGY,
    FEATURE_BRANCH_STACK,
    FEATURE_PMU_MAPPINGS,
    FEATURE_GROUP_DESC,
    FEATURE_AUXTRACE,
    FEATURE_STAT,
    FEATURE_CACHE,
    FEATURE_SAMPLE_TIME,
    FEATURE_MEM_TOPOLOGY,
    FEATURE_CLOCKID,
    FEATURE_DIR_FORMAT,
    FEATURE_BPF_PROG_INFO,
    FEATURE_BPF_BTF,
    FEATURE_COMPRESSED,
    FEATURE_CPU_PMU_CAPS,
    FEATURE_CLOCK_DATA,
    FEATURE_HYBRID_TOPOLOGY,
    FEATURE_PMU_CAPS,
    FEATURE_CPU_DOMAIN_INFO,
    FEATURE_E_MACHINE,
    FEATURE_CLN_SIZE,
    FEATURE_ARGUMENTS = 250, // assay's own: the command line of each process
    FEATURE_PERF_MAPS,       // assay's own: the names of JIT code
    FEATURE_BITS = 256
};

// In a callchain: the next entry is a cookie that stands for the user frames.
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

// What follows is assay's own. perf reads past all of it.

// In a file, this may follow the header, and then the features that were known at the start: for
// each a u64 bit, a u64 size and the payload, and a u64 0 at the end. The table at the end of the
// file points at them. A file that was killed or cut has no table, and still has these.
#define EARLY_FEATURES_MAGIC "ASSAYHDR"

// A stack that could not be finished ends in this address plus its `enum stack_end`. It is no
// context marker, because perf drops a chain with a marker that it does not know.
#define STACK_END_ADDRESS UINT64_C(0xffffffffffffa000)

// In config1 of a software event, which the kernel ignores: its samples are the stacks at which
// threads left the CPU, and switch records give the length of each wait.
#define OFF_CPU_MARK UINT64_C(0x7570632d66666f) // "off-cpu"

// In the misc field of a READ record: the recorder wrote it, and it holds a struct counter_reading.
#define MISC_COUNTER_READING (1 << 15)

// In config1 of the sched_waking tracepoint: its samples say who ended each wait, and are not an
// event of the profile.
#define WAKEUP_MARK UINT64_C(0x7075656b6177) // "wakeup"

// In the misc field of a LOST record: what was lost were mappings, names, forks and exits.
#define MISC_LOST_SIDE_BAND (1 << 15)
