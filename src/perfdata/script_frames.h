// How a recording holds the frames of an interpreted language, such as Python.
//
// They are ordinary entries of a callchain, at addresses where no code can be. Each function gets
// a span of such addresses, and an MMAP2 record that maps the span from the path
// "[script]FILE:FUNCTION". The place in the span gives the line. So the names are inherited,
// rotated and recovered like any other mapping, and perf shows "svc.py:find_user" as the frame's
// dso.
//
// Two rules hold. A process's first function is at SCRIPT_FIRST_ADDRESS. And in a chain, each run
// of script frames directly follows the native frame of the interpreter that is executing it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SCRIPT_PATH_PREFIX "[script]"
#define SCRIPT_FIRST_ADDRESS UINT64_C(0x7079000000000000)

enum {
    SCRIPT_FUNCTION_SPAN = 1 << 24,
    SCRIPT_MOST_FUNCTIONS = 1 << 24 // of one process
};

static inline bool is_script_address(uint64_t address) {
    return address - SCRIPT_FIRST_ADDRESS < (uint64_t)SCRIPT_FUNCTION_SPAN * SCRIPT_MOST_FUNCTIONS;
}

static inline uint64_t script_function_start(uint32_t number) {
    return SCRIPT_FIRST_ADDRESS + (uint64_t)number * SCRIPT_FUNCTION_SPAN;
}

// A line has two bytes, because readers take 1 off a return address. Line 0 is unknown.
static inline uint64_t script_line_offset(uint32_t line) {
    return line < SCRIPT_FUNCTION_SPAN / 2 ? 2 * (uint64_t)line + 1 : 1;
}

static inline uint32_t script_line_at(uint64_t offset) {
    return (uint32_t)(offset % SCRIPT_FUNCTION_SPAN / 2);
}
