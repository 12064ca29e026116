/* Where a probe finds an argument. Arguments count from 1. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "daemon/sources/paths/tables.h"

/* A register of this machine's calling convention; `argument` may be BYTES_RETURNED. */
struct operand operand_of_call(uint32_t argument);

/* Each returns OPERAND_NONE if there is no such integer, or it cannot be read. */

/* From a USDT note's arguments, such as "-4@%edi 8@16(%rsp)" or "8@x0 4@[sp, 12]". */
struct operand operand_of_usdt(const char *arguments, uint32_t argument);
uint32_t operand_count_usdt(const char *arguments);
/* From a tracepoint's format file. BYTES_RETURNED is the field `ret`. */
struct operand operand_of_tracepoint(const char *format, uint32_t argument);
