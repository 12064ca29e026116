/*
 * libpc: exact count, time and bytes for a stretch of code. See libpc(3).
 *
 *	PC_DEFINE(PC_PARSE, "parse");
 *
 *	INIT_PC(t);
 *	parse(text, size);
 *	pc_bytes(&t, size, PC_PARSE);
 *
 * Build with `pkg-config --cflags --libs pcprof`. -DPC_DISABLE compiles it all away.
 */
#ifndef PCPROF_PC_H
#define PCPROF_PC_H

#include <stdint.h>
#include <stdio.h>

/* A measurement in progress. Its members are the library's. */
struct pc {
	uint64_t pc_time, pc_place;
};

/* What PC_DEFINE makes. Its members are the library's. */
struct pc_counter {
	const char *pc_name;
	void *pc_cells;
	uint64_t pc_stride, pc_spare;
};

#define INIT_PC(variable)                                                                          \
	struct pc variable;                                                                        \
	pc_start(&variable)

#ifdef PC_DISABLE

/* The operands of sizeof count as used, and are not evaluated. */
#define PC_DEFINE(counter, name) struct pc_defined_##counter
#define pc_start(measurement) ((void)sizeof(measurement))
#define pc_stop(measurement, counter) ((void)sizeof(measurement))
#define pc_bytes(measurement, bytes, counter) ((void)sizeof(measurement), (void)sizeof(bytes))
#define pc_dump(file) ((void)sizeof(file))
#define pc_reset() ((void)0)

#else

/* The early priority lets other constructors measure. The last line takes the semicolon. */
#define PC_DEFINE(counter, name)                                                                   \
	static struct pc_counter counter[1] = { { name, NULL, 0, 0 } };                            \
	__attribute__((__constructor__(101))) static void pc_register_##counter(void)              \
	{                                                                                          \
		pc_register(counter);                                                              \
	}                                                                                          \
	struct pc_defined_##counter

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

void pc_start(struct pc *measurement);
void pc_stop(const struct pc *measurement, struct pc_counter *counter);
void pc_bytes(const struct pc *measurement, uint64_t bytes, struct pc_counter *counter);

/* Writes a line for each counter that has been used since the last pc_reset. */
void pc_dump(FILE *file);
void pc_reset(void);

/* For PC_DEFINE. */
void pc_register(struct pc_counter *counter);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
#endif
