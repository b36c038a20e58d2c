#include "target/descendants.h"

#include <unistd.h>

#include "base/text.h"

struct kinship {
    uint32_t parent, child;
};

typedef VEC(struct kinship) kinship_vec;

static bool contains(const u32_vec *pids, uint64_t pid) {
    VEC_EACH (each, pids)
        if (*each == pid)
            return true;
    return false;
}

// Only some kernels have /proc/PID/task/TID/children, so every process is asked for its parent.
static void list_kinships(const struct kernel *kernel, const u32_vec *roots,
                          kinship_vec *kinships) {
    AUTO_NAMES struct string_pool names = {0};
    kernel->list_folder(kernel->context, "/proc", &names);
    VEC_EACH (name, &names.strings) {
        uint64_t pid;
        if (!parse_u64(*name, &pid) || pid == (uint64_t)getpid() || contains(roots, pid))
            continue;
        AUTO_FREE char *status = kernel_text(kernel, "/proc/%s/status", *name);
        if (!status_has_ended(status))
            vec_push(kinships, (struct kinship){(uint32_t)status_field(status, "PPid", 10, 0),
                                                (uint32_t)pid});
    }
}

static void add_children(const kinship_vec *kinships, uint32_t parent, u32_vec *children) {
    VEC_EACH (kinship, kinships)
        if (kinship->parent == parent)
            vec_push(children, kinship->child);
}

// Each process has one parent and no root is a child, so the walk ends even if pids were reused.
void descendants_find(const struct kernel *kernel, const u32_vec *roots, u32_vec *descendants) {
    AUTO_VEC kinship_vec kinships = {0};
    list_kinships(kernel, roots, &kinships);
    size_t next = descendants->count;
    VEC_EACH (root, roots)
        add_children(&kinships, *root, descendants);
    while (next < descendants->count)
        add_children(&kinships, descendants->items[next++], descendants);
}
