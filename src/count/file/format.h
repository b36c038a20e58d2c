// The records of `stat record`, as perf writes them.
//
//     EVENT_UPDATE   an event's unit and scale
//     THREAD_MAP     u64 n, then n of u64 tid and a 16-byte name; the tid -1 means whole CPUs
//     CPU_MAP        the CPUs; -1 means any
//     STAT_CONFIG    u64 n, then n of u64 tag and u64 value
//     STAT           u64 id, u32 cpu, u32 index in THREAD_MAP, u64 value, enabled and running
//     STAT_ROUND     u64 kind, u64 nanoseconds since the start
//
// Each round follows its STAT records, whose values count from the start.
#pragma once

#include "count/aggregation.h"

enum {
    THREAD_MAP_NAME_SIZE = 16
};

enum {
    STAT_CONFIG_AGGREGATION,
    STAT_CONFIG_INTERVAL,
    STAT_CONFIG_SCALE
};

enum {
    STAT_ROUND_INTERVAL,
    STAT_ROUND_FINAL
};

// By perf's number for the mode. Those after these differ between its versions.
static const enum aggregation_mode stored_aggregations[] = {AGGREGATE_CPU, AGGREGATE_ALL,
                                                            AGGREGATE_SOCKET, AGGREGATE_DIE};
