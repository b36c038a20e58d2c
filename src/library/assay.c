// The public API, as one more reader of the sample stream.
#include "assay/assay.h"

#include "files/input.h"
#include "profile/names.h"
#include "stream/stream.h"

enum {
    KNOWN_FLAGS = ASSAY_INLINE_FRAMES | ASSAY_SOURCE_LINES | ASSAY_NO_DEMANGLE | ASSAY_FORCE
};

struct assay_frame {
    const struct frame *frame;
    uint64_t address;
};

struct assay_sample {
    struct assay_recording *recording;
    const struct stream_item *item;
};

struct assay_recording {
    struct error *error;
    struct notes *notes;
    struct input *input;
    struct workspace *workspace;
    struct stream *stream;
    struct names *names;
    bool has_more;
    struct assay_sample sample;
    VEC(struct assay_frame) frames; // of that sample; empty until they are asked for
};

const char *assay_version(void) {
    return ASSAY_VERSION;
}

static struct error *copy_options(const struct assay_options *given, struct assay_options *copy) {
    if (!given)
        return NULL;
    if (given->size < sizeof given->size)
        return error_new("set the member size of struct assay_options");
    memcpy(copy, given, min_u64(given->size, sizeof *copy));
    bool too_new = copy->flags & ~(uint32_t)KNOWN_FLAGS;
    for (size_t i = sizeof *copy; i < given->size; i++)
        too_new |= ((const char *)given)[i] != 0;
    return too_new ? error_new("the options ask for something that libassay " ASSAY_VERSION
                               " does not have")
                   : NULL;
}

static struct error *start(struct assay_recording *recording, const char *path,
                           const struct assay_options *given) {
    struct assay_options options = {0};
    TRY(copy_options(given, &options));
    if (!path)
        return error_new("the path of the recording is NULL");
    struct module_search search = {.symfs = options.symfs,
                                   .kallsyms = options.kallsyms,
                                   .vmlinux = options.vmlinux,
                                   .no_demangle = options.flags & ASSAY_NO_DEMANGLE,
                                   .force = options.flags & ASSAY_FORCE};
    TRY(input_open(path, search.force, recording->notes, &recording->input));
    struct workspace *workspace = workspace_create(&search, options.jobs, recording->notes);
    recording->workspace = workspace;
    struct stream_options wanted = {.addresses = true, .archive = recording->input->archive};
    recording->stream = stream_create(workspace, recording->input->reader, &wanted);
    unsigned detail = (options.flags & ASSAY_INLINE_FRAMES ? NAME_INLINES : 0U) |
                      (options.flags & ASSAY_SOURCE_LINES ? NAME_LINES : 0U);
    recording->names = names_create(workspace->stacks, detail, workspace->workers);
    return NULL;
}

struct assay_recording *assay_open(const char *path, const struct assay_options *options) {
    struct assay_recording *recording = NEW(struct assay_recording);
    recording->notes = notes_create();
    recording->sample.recording = recording;
    recording->error = start(recording, path, options);
    recording->has_more = !recording->error;
    return recording;
}

void assay_close(struct assay_recording *recording) {
    if (!recording)
        return;
    vec_free(&recording->frames);
    stream_destroy(recording->stream);
    names_destroy(recording->names);
    workspace_destroy(recording->workspace);
    input_destroy(recording->input);
    notes_destroy(recording->notes);
    error_free(recording->error);
    free(recording);
}

const char *assay_error(const struct assay_recording *recording) {
    return recording->error ? recording->error->message : NULL;
}

const char *assay_next_warning(struct assay_recording *recording) {
    return notes_take(recording->notes);
}

const struct assay_sample *assay_next_sample(struct assay_recording *recording) {
    if (!recording->has_more)
        return NULL;
    recording->frames.count = 0;
    recording->sample.item = stream_next(recording->stream);
    if (recording->sample.item)
        return &recording->sample;
    recording->has_more = false;
    recording->error = stream_finish(recording->stream);
    return NULL;
}

const char *assay_sample_event(const struct assay_sample *sample) {
    return stream_totals(sample->recording->stream, sample->item->event)->name;
}

const char *assay_sample_comm(const struct assay_sample *sample) {
    return sample->item->comm;
}

int32_t assay_sample_pid(const struct assay_sample *sample) {
    return sample->item->pid;
}

int32_t assay_sample_tid(const struct assay_sample *sample) {
    return sample->item->tid;
}

int32_t assay_sample_cpu(const struct assay_sample *sample) {
    return sample->item->cpu;
}

uint64_t assay_sample_time(const struct assay_sample *sample) {
    return sample->item->record.time;
}

uint64_t assay_sample_period(const struct assay_sample *sample) {
    return sample->item->weights.period;
}

uint64_t assay_sample_scaled_period(const struct assay_sample *sample) {
    return sample->item->weights.scaled;
}

static void name_frames(struct assay_recording *recording, const struct stream_item *item) {
    for (uint32_t i = 0; i < item->stack->depth; i++) {
        const struct place *place = names_place(recording->names, item->stack->locations[i]);
        for (uint32_t j = 0; j < place->frame_count; j++)
            vec_push(&recording->frames,
                     (struct assay_frame){&place->frames[j], item->addresses[i]});
    }
}

const struct assay_frame *assay_sample_frame(const struct assay_sample *sample, size_t index) {
    struct assay_recording *recording = sample->recording;
    if (!recording->frames.count)
        name_frames(recording, sample->item);
    return index < recording->frames.count ? &recording->frames.items[index] : NULL;
}

enum assay_kind assay_frame_kind(const struct assay_frame *frame) {
    static const enum assay_kind kinds[] = {[FUNCTION_SYMBOL] = ASSAY_FRAME_FUNCTION,
                                            [FUNCTION_INLINED] = ASSAY_FRAME_INLINED,
                                            [FUNCTION_STRIPPED] = ASSAY_FRAME_UNNAMED,
                                            [FUNCTION_UNKNOWN] = ASSAY_FRAME_UNNAMED,
                                            [FUNCTION_MARKER] = ASSAY_FRAME_MARKER};
    return kinds[frame->frame->function->kind];
}

const char *assay_frame_function(const struct assay_frame *frame) {
    return frame->frame->function->name;
}

const char *assay_frame_module(const struct assay_frame *frame) {
    return frame->frame->function->module->identity.path;
}

uint64_t assay_frame_address(const struct assay_frame *frame) {
    return frame->address;
}

int assay_frame_in_kernel(const struct assay_frame *frame) {
    return frame->frame->function->cpumode == PERF_RECORD_MISC_KERNEL;
}

const char *assay_frame_file(const struct assay_frame *frame) {
    return frame->frame->file;
}

uint32_t assay_frame_line(const struct assay_frame *frame) {
    return frame->frame->line;
}
