// Debian and Arch keep libiberty's headers in a folder; Fedora, RHEL and Alpine do not.
#pragma once

#if __has_include(<demangle.h>)
#include <demangle.h>
#else
#include_next <libiberty/demangle.h>
#endif
