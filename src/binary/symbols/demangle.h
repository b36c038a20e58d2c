// From names as compilers store them to names as programmers write them: C++, Rust, D, OCaml, and
// the descriptors of JVM methods. The caller frees each result.
#pragma once

#include <stdbool.h>

// A quick test: false if `demangle` would certainly return NULL.
bool may_be_mangled(const char *stored);
// As perf shows it: C++ without parameters, Rust without its hash. NULL if it is not mangled.
char *demangle(const char *stored);
// With all that tells it from functions of the same name: parameters, clone suffix, Rust's hash.
char *demangle_signature(const char *stored);
// Rust's older mangling, in which only a hash tells the instances of a generic function apart.
bool has_rust_hash(const char *stored);
