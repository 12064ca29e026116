/*
 * What `go build -pgo` needs of a pprof file: a further sample type, with the name that it seeks.
 */
#pragma once

#include "report/stacks/stack_set.h"

#define GO_SAMPLE_TYPE "samples"

/*
 * A value for each stack, which the caller frees. It is NULL unless the profile is of a Go program,
 * or if Go could make no use of it: Go then refuses the file, and a warning says why.
 */
uint64_t *go_training_values(const struct stack_set *set);
