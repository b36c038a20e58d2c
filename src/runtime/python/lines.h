// Decodes co_linetable, which maps the bytecode of a code object to source lines.
#pragma once

#include "base/containers/vec.h"
#include "base/cursor.h"

struct python_line {
    uint64_t end; // the offset in bytes at which its bytecode ends, and the next one's starts
    uint32_t line;
};

typedef VEC(struct python_line) python_line_vec;

// Both append. Bytecode that the compiler made up, and gave no line, counts for the line before.
void python_lines_decode_3_10(struct cursor table, uint32_t first_line, python_line_vec *lines);
void python_lines_decode(struct cursor table, uint32_t first_line, python_line_vec *lines);

// 0 if the offset is past the end.
uint32_t python_line_at(const python_line_vec *lines, uint64_t offset);
