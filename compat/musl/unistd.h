#pragma once

#include <errno.h>
#include_next <unistd.h>

#define TEMP_FAILURE_RETRY(call)                                                                   \
    ({                                                                                             \
        long result_;                                                                              \
        do                                                                                         \
            result_ = (call);                                                                      \
        while (result_ == -1 && errno == EINTR);                                                   \
        result_;                                                                                   \
    })
