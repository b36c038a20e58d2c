// Warnings for the user. The library collects them here, from any thread, and the program prints.
#pragma once

#include "base/memory.h"

struct notes;

struct notes *notes_create(void);
void notes_destroy(struct notes *notes);
DEFINE_AUTO(notes);

// A text that was added before is dropped, so each thing is said once. `notes` may be NULL.
PRINTF_LIKE(2, 3) void notes_add(struct notes *notes, const char *format, ...);
// For notes that workers race to add. They are taken with the others: first, and sorted, so that
// their order is the same in every run. The result lives as long as `notes`, which may be NULL.
struct notes *notes_of_workers(struct notes *notes);
// The oldest note not yet taken, or NULL. It lives as long as `notes`.
const char *notes_take(struct notes *notes);
