// What Debian's static libraries take from glibc, so that cmake/musl.cmake can link them with musl.
#include <stdarg.h>
#include <stdio.h>

#define FORWARD(last, call)                                                                        \
    va_list arguments;                                                                             \
    va_start(arguments, last);                                                                     \
    int length = call;                                                                             \
    va_end(arguments);                                                                             \
    return length

int __sprintf_chk(char *text, int level, size_t room, const char *format, ...) {
    FORWARD(format, vsprintf(text, format, arguments));
}

int __snprintf_chk(char *text, size_t size, int level, size_t room, const char *format, ...) {
    FORWARD(format, vsnprintf(text, size, format, arguments));
}

int __fprintf_chk(FILE *file, int level, const char *format, ...) {
    FORWARD(format, vfprintf(file, format, arguments));
}
