// The mappings of a traced process, from /proc/PID/maps.
//
// ptrace does not report mmap, and stopping at every system call would cost too much. So the list
// is read again when a thread is found outside of it, when the amount of executable memory has
// changed, and now and then for a library that was replaced by one of the same size.
#pragma once

#include "binary/find/held.h"
#include "record/source/ptrace/journal.h"

// All zeroes is one that was never read.
struct memory_map {
    char *text;
    VEC(struct mmap_record) mappings; // by address; their paths point into the text
    uint64_t code_size;               // when it was read
    uint64_t read_at, read_took;
    bool is_growing;     // the last reading found new mappings
    uint64_t changed_at; // the time of the process's last MMAP2, on the events' clock
};

void memory_map_deinit(struct memory_map *map);

const struct mmap_record *memory_map_find(const struct memory_map *map, uint64_t address);
// A program that is starting maps libraries so fast that only a stopped thread's map is exact.
bool memory_map_is_starting(const struct memory_map *map);
bool memory_map_is_stale(const struct memory_map *map, uint64_t code_size, uint64_t now);
// Adds an MMAP2 to the journal for each new mapping, and its file to `held` unless that is NULL.
// Returns 0 or an errno.
int memory_map_read(struct memory_map *map, pid_t pid, pid_t tid, uint64_t code_size,
                    struct journal *journal, struct held_files *held);

// Where the stack of a thread ends that the kernel or the C library made; 0 for any other memory.
uint64_t memory_map_stack_end(const struct memory_map *map, uint64_t sp);
bool memory_map_is_32_bit(const struct memory_map *map);
