// musl's allocator cannot be tuned.
#pragma once

#include_next <malloc.h>

#define mallopt(parameter, value) ((void)(value))
