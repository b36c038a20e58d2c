// Sets of CPUs, as sorted lists of their numbers.
#pragma once

#include "target/kernel.h"

enum {
    CPU_LIMIT = 65536
};

// Adds "0-3,8" to the set.
MUST_USE struct error *cpus_parse(const char *text, u32_vec *cpus);
MUST_USE struct error *cpus_online(const struct kernel *kernel, u32_vec *cpus);
bool cpus_contain(const u32_vec *cpus, uint32_t cpu);
