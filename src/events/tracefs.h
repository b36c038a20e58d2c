// Finds tracefs. Where it is not mounted, root gets a mount that no other process can see.
#pragma once

#include "target/kernel.h"

// All zeroes is not open.
struct tracefs {
    char *root;
    bool is_private;
    int mount; // if it is private
};

#define AUTO_TRACEFS CLEANUP(tracefs_close)

MUST_USE struct error *tracefs_open(struct tracefs *tracefs, const struct kernel *kernel);
void tracefs_close(struct tracefs *tracefs);
