#include "cli/page.h"

#include "base/file.h"
#include "view/page/page.h"

struct error *page_save_diff(const struct diff *diff, const char *path) {
    const struct diff_side *old = &diff->options.sides[SIDE_OLD],
                           *new = &diff->options.sides[SIDE_NEW];
    AUTO_STAGED_FILE struct staged_file file = {0};
    TRY(staged_file_open(&file, path, 0666));
    page_write_diff((struct page_side){old->profile, old->event},
                    (struct page_side){new->profile, new->event},
                    diff->options.measure == MEASURE_TIME, &file.out);
    return staged_file_commit(&file);
}
