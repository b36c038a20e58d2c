// Asks a running HotSpot JVM to write its perf map, as `jcmd PID Compiler.perfmap` does.
//
// A JVM listens for such commands only after it has had SIGQUIT while a trigger file exists. That
// signal kills most other programs, and a JVM that does not allow attaching answers it with a dump
// of its threads on standard output. So it is sent only to a process that catches it, and whose own
// performance counters (hsperfdata) say that it is a JVM that allows attaching.
#pragma once

#include <sys/types.h>

#include "base/error.h"

enum {
    FIRST_JAVA_WITH_PERF_MAP = 17
};

struct jvm {
    pid_t pid;
    char *maps;     // the text of /proc/PID/maps
    char *counters; // the path of its hsperfdata file as it sees it, or NULL
};

#define AUTO_JVM CLEANUP(jvm_deinit)

// False unless the process is alive and has loaded a JVM. Either way, `jvm` is to be released.
bool jvm_find(struct jvm *jvm, pid_t pid);
void jvm_deinit(struct jvm *jvm);

bool jvm_has_mapped(const struct jvm *jvm, uint64_t address);
// False only where it is known that compiled Java code uses the frame pointer for other things.
bool jvm_may_keep_frame_pointers(const struct jvm *jvm);
// Returns when the map is written. A JVM that exits meanwhile is no error.
MUST_USE struct error *jvm_write_perf_map(const struct jvm *jvm);
