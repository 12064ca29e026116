/* DWARF is read through a mapping, which faults if a build cuts the file short meanwhile. */
#pragma once

/* From here on, such a fault ends the command with a message and status 1. */
void truncated_binary_explain_faults(void);
