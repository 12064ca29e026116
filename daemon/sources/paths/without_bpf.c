#include "daemon/sources/paths/paths.h"

bool paths_check(const char *text, struct error *err)
{
	return fail(
		err,
		"cannot measure %s: this pcprof was built without BPF. Build it with libbpf and "
		"clang, or measure the path with libpc",
		text);
}

struct probe *paths_open(const struct live_options *options, struct board *board, struct error *err)
{
	(void)board;
	paths_check(options->paths.items[0], err);
	return NULL;
}
