/* The sandbox's side of questions.h. It returns false to refuse. */
#pragma once

#include "daemon/sandbox/channel.h"
#include "lib/base/cursor.h"
#include "lib/image/elf/elf_image.h"

bool answer_about_image(struct elf_image *image, enum message_type type, struct cursor question,
			struct buffer *answer);
