#include "record/runtimes/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "record/runtimes/jvm.h"
#include "target/workload.h"

enum {
    FIRST_NODE_WITH_PLUS = 16, // its name for a temporary log file was & before
    LONGEST_FIRST_LINE = 256
};

void runtime_launch_deinit(struct runtime_launch *launch) {
    vec_free(&launch->words);
    string_pool_deinit(&launch->texts);
}

static void add_word(struct runtime_launch *launch, const char *word) {
    vec_push(&launch->words, string_pool_intern(&launch->texts, word));
}

static bool has_option(char *const *command, const char *prefix) {
    for (char *const *word = command + 1; *word; word++)
        if (str_starts(*word, prefix))
            return true;
    return false;
}

static bool is_node(const char *path) {
    return str_equal(path_base(path), "node") || str_equal(path_base(path), "nodejs");
}

// The node of a first line "#!/PATH/node" or "#!/usr/bin/env node", or NULL.
static char *node_of_script(const char *path) {
    char line[LONGEST_FIRST_LINE + 1] = "";
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (read(fd, line, LONGEST_FIRST_LINE) < 0 || !str_starts(line, "#!"))
        return NULL;
    line[strcspn(line, "\n")] = '\0';
    AUTO_VEC string_vec words = str_split(line + strlen("#!"), " \t");
    bool through_env = words.count == 2 && str_equal(path_base(words.items[0]), "env");
    if ((words.count != 1 && !through_env) || !is_node(*vec_last(&words)))
        return NULL;
    return str_copy(*vec_last(&words));
}

// The major version, or 0 if the program does not answer as node does.
static unsigned long node_version(const char *node) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return 0;
    AUTO_CLOSE int answers = ends[0];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    char *const words[] = {(char *)node, "--version", NULL};
    bool started = posix_spawnp(&child, node, &actions, NULL, words, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    char answer[32] = "";
    bool answered = TEMP_FAILURE_RETRY(read(answers, answer, sizeof answer - 1)) > 0;
    if (started)
        (void)TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return answered && *answer == 'v' ? strtoul(answer + 1, NULL, 10) : 0;
}

// With a perf map V8 also writes a log: into the working folder by default, and to standard output
// if it is sent to /dev/null. So it goes to a temporary file, unless the user has a use for it.
static char *node_flags(const char *node, char *const *command) {
    const char *options = getenv("NODE_OPTIONS");
    if (has_option(command, "--perf-prof") || has_option(command, "--perf-basic-prof") ||
        has_option(command, "--jitless") ||
        (options && (strstr(options, "--perf-") || strstr(options, "--jitless"))) ||
        access("/tmp", W_OK) < 0)
        return NULL;
    unsigned long version = node_version(node);
    if (!version)
        return NULL;
    for (char *const *word = command + 1; *word && **word == '-'; word++)
        if (str_starts(*word, "--prof") || str_starts(*word, "--log"))
            return str_copy(NODE_PROFILING_FLAGS);
    return str_format(NODE_PROFILING_FLAGS " --no-logfile-per-isolate --logfile=%s",
                      version >= FIRST_NODE_WITH_PLUS ? "+" : "&");
}

// From the file `release` of the JDK that holds this bin/java; 0 if there is none. Java 8 gives 1.
static unsigned long java_version(const char *java) {
    static const char key[] = "JAVA_VERSION=\"";
    AUTO_FREE char *real = realpath(java, NULL);
    if (!real)
        return 0;
    AUTO_FREE char *path = str_format("%.*s../release", (int)(path_base(real) - real), real);
    AUTO_FREE char *release = file_read_text(path);
    const char *line = release ? strstr(release, key) : NULL;
    return line ? strtoul(line + strlen(key), NULL, 10) : 0;
}

static char *java_flags(const char *java) {
    unsigned long version = java_version(java);
    if (!version)
        return str_copy("-XX:+IgnoreUnrecognizedVMOptions " JAVA_PROFILING_FLAGS);
    return str_copy(version >= FIRST_JAVA_WITH_PERF_MAP ? JAVA_PROFILING_FLAGS : JAVA_FRAME_FLAG);
}

char *const *runtime_launch_command(struct runtime_launch *launch, char *const *command,
                                    struct notes *notes) {
    AUTO_FREE char *program = program_find(command[0]);
    if (!program)
        return command;
    AUTO_FREE char *interpreter = is_node(program) ? NULL : node_of_script(program);
    const char *runtime = interpreter ? interpreter : command[0];
    AUTO_FREE char *flags = NULL;
    if (is_node(runtime))
        flags = node_flags(runtime, command);
    else if (str_equal(path_base(runtime), "java"))
        flags = java_flags(program);
    if (!flags)
        return command;
    notes_add(notes, "running %s with %s, for names and stacks; --no-runtime-flags prevents that",
              path_base(runtime), flags);
    add_word(launch, runtime);
    AUTO_VEC string_vec added = str_split(flags, " ");
    VEC_EACH (flag, &added)
        add_word(launch, *flag);
    if (interpreter)
        add_word(launch, program);
    for (char *const *word = command + 1; *word; word++)
        add_word(launch, *word);
    vec_push(&launch->words, NULL);
    return (char *const *)launch->words.items;
}
