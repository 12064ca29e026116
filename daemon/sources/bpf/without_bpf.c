#include "daemon/sources/bpf/sample_filter.h"

struct sample_filter *sample_filter_open(const struct live_options *options)
{
	(void)options;
	return NULL;
}

int sample_filter_program(const struct sample_filter *filter)
{
	(void)filter;
	return -1;
}

void sample_filter_check(const struct sample_filter *filter, struct collector *collector)
{
	(void)filter, (void)collector;
}

void sample_filter_close(struct sample_filter *filter)
{
	(void)filter;
}
