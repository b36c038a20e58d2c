// The kernel's own code, its modules and its BPF programs.
#include <elf.h>
#include <stdio.h>

#include "base/text.h"
#include "binary/identify.h"
#include "events/open/refusal.h"
#include "record/proc_snapshot.h"
#include "record/snapshot/bpf_programs.h"

// More than any kernel's code. Its real end is far into /proc/kallsyms, which is slow to read.
#define KERNEL_SPAN (UINT64_C(256) << 20)
// Where code that is loaded later goes, if the kernel's place is randomized.
#define X86_64_MODULE_AREA UINT64_C(0xffffffffc0000000)

static void add_kernel_mapping(const struct proc_snapshot *snapshot, struct mmap_record mapping) {
    struct stamp stamp = {.attr = snapshot->attr, .cpumode = PERF_RECORD_MISC_KERNEL};
    mapping.pid = -1;
    mapping.executable = true;
    mapping.prot = 0; // as perf has it; with PROT_EXEC, samply takes pid -1 for a process
    if (snapshot->build_ids && mapping.build_id.size)
        encode_mmap2(snapshot->out, &stamp, &mapping);
    else
        encode_mmap(snapshot->out, &stamp, &mapping);
}

// The first of _text and _stext, which come early in the list. Its address is 0 if hidden.
static const char *find_kernel_start(uint64_t *address) {
    FILE *symbols = fopen("/proc/kallsyms", "re");
    const char *found = NULL;
    char line[1024];
    while (symbols && !found && fgets(line, sizeof line, symbols))
        found = str_ends(line, " _text\n")    ? "_text"
                : str_ends(line, " _stext\n") ? "_stext"
                                              : NULL;
    *address = found ? strtoull(line, NULL, 16) : 0;
    if (symbols)
        fclose(symbols);
    return found ? found : "_text";
}

static uint64_t length_until_next(const u64_vec *starts, uint64_t start, uint64_t length) {
    VEC_EACH (other, starts)
        if (*other > start)
            length = min_u64(length, *other - start);
    return length;
}

// From Linux 6.4 a module's text and data lie apart, and /proc/modules gives the start of its text
// but the size of all. So each piece of code ends, at the latest, where the next begins.
void proc_snapshot_kernel_at(const struct proc_snapshot *snapshot, const char *symbol,
                             uint64_t start) {
    AUTO_FREE char *list = start ? kernel_text(snapshot->kernel, "/proc/modules") : NULL;
    AUTO_VEC string_vec lines = list ? str_split(list, "\n") : (string_vec){0};
    AUTO_VEC VEC(struct mmap_record) modules = {0};
    AUTO_VEC u64_vec starts = {0};
    VEC_EACH (line, &lines) {
        // NAME SIZE USES USERS STATE ADDRESS
        AUTO_VEC string_vec words = str_split((char *)*line, " ");
        struct mmap_record module = {0};
        if (words.count < 6 || !parse_u64(words.items[1], &module.length) ||
            !parse_u64(words.items[5], &module.start) || !module.start)
            continue;
        module.path = words.items[0];
        vec_push(&modules, module);
        vec_push(&starts, module.start);
    }
    CLEANUP(ksymbols_deinit) ksymbol_vec programs = {0};
    if (start && snapshot->attr->ksymbol)
        bpf_programs_list(&programs);
    VEC_EACH (program, &programs)
        vec_push(&starts, program->address);
    if (header_machine(&(struct header){0}) == EM_X86_64)
        vec_push(&starts, X86_64_MODULE_AREA);

    AUTO_FREE char *name = str_format("[kernel.kallsyms]%s", symbol);
    uint64_t span = start ? min_u64(KERNEL_SPAN, -start - 1) : 0;
    add_kernel_mapping(snapshot,
                       (struct mmap_record){.start = start,
                                            .length = length_until_next(&starts, start, span),
                                            .offset = start,
                                            .build_id = build_id_of_running_kernel(),
                                            .path = name});
    VEC_EACH (module, &modules) {
        AUTO_FREE char *bracketed = str_format("[%s]", module->path);
        module->build_id = build_id_of_kernel_module(module->path);
        module->length = length_until_next(&starts, module->start, module->length);
        module->path = bracketed;
        add_kernel_mapping(snapshot, *module);
    }
    VEC_EACH (program, &programs)
        encode_ksymbol(snapshot->out,
                       &(struct stamp){.attr = snapshot->attr, .cpumode = PERF_RECORD_MISC_KERNEL},
                       program);
}

void proc_snapshot_kernel(const struct proc_snapshot *snapshot) {
    uint64_t start;
    const char *symbol = find_kernel_start(&start);
    struct error *hidden = start ? NULL : refusal_of_kernel_symbols(snapshot->kernel);
    if (hidden)
        notes_add(snapshot->notes, "%s", hidden->message);
    error_free(hidden);
    proc_snapshot_kernel_at(snapshot, symbol, start);
}
