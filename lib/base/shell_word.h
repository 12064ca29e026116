/* Writing a command line that a shell reads back as it was meant. */
#pragma once

#include "lib/base/buffer.h"

/* Appends `word`, quoted if a shell would need that. */
void shell_word_add(struct buffer *out, const char *word);
