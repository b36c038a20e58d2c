// The children of running processes, their children and so on, from /proc.
#pragma once

#include "target/kernel.h"

// Appends the pids of the living descendants of `roots`, parents first. A root is never among them,
// nor is assay itself or what it started.
void descendants_find(const struct kernel *kernel, const u32_vec *roots, u32_vec *descendants);
