// What a recording says about the machine that it was made on.
#pragma once

#include "perfdata/header.h"
#include "target/kernel.h"

void host_describe(const struct kernel *kernel, struct header *header);
