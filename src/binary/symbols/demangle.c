#include "binary/symbols/demangle.h"

#include <libiberty/demangle.h>

#include "base/text.h"

#define HEX_DIGITS "0123456789abcdef"

enum {
    LONGEST_MANGLED_NAME = 8192,
    RUST_HASH_DIGITS = 16
};

static bool is_for_libiberty(const char *stored) {
    return stored[0] == '_' && (stored[1] == 'Z' || stored[1] == 'R' || stored[1] == 'D' ||
                                str_starts(stored, "_GLOBAL_"));
}

static bool is_ocaml(const char *stored) {
    return str_starts(stored, "caml") && stored[4] >= 'A' && stored[4] <= 'Z';
}

static bool is_jvm(const char *stored) {
    return stored[0] == 'L' && strchr(stored, ';');
}

bool may_be_mangled(const char *stored) {
    return is_for_libiberty(stored) || is_ocaml(stored) || is_jvm(stored);
}

// By itself, libiberty refuses C++ names of over 1,024 bytes, which templates often reach.
static char *by_libiberty(const char *stored, int options) {
    bool fits_on_stack = strlen(stored) <= LONGEST_MANGLED_NAME;
    if (stored[1] == 'D')
        return fits_on_stack ? cplus_demangle(stored, DMGL_DLANG) : NULL;
    if (stored[1] == 'Z' && fits_on_stack)
        options |= DMGL_NO_RECURSE_LIMIT;
    return cplus_demangle(stored, DMGL_AUTO | options);
}

// camlStdlib__List__$2b_12 is Stdlib.List.+_12.
static char *from_ocaml(const char *stored) {
    struct output out = {0};
    for (const char *at = stored + strlen("caml"); *at;) {
        if (str_starts(at, "__")) {
            output_char(&out, '.');
            at += 2;
        } else if (*at == '$' && strspn(at + 1, HEX_DIGITS) >= 2) {
            output_char(&out, (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16));
            at += 3;
        } else {
            output_char(&out, *at++);
        }
    }
    return output_take(&out);
}

// These two write the type at `at` in Java's syntax, and return what follows it, or NULL.
static const char *write_jvm_class(struct output *out, const char *at) {
    size_t length = strcspn(++at, "; (");
    for (size_t i = 0; i < length; i++)
        output_char(out, (char)(at[i] == '/' ? '.' : at[i]));
    return length && at[length] == ';' ? at + length + 1 : NULL;
}

static const char *write_jvm_type(struct output *out, const char *at) {
    static const char letters[] = "BCDFIJSZ";
    static const char *const primitives[] = {"byte", "char", "double", "float",
                                             "int",  "long", "short",  "boolean"};
    size_t dimensions = strspn(at, "[");
    at += dimensions;
    const char *letter = *at ? strchr(letters, *at) : NULL;
    if (!letter && *at != 'L')
        return NULL;
    if (letter)
        output_str(out, primitives[letter - letters]);
    at = letter ? at + 1 : write_jvm_class(out, at);
    while (dimensions--)
        output_str(out, "[]");
    return at;
}

// Ljava/lang/String;indexOf([BI)I is java.lang.String.indexOf(byte[], int). Some agents write
// Ljava/lang/String;::indexOf instead.
static char *from_jvm(const char *stored) {
    AUTO_OUTPUT struct output out = {0};
    const char *at = write_jvm_class(&out, stored);
    if (!at || !*at)
        return NULL;
    size_t length = strcspn(at, "(");
    output_printf(&out, "%s%.*s", *at == ':' || *at == '.' ? "" : ".", (int)length, at);
    at += length;
    if (!*at++)
        return output_take(&out);
    output_char(&out, '(');
    for (const char *first = at; at && *at != ')';) {
        output_str(&out, at == first ? "" : ", ");
        at = write_jvm_type(&out, at);
    }
    output_char(&out, ')');
    return at ? output_take(&out) : NULL;
}

char *demangle(const char *stored) {
    // Older libiberty takes a Rust name with a suffix for C++, and leaves its hash in.
    const char *suffix = has_rust_hash(stored) ? strstr(stored, ".llvm.") : NULL;
    AUTO_FREE char *bare = suffix ? str_copy_n(stored, (size_t)(suffix - stored)) : NULL;
    return is_for_libiberty(stored) ? by_libiberty(bare ?: stored, 0)
           : is_ocaml(stored)       ? from_ocaml(stored)
           : is_jvm(stored)         ? from_jvm(stored)
                                    : NULL;
}

bool has_rust_hash(const char *stored) {
    for (const char *at = stored; (at = strstr(at, "17h"));) {
        at += strlen("17h");
        if (strspn(at, HEX_DIGITS) == RUST_HASH_DIGITS && at[RUST_HASH_DIGITS] == 'E')
            return true;
    }
    return false;
}

char *demangle_signature(const char *stored) {
    if (!is_for_libiberty(stored))
        return demangle(stored);
    AUTO_FREE char *unversioned = str_copy_n(stored, strcspn(stored, "@"));
    return by_libiberty(unversioned,
                        has_rust_hash(stored) ? DMGL_VERBOSE : DMGL_PARAMS | DMGL_RET_DROP);
}
