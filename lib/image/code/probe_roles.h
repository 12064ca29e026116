/* What a probe in a function stands for. BPF programs include this too. */
#pragma once

/* What it means that control has come to a probe. */
enum probe_arrival {
	ARRIVAL_NONE,
	ARRIVAL_ENTRY,   /* the function itself begins */
	ARRIVAL_CALLEE,  /* a function begins that it may reach by a tail call */
	ARRIVAL_NO_JUMP, /* the instruction after a conditional DEPARTURE_JUMP */
	ARRIVAL_COUNT
};

/* What the probed instruction is about to do. */
enum probe_departure {
	DEPARTURE_NONE,
	DEPARTURE_RETURN,
	DEPARTURE_JUMP, /* to an ARRIVAL_ENTRY or an ARRIVAL_CALLEE, unless its condition fails */
	DEPARTURE_COUNT
};
