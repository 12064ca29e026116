/* Which functions of the binary were called from where in it, as the call stacks show. */
#pragma once

#include "report/formats/compiler/training.h"

struct callee {
	uint64_t site; /* an offset inside the call instruction */
	const struct linked_function *symbol;
	double share; /* of the samples in the function itself, from 0 to 1 */
};

typedef VECTOR(struct callee) callee_list;

/* Fills the list in the order of the sites. It stays empty if there are no stacks. */
void callees_list(const struct training *training, callee_list *callees);
