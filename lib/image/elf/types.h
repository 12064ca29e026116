#include "lib/image/elf/image_layout.h"
