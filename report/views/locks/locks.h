/* pcreport --locks. */
#pragma once

#include "report/views/view.h"

extern const struct view locks_view;

record_source locks_write_records;
/* Weighs each stack by its wait, with the lock beneath its caller. */
stack_source locks_add_stacks;
