#include "record/snapshot/bpf_programs.h"

#include <linux/bpf.h>
#include <linux/btf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

static int bpf(enum bpf_cmd command, union bpf_attr *attr) {
    return (int)syscall(SYS_bpf, command, attr, sizeof *attr);
}

static union bpf_attr zeroed_attr(void) {
    union bpf_attr attr;
    memset(&attr, 0, sizeof attr); // the kernel checks the bytes beyond the member in use
    return attr;
}

static int open_by_id(enum bpf_cmd command, uint32_t id) {
    union bpf_attr attr = zeroed_attr();
    attr.prog_id = id; // the place of any id
    return bpf(command, &attr);
}

static bool get_info(int fd, void *info, size_t size) {
    union bpf_attr attr = zeroed_attr();
    attr.info.bpf_fd = (uint32_t)fd;
    attr.info.info_len = (uint32_t)size;
    attr.info.info = (uintptr_t)info;
    return bpf(BPF_OBJ_GET_INFO_BY_FD, &attr) == 0;
}

// A program's type information, which has the full names of its functions.
static void read_btf(uint32_t id, struct output *btf) {
    AUTO_CLOSE int fd = id ? open_by_id(BPF_BTF_GET_FD_BY_ID, id) : -1;
    struct bpf_btf_info info = {0};
    if (fd < 0 || !get_info(fd, &info, sizeof info))
        return;
    info = (struct bpf_btf_info){.btf = (uintptr_t)output_extend(btf, info.btf_size),
                                 .btf_size = info.btf_size};
    if (!get_info(fd, &info, sizeof info))
        btf->size = 0;
}

// The bytes that follow a type's three words. The numbers are BTF_KIND_*, of which older headers
// lack some.
static size_t btf_tail_size(uint32_t info) {
    static const uint8_t fixed[32] = {[1] = 4, [3] = 12, [14] = 4, [17] = 4};
    static const uint8_t each[32] = {[4] = 12, [5] = 12, [6] = 8, [13] = 8, [15] = 12, [19] = 12};
    uint32_t kind = info >> 24 & 31;
    return fixed[kind] + (size_t)each[kind] * (info & 0xffff);
}

// "" if there is no such type.
static const char *btf_type_name(const struct output *btf, uint32_t type) {
    struct btf_header header;
    if (btf->size < sizeof header || !type)
        return "";
    memcpy(&header, btf->data, sizeof header);
    struct cursor cursor = cursor_over(btf->data, btf->size);
    cursor_seek(&cursor, (uint64_t)header.hdr_len + header.type_off);
    for (uint32_t id = 1; id < type && !cursor.failed; id++) {
        cursor_skip(&cursor, sizeof(uint32_t));
        cursor_skip(&cursor, sizeof(uint32_t) + btf_tail_size(cursor_u32(&cursor)));
    }
    cursor_seek(&cursor, (uint64_t)header.hdr_len + header.str_off + cursor_u32(&cursor));
    const char *name = cursor_string(&cursor);
    return cursor.failed ? "" : name;
}

static void add_program(int fd, ksymbol_vec *symbols) {
    struct bpf_prog_info counts = {0};
    if (!get_info(fd, &counts, sizeof counts) || !counts.nr_jited_ksyms)
        return;
    uint32_t count = counts.nr_jited_ksyms;
    AUTO_FREE uint64_t *addresses = NEW_ARRAY(uint64_t, count);
    AUTO_FREE uint32_t *lengths = NEW_ARRAY(uint32_t, count);
    AUTO_FREE uint8_t *tags = NEW_ARRAY(uint8_t, (size_t)count * BPF_TAG_SIZE);
    AUTO_FREE struct bpf_func_info *functions = NEW_ARRAY(struct bpf_func_info, count);
    struct bpf_prog_info info = {.nr_jited_ksyms = count,
                                 .jited_ksyms = (uintptr_t)addresses,
                                 .nr_jited_func_lens = count,
                                 .jited_func_lens = (uintptr_t)lengths,
                                 .nr_prog_tags = count,
                                 .prog_tags = (uintptr_t)tags,
                                 .nr_func_info = count,
                                 .func_info_rec_size = sizeof *functions,
                                 .func_info = (uintptr_t)functions};
    if (!get_info(fd, &info, sizeof info))
        return;
    AUTO_OUTPUT struct output btf = {0};
    read_btf(info.btf_id, &btf);
    // Where kptr_restrict hides the addresses, they stay 0.
    for (uint32_t i = 0; i < count && addresses[i]; i++) {
        const char *function = btf_type_name(&btf, functions[i].type_id);
        if (!*function)
            function = count > 1 ? "F" : info.name;
        struct output name = {0};
        output_str(&name, "bpf_prog_");
        for (size_t at = 0; at < BPF_TAG_SIZE; at++)
            output_printf(&name, "%02x", tags[(size_t)i * BPF_TAG_SIZE + at]);
        output_printf(&name, "%s%s", *function ? "_" : "", function);
        vec_push(symbols, (struct ksymbol_record){.address = addresses[i],
                                                  .length = lengths[i],
                                                  .kind = PERF_RECORD_KSYMBOL_TYPE_BPF,
                                                  .name = output_take(&name)});
    }
}

void bpf_programs_list(ksymbol_vec *symbols) {
    for (uint32_t id = 0;;) {
        union bpf_attr attr = zeroed_attr();
        attr.start_id = id;
        if (bpf(BPF_PROG_GET_NEXT_ID, &attr) < 0)
            return;
        id = attr.next_id;
        AUTO_CLOSE int fd = open_by_id(BPF_PROG_GET_FD_BY_ID, id);
        if (fd >= 0)
            add_program(fd, symbols);
    }
}

void ksymbols_deinit(ksymbol_vec *symbols) {
    VEC_EACH (symbol, symbols)
        free((char *)symbol->name);
    vec_free(symbols);
}
