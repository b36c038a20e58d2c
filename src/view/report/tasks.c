#include "view/report/tasks.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/text.h"

enum {
    DEEPEST_INDENT = 100,
    MAPPING_INDENT = 32,
    COUNT_WIDTH = 15
};

static void print_mapping(const struct mmap_record *mmap, struct output *out) {
    output_repeat(out, ' ', MAPPING_INDENT);
    output_printf(out, "%" PRIx64 "-%" PRIx64 " %c%c%c%c %08" PRIx64 " %s ", mmap->start,
                  mmap->start + mmap->length, mmap->prot & PROT_READ ? 'r' : '-',
                  mmap->prot & PROT_WRITE ? 'w' : '-', mmap->executable ? 'x' : '-',
                  mmap->flags & MAP_SHARED ? 's' : 'p', mmap->offset,
                  build_id_text(&mmap->build_id).hex);
    output_text(out, mmap->path);
    output_char(out, '\n');
}

static void print_task(const struct task_facts *task, size_t depth, struct output *out) {
    output_printf(out, "  %8d %8d %8d |", task->pid, task->tid, task->ppid);
    output_repeat(out, ' ', min_u64(depth, DEEPEST_INDENT));
    output_text(out, task->comm ? task->comm : task->tid ? "[unknown]" : "swapper");
    output_char(out, '\n');
    VEC_EACH (mmap, &task->mappings)
        print_mapping(mmap, out);
}

void tasks_print_tree(const struct tasks *tasks, struct output *out) {
    // Parents come before their children, so two passes give each task its line.
    struct placing {
        size_t descendants, depth, next_line;
    };
    size_t count = tasks->all.count;
    AUTO_FREE struct placing *places = NEW_ARRAY(struct placing, count);
    for (size_t i = count; i--;)
        if (tasks->all.items[i].parent != NO_TASK)
            places[tasks->all.items[i].parent].descendants += places[i].descendants + 1;
    AUTO_FREE size_t *by_line = NEW_ARRAY(size_t, count);
    struct placing top = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t parent = tasks->all.items[i].parent;
        struct placing *above = parent == NO_TASK ? &top : &places[parent];
        by_line[above->next_line] = i;
        places[i].depth = above->depth + (parent != NO_TASK);
        places[i].next_line = above->next_line + 1;
        above->next_line += places[i].descendants + 1;
    }
    output_printf(out, "# %8s %8s %8s  comm\n", "pid", "tid", "ppid");
    for (size_t line = 0; line < count; line++)
        print_task(&tasks->all.items[by_line[line]], places[by_line[line]].depth, out);
}

static uint64_t count_of(const struct task_facts *task, const struct event *event) {
    VEC_EACH (count, &task->counts)
        if (count->event == event)
            return count->value;
    return 0;
}

static int width_of(const struct event *event) {
    return (int)max_u64(text_width(event->name), COUNT_WIDTH) + 2;
}

static void print_raw_counts(const struct tasks *tasks, struct output *out) {
    output_printf(out, "# %7s %8s  %24s %4s %*s\n", "PID", "TID", "Name", "Raw", COUNT_WIDTH,
                  "Count");
    VEC_EACH (task, &tasks->all) {
        VEC_EACH (count, &task->counts) {
            output_printf(out, "  %7d %8d  ", task->pid, task->tid);
            output_text_padded(out, count->event->name, 24);
            output_printf(out, " %4" PRIu32 " %*" PRIu64 "\n", count->event->index, COUNT_WIDTH,
                          count->value);
        }
    }
}

static void print_count_columns(const struct tasks *tasks, const struct map *events,
                                struct output *out) {
    output_printf(out, "# %7s %8s", "PID", "TID");
    MAP_EACH (const struct event *, event, events)
        output_text_padded(out, (*event)->name, width_of(*event));
    output_char(out, '\n');
    VEC_EACH (task, &tasks->all) {
        if (!task->counts.count)
            continue;
        output_printf(out, "  %7d %8d", task->pid, task->tid);
        MAP_EACH (const struct event *, event, events)
            output_decimal(out, count_of(task, *event), (size_t)width_of(*event));
        output_char(out, '\n');
    }
}

bool tasks_print_counts(const struct tasks *tasks, bool raw, struct output *out) {
    CLEANUP(map_deinit)
    struct map events = {.item_size = sizeof(void *), .key_size = sizeof(void *)};
    VEC_EACH (task, &tasks->all)
        VEC_EACH (count, &task->counts)
            if (!event_is_dummy(count->event))
                map_upsert(&events, &count->event, NULL);
    if (events.count && raw)
        print_raw_counts(tasks, out);
    else if (events.count)
        print_count_columns(tasks, &events, out);
    return events.count;
}
