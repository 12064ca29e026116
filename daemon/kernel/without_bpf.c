#include <stddef.h>

#include "daemon/kernel/symbol_query.h"

struct symbol_query *symbol_query_open(void)
{
	return NULL;
}

void symbol_query_close(struct symbol_query *query)
{
	(void)query;
}

uint64_t symbol_query_address(struct symbol_query *query, const char *name)
{
	(void)query, (void)name;
	return 0;
}

bool symbol_query_find(struct symbol_query *query, uint64_t address, struct kallsyms_symbol *symbol)
{
	(void)query, (void)address, (void)symbol;
	return false;
}

void symbol_query_forget(struct symbol_query *query)
{
	(void)query;
}
