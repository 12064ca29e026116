/*
 * Asks the running kernel about one symbol at a time, through BPF. A profile needs some hundreds,
 * and the kernel takes a twentieth of a second or more to list them all.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct kallsyms_symbol {
	uint64_t address, size;
	const char *name, *owner; /* the kernel itself is the owner "" */
};

/* NULL without BPF, the privilege for it, or Linux 5.16. */
struct symbol_query *symbol_query_open(void);
/* Accepts NULL. */
void symbol_query_close(struct symbol_query *query);

/* 0 if there is no such symbol, or if addresses are hidden. */
uint64_t symbol_query_address(struct symbol_query *query, const char *name);
/* Answers are remembered, and their texts last, until they are forgotten. */
bool symbol_query_find(struct symbol_query *query, uint64_t address,
		       struct kallsyms_symbol *symbol);
void symbol_query_forget(struct symbol_query *query);
