// Starts Node and Java with the flags that profiling needs: a perf map, which names the code that
// they compile, and for Java frame pointers. The flags go on the command line, because through the
// environment Java would announce them, and Node would leave a log in the working folder.
#pragma once

#include "base/containers/string_pool.h"
#include "base/notes.h"

#define NODE_PROFILING_FLAGS "--perf-basic-prof --interpreted-frames-native-stack"
#define JAVA_FRAME_FLAG "-XX:+PreserveFramePointer"
#define JAVA_PROFILING_FLAGS                                                                       \
    JAVA_FRAME_FLAG " -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"

// All zeroes is unused.
struct runtime_launch {
    string_vec words;
    struct string_pool texts;
};

void runtime_launch_deinit(struct runtime_launch *launch);

// The command to run: `command` itself, unless that is node, java, or a script whose first line
// names node. Then it lives as long as `launch`, and a note names the flags.
char *const *runtime_launch_command(struct runtime_launch *launch, char *const *command,
                                    struct notes *notes);
