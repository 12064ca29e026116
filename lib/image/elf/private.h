#include "lib/image/elf/image_state.h"
