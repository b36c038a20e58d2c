// glibc's strerror_r returns the text. musl has only POSIX's, which returns a status.
#pragma once

#include_next <string.h>

#define strerror_r(errnum, buffer, size) (strerror_r(errnum, buffer, size), (buffer))
