#include "analysis/annotation/lines.h"

#include <sys/stat.h>

#include "base/text.h"

// Paths are interned, so they compare as pointers.
static uint32_t file_index(struct annotation *annotation, const char *path) {
    for (uint32_t i = 0; i < annotation->files.count; i++)
        if (annotation->files.items[i].path == path)
            return i;
    vec_push(&annotation->files, (struct annotated_file){.path = path});
    return (uint32_t)annotation->files.count - 1;
}

static bool line_of(struct annotation *annotation, const struct instruction *instruction,
                    struct annotated_line *line) {
    const struct source_frame *inner = instruction->frames;
    if (!inner->file || !inner->line)
        return false;
    *line =
        (struct annotated_line){.file = file_index(annotation, inner->file),
                                .number = inner->line,
                                .inlined = instruction->frame_count > 1 ? inner->function : NULL};
    return true;
}

static int by_position(const void *a, const void *b) {
    const struct annotated_line *left = a, *right = b;
    int order = compare_u64(left->file, right->file);
    return order ? order : compare_u64(left->number, right->number);
}

static int by_position_and_owner(const void *a, const void *b) {
    const char *left = ((const struct annotated_line *)a)->inlined;
    const char *right = ((const struct annotated_line *)b)->inlined;
    int order = by_position(a, b);
    return order ? order : strcmp(left ? left : "", right ? right : "");
}

static void gather_lines(struct annotation *annotation) {
    struct annotated_line line;
    VEC_EACH (instruction, &annotation->instructions) {
        const char *own_file = instruction->frames[instruction->frame_count - 1].file;
        if (own_file && !annotation->files.count)
            file_index(annotation, own_file);
        if (line_of(annotation, instruction, &line))
            vec_push(&annotation->lines, line);
    }
    vec_sort(&annotation->lines, by_position_and_owner);
    struct annotated_line *lines = annotation->lines.items;
    size_t count = 0;
    VEC_EACH (next, &annotation->lines)
        if (!count || by_position(next, &lines[count - 1]))
            lines[count++] = *next;
    annotation->lines.count = count;

    VEC_EACH (instruction, &annotation->instructions) {
        struct annotated_line *found = count && line_of(annotation, instruction, &line)
                                           ? bsearch(&line, lines, count, sizeof line, by_position)
                                           : NULL;
        instruction->line = found ? (uint32_t)(found - lines) : NO_INDEX;
        if (found)
            code_cost_add(&found->cost, &instruction->cost);
    }
}

static void read_sources(struct annotation *annotation, const struct module *module,
                         const struct source_search *search) {
    struct stat binary;
    bool dated = module->identity.kind == MODULE_FILE && stat(module->identity.path, &binary) == 0;
    bool missed_one = false;
    VEC_EACH (file, &annotation->files) {
        file->source = source_file_read(file->path, search);
        if (!file->source.contents && !missed_one) {
            missed_one = true;
            annotation_remark(annotation,
                              "cannot read %s; if the sources have moved, pass --prefix and "
                              "--prefix-strip to assay annotate",
                              file->path);
        }
        if (dated && file->source.modified > binary.st_mtime)
            annotation_remark(annotation, "%s is newer than %s, so its lines may have moved",
                              path_base(file->path), annotation->module);
    }
}

void annotation_add_lines(struct annotation *annotation, const struct module *module,
                          const struct source_search *search) {
    gather_lines(annotation);
    read_sources(annotation, module, search);
    if (!annotation->lines.count && module->identity.kind == MODULE_FILE)
        annotation_remark(annotation,
                          "no source lines for %s: build it with -g, or install its debug info",
                          annotation->module);
}
