#pragma once

#include <stdbool.h>

bool annex_exists(const char *session);
