#include "daemon/sources/locks/locks.h"

static bool refuse(struct error *err)
{
	return fail(err, "this pcprof was built without BPF: build it with libbpf and clang");
}

struct probe *locks_open(const struct live_options *options, struct error *err)
{
	(void)options;
	refuse(err);
	return NULL;
}

bool locks_set_sampling(struct probe *probe, struct collector *collector,
			struct lock_sampling sampling, struct error *err)
{
	(void)probe, (void)collector, (void)sampling;
	return refuse(err);
}
