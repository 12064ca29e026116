/* An export followed by a static function, whose name another file uses too. */
#include "tests/workloads/names/inlined.h"

static double twin(double seconds);

double other_file(double seconds)
{
	return twin(seconds) + 1;
}

static DISTINCT double twin(double seconds)
{
	return outer_helper(seconds);
}
