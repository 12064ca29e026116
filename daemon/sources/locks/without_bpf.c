#include "daemon/sources/locks/locks.h"

static bool is_wanted(const struct setup *setup)
{
	return setup->locks;
}

static struct source *refuse(struct source_host *host, struct error *err)
{
	(void)host;
	fail(err, "this pcprof was built without BPF: build it with libbpf and clang");
	return NULL;
}

const struct source_type locks_source = {
	.name = "locks",
	.if_refused = "no lock data",
	.is_wanted = is_wanted,
	.open = refuse,
};
