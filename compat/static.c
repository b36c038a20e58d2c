// glibc looks users up through modules that it loads, which a static program cannot rely on. The
// linker sends getpwnam here, and so only /etc/passwd is read.
#include <pwd.h>
#include <stdio.h>
#include <string.h>

struct passwd *__wrap_getpwnam(const char *name) {
    FILE *file = fopen("/etc/passwd", "re");
    if (!file)
        return NULL;
    struct passwd *user = fgetpwent(file);
    while (user && strcmp(user->pw_name, name) != 0)
        user = fgetpwent(file);
    fclose(file);
    return user;
}
