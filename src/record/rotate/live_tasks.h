// The threads and mappings that are alive at the point that a recording has reached, and the waits
// that are under way, so that a rotated file can begin by restating them and open alone.
//
// /proc could not tell: it is ahead of the records. So the records are played on a machine, as a
// reader would play them, and a mapping's record is kept for as long as any part of it is in
// effect.
#pragma once

#include "base/output.h"
#include "perfdata/record.h"

struct live_tasks;

// The header is that of the files, and must outlive it.
struct live_tasks *live_tasks_create(const struct header *header);
void live_tasks_destroy(struct live_tasks *tasks);

// Takes every record, in time order.
void live_tasks_add(struct live_tasks *tasks, const struct record *record);
// Appends the records that bring a new reader up to date. They have no time.
void live_tasks_restate(struct live_tasks *tasks, struct output *out);
// A wait is cut in two, so that each file has its own share of it, with its stack.
void live_tasks_end_waits(struct live_tasks *tasks, uint64_t time, struct output *out);
void live_tasks_resume_waits(struct live_tasks *tasks, uint64_t time, struct output *out);
