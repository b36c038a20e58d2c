#include "files/input.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

static struct error *check_owner(const char *path) {
    struct stat status;
    // A file that is not there is the reader's to report.
    if (stat(path, &status) < 0 || status.st_uid == 0 || status.st_uid == geteuid())
        return NULL;
    return error_new("%s belongs to user %u, not to you or root; pass -f to read it anyway", path,
                     status.st_uid);
}

// `refusal` is why the file could not be read as a recording.
static struct error *open_archived(struct input *input, struct error *refusal,
                                   struct notes *notes) {
    struct error *error = unpack_archive(input->name, &input->unpacked);
    if (!error && !input->unpacked.folder)
        return refusal;
    if (!input->unpacked.folder)
        error = error_wrap(error, "%s; as an archive", refusal->message);
    error_free(refusal);
    TRY(error);
    input->archive = input->unpacked.folder;
    free(input->path);
    input->path = str_format("%s/" ARCHIVED_RECORDING, input->archive);
    if (access(input->path, F_OK) < 0)
        return error_new("%s holds no recording; 'assay archive --all' makes an archive that does",
                         input->name);
    return error_wrap(reader_open(input->path, notes, &input->reader), "in %s", input->name);
}

struct error *input_open(const char *path, bool force, struct notes *notes, struct input **opened) {
    if (!force && !str_equal(path, "-"))
        TRY(check_owner(path));
    AUTO(input) *input = NEW(struct input);
    input->name = str_copy(path);
    input->path = str_copy(path);
    struct error *refusal = reader_open(path, notes, &input->reader);
    if (refusal)
        TRY(str_equal(path, "-") ? refusal : open_archived(input, refusal, notes));
    *opened = TAKE(input);
    return NULL;
}

void input_destroy(struct input *input) {
    if (!input)
        return;
    reader_destroy(input->reader);
    unpacked_deinit(&input->unpacked);
    free(input->path);
    free(input->name);
    free(input);
}
