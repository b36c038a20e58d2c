// Unwinds the stack copy of one sample, with the rules of the modules that its process has mapped.
#pragma once

#include "perfdata/sample.h"
#include "stream/address_cache.h"

// Without the kernel's chain.
struct stack_copy stack_copy_of(const struct sample *sample, uint16_t machine);

// Appends the user frames, innermost first. `machine` is the recording's; a 32-bit process is told
// by its registers.
enum stack_end unwind_sample(struct address_cache *cache, const struct space *space,
                             uint16_t machine, const struct sample *sample,
                             unwound_frame_vec *frames);
