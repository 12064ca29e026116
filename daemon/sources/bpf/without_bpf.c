#include "daemon/sources/bpf/sample_filter.h"

struct sample_filter *sample_filter_open(const struct live_options *options, bool with_captures)
{
	(void)options, (void)with_captures;
	return NULL;
}

int sample_filter_program(const struct sample_filter *filter, bool with_captures)
{
	(void)filter, (void)with_captures;
	return -1;
}

struct capture_channel *sample_filter_captures(struct sample_filter *filter)
{
	(void)filter;
	return NULL;
}

bool sample_filter_set_output(const struct sample_filter *filter, uint32_t cpu, int event)
{
	(void)filter, (void)cpu, (void)event;
	return false;
}

int sample_filter_link(const struct sample_filter *filter, int event)
{
	(void)filter, (void)event;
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
