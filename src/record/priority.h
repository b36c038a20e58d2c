// Keeps the recorder's threads running on a machine that the profiled program saturates.
#pragma once

#include "base/memory.h"

// For the calling thread and those that it starts afterwards: goes as far towards this nice value
// as the user may. A recorder that was started with nice or chrt is left as it is.
void priority_raise(int nice);
// For how long the calling thread has been runnable without a CPU; 0 if the kernel does not say.
uint64_t priority_time_starved(void);
