/*
 * Python frames that a BPF program copied at the instant of a sample (capture_format.h). They are
 * exact, and need nothing more of the process, which may have freed the code or ended since.
 *
 * The collector reads only the program's own numbers. Pieces of the process's memory are passed on
 * to the sandbox.
 */
#pragma once

#include "daemon/runtimes/python/function.h"
#include "daemon/runtimes/python/interpreter.h"

struct captured_codes {
	struct binaries *binaries;
	struct table by_id;
	size_t bytes;
	int64_t swept;
};

/* Asks for the frames of a process, its forks, and perhaps later runs. False if it cannot be. */
bool capture_ask_for(const struct capture_channel *channel, uint32_t pid,
		     const struct python_interpreter *interpreter, uint32_t deepest);

void captured_codes_init(struct captured_codes *codes, struct binaries *binaries);
void captured_codes_free(struct captured_codes *codes);
/* Learns the code that a sample introduces. Every capture must come here, in order. */
void captured_codes_learn(struct captured_codes *codes, const struct record *record,
			  const struct python_interpreter *interpreter, struct sandbox *sandbox);
/* Appends the sample's calls. False, with some appended, if they do not fit its native stack. */
bool captured_codes_add_calls(const struct captured_codes *codes, const struct native_stack *stack,
			      size_t most, source_calls *calls);

/* The two halves of learning: the sandbox's, and the collector's. */
bool capture_answer(int memory, struct cursor question, struct buffer *answer);
void captured_codes_read(struct captured_codes *codes, struct cursor answer, int64_t time);
