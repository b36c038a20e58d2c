// Copies text with the terminal's OSC 52 sequence, which also works over ssh.
#pragma once

// A terminal that does not know the sequence, or does not allow it, ignores it without a word.
void clipboard_copy(const char *text);
