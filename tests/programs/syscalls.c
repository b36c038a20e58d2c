// Makes the same system calls on every run. usage: syscalls [WRITES]
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void ignore(int signal_number) {
    (void)signal_number;
}

int main(int argc, char **argv) {
    int null = open("/dev/null", O_WRONLY);
    for (long i = argc > 1 ? atol(argv[1]) : 25; i > 0; i--)
        if (write(null, "abc", 3) != 3)
            return 1;
    for (int i = 0; i < 3; i++)
        open("/no/such/file", O_RDONLY);
    signal(SIGUSR1, ignore);
    raise(SIGUSR1);
    if (!fork())
        _exit(usleep(50000));
    wait(NULL);
    return 7;
}
