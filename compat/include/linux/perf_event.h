// The perf_event ABI of Linux 6.1, whichever kernel's headers are installed. The kernel that assay
// runs on, and the files that it reads, are often newer than the machine that built it.
#pragma once

#define perf_event_attr installed_perf_event_attr
#include_next <linux/perf_event.h>
#undef perf_event_attr

// Fields cannot be added to a struct from outside, so the whole of it is declared again.
struct perf_event_attr {
    __u32 type, size;
    __u64 config;
    union {
        __u64 sample_period, sample_freq;
    };
    __u64 sample_type, read_format;
    __u64 disabled : 1, inherit : 1, pinned : 1, exclusive : 1, exclude_user : 1,
        exclude_kernel : 1, exclude_hv : 1, exclude_idle : 1, mmap : 1, comm : 1, freq : 1,
        inherit_stat : 1, enable_on_exec : 1, task : 1, watermark : 1, precise_ip : 2,
        mmap_data : 1, sample_id_all : 1, exclude_host : 1, exclude_guest : 1,
        exclude_callchain_kernel : 1, exclude_callchain_user : 1, mmap2 : 1, comm_exec : 1,
        use_clockid : 1, context_switch : 1, write_backward : 1, namespaces : 1, ksymbol : 1,
        bpf_event : 1, aux_output : 1, cgroup : 1, text_poke : 1, build_id : 1, inherit_thread : 1,
        remove_on_exec : 1, sigtrap : 1, __reserved_1 : 26;
    union {
        __u32 wakeup_events, wakeup_watermark;
    };
    __u32 bp_type;
    union {
        __u64 config1, bp_addr, kprobe_func, uprobe_path;
    };
    union {
        __u64 config2, bp_len, kprobe_addr, probe_offset;
    };
    __u64 branch_sample_type, sample_regs_user;
    __u32 sample_stack_user;
    __s32 clockid;
    __u64 sample_regs_intr;
    __u32 aux_watermark;
    __u16 sample_max_stack, __reserved_2;
    __u32 aux_sample_size, __reserved_3;
    __u64 sig_data;
};

// Where the installed header has these as enumerators, the macros hide them to no effect.
#define PERF_COUNT_SW_CGROUP_SWITCHES 11
#define PERF_RECORD_AUX_OUTPUT_HW_ID 21
#define PERF_SAMPLE_DATA_PAGE_SIZE (1 << 22)
#define PERF_SAMPLE_CODE_PAGE_SIZE (1 << 23)
#define PERF_SAMPLE_WEIGHT_STRUCT (1 << 24)
#define PERF_FORMAT_LOST (1 << 4)

#ifndef PERF_ATTR_SIZE_VER7
#define PERF_ATTR_SIZE_VER7 128
#endif
#ifndef PERF_PMU_TYPE_SHIFT
#define PERF_PMU_TYPE_SHIFT 32
#define PERF_HW_EVENT_MASK 0xffffffff
#endif
#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif
#ifndef PERF_SAMPLE_WEIGHT_TYPE
#define PERF_SAMPLE_WEIGHT_TYPE (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)
#endif

_Static_assert(sizeof(struct perf_event_attr) == PERF_ATTR_SIZE_VER7, "the layout is the kernel's");
