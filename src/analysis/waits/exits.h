// A thread's events are gone by the time that its exit wakes its parent, so that wakeup is often
// not recorded even where others are. It is inferred: a wait with no known waker was ended by the
// last child or sibling thread that exited during it, if it is a wait that an exit can end.
#pragma once

#include "analysis/waits/history.h"

// Adds a wakeup for each such wait of the threads from `first_thread` on.
void infer_wakeups_from_exits(struct history *history, size_t first_thread);
