/* cmocka, with the headers that it expects to come first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* cmocka's fail() macro would hide the function of that name. */
#include "lib/base/error.h"
#include "tests/support/random.h"

#include <cmocka.h>

#undef fail
#undef fail_msg
#define fail_msg(format, ...)                                                                      \
	do {                                                                                       \
		print_error("ERROR: " format "\n", ##__VA_ARGS__);                                 \
		_fail(__FILE__, __LINE__);                                                         \
	} while (0)

#define assert_contains(text, part)                                                                \
	do {                                                                                       \
		if (!strstr(text, part))                                                           \
			fail_msg("\"%s\" lacks \"%s\"", text, part);                               \
	} while (0)

/* For a call that fills in `err` when it fails. */
#define assert_succeeds(call, err)                                                                 \
	do {                                                                                       \
		if (!(call))                                                                       \
			fail_msg("%s: %s", #call, (err).message);                                  \
	} while (0)
