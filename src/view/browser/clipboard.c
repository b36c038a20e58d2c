#include "view/browser/clipboard.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "view/base64.h"

void clipboard_copy(const char *text) {
    // It may be pasted into a shell, so it gets no newline or other control character.
    AUTO_OUTPUT struct output harmless = {0};
    output_text(&harmless, text);
    AUTO_OUTPUT struct output sequence = {0};
    output_str(&sequence, "\033]52;c;");
    output_base64(&sequence, harmless.data, harmless.size);
    output_char(&sequence, '\a');
    write_all(STDOUT_FILENO, sequence.data, sequence.size);
}
