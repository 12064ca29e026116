#include "daemon/sources/paths/paths.h"

bool paths_check(const char *text, struct error *err)
{
	return fail(
		err,
		"cannot measure %s: this pcprof was built without BPF. Build it with libbpf and "
		"clang, or measure the path with libpc",
		text);
}

static bool is_wanted(const struct setup *setup)
{
	return setup->paths.count != 0;
}

static struct source *refuse(struct source_host *host, struct error *err)
{
	paths_check(host->options->setup->paths.items[0], err);
	return NULL;
}

const struct source_type paths_source = { .name = "paths", .is_wanted = is_wanted, .open = refuse };
