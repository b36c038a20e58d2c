// Survives a mapped file that shrinks.
//
// Touching a page beyond a file's new end raises SIGBUS. For a guarded mapping, the program's
// handler puts zeroes in its place and carries on. To the parsers that is only a damaged file, and
// the most that is lost is this one binary's names.
#pragma once

#include "base/memory.h"

struct shrink_guard;

struct shrink_guard *shrink_guard_add(const void *start, size_t size);
// Before unmapping. Like the next, it accepts NULL.
void shrink_guard_remove(struct shrink_guard *guard);
// Part of the mapping has been replaced by zeroes.
bool shrink_guard_tripped(const struct shrink_guard *guard);

// For a handler of SIGBUS, with si_addr. If true, return from the handler to go on.
bool shrink_guard_repair(void *address);
// Whether any guard of this process has ever tripped.
bool shrink_guards_have_tripped(void);
