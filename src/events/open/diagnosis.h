// What this user can and cannot do on this machine, found by trying. No setting is changed.
#pragma once

#include "target/kernel.h"

struct finding {
    const char *key; // for scripts
    const char *title;
    struct error *obstacle; // NULL if it is possible
};

struct setting {
    const char *name;
    int64_t value; // of a limit, INT64_MAX is none
};

struct diagnosis {
    VEC(struct finding) findings; // the first is whether anything can be profiled
    VEC(struct setting) settings; // those that this kernel has
};

#define AUTO_DIAGNOSIS CLEANUP(diagnosis_deinit)

void diagnosis_init(struct diagnosis *diagnosis, const struct kernel *kernel);
void diagnosis_deinit(struct diagnosis *diagnosis);
