/*
 * Decodes the kernel's perf records, from live ring buffers and perf.data files alike. Which fields
 * a record has depends on the attributes of the event that wrote it, so a decoder is told about
 * each event (its "layout") and about the ids by which records refer to them.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "lib/base/cursor.h"
#include "lib/base/error.h"
#include "lib/base/table.h"
#include "lib/base/vector.h"

#define RECORD_NO_ID UINT32_MAX

enum record_type {
	RECORD_IGNORED,
	RECORD_SAMPLE,
	RECORD_MAP,
	RECORD_COMM,
	RECORD_FORK,
	RECORD_EXIT,
	RECORD_LOST,
	RECORD_THROTTLE,
	RECORD_KERNEL_SYMBOL,
	RECORD_SWITCH, /* the thread came onto its CPU, or left it */
};

enum record_mode {
	RECORD_USER,
	RECORD_KERNEL,
	RECORD_GUEST_USER,
	RECORD_GUEST_KERNEL,
	RECORD_HYPERVISOR
};

struct record_sample {
	uint64_t address, period;
	struct cursor counters;  /* PERF_SAMPLE_READ, as the kernel wrote it */
	struct cursor chain;     /* 64-bit addresses among PERF_CONTEXT_ markers */
	struct cursor raw;       /* PERF_SAMPLE_RAW */
	uint64_t register_abi;   /* PERF_SAMPLE_REGS_ABI_ */
	uint64_t register_mask;  /* which registers follow, lowest bit first */
	struct cursor registers; /* 64 bits each */
	struct cursor stack;     /* from the user stack pointer upwards */
	uint64_t stack_limit; /* the size that was asked for; a shorter copy met an absent page */
	uint64_t cookie; /* if not 0, the chain's user part comes in a later record with this */
	/* Not the kernel's: what a BPF program copied at the instant of the sample, if anything. */
	struct cursor capture;
	uint32_t user; /* with a capture: the thread's real user id */
};

enum {
	LONGEST_BUILD_ID = 20,
	/* Values that the headers of the oldest supported kernel lack. */
	RECORD_HAS_BUILD_ID = 1 << 14, /* in the `misc` of a map's header */
	RECORD_FORMAT_LOST = 1 << 4,   /* in an event's `read_format` */
};

struct record_map {
	uint64_t start, size, offset;
	uint64_t device, inode; /* 0 if unknown; on some file systems, stat gives another device */
	uint8_t build_id[LONGEST_BUILD_ID];
	uint8_t build_id_size;
	bool executable;
	const char *path;
};

/* Its pointers lead into the bytes that it was decoded from. */
struct record {
	enum record_type type;
	enum record_mode mode;
	uint32_t event;         /* in the run */
	uint32_t pid, tid, cpu; /* RECORD_NO_ID if not recorded */
	int64_t time;           /* 0 if not recorded */
	uint64_t id;            /* the kernel's, for the event that wrote the record */
	union {
		struct record_sample sample;
		struct record_map map;
		struct {
			const char *name;
			bool exec;
			/*
			 * Not the kernel's: what the source knows of an exec's arguments, or NULL.
			 */
			struct command *command;
		} comm;
		struct {
			uint32_t parent_pid, parent_tid;
			bool copies_maps; /* false where the records that follow give them all */
		} fork;
		uint64_t lost;
		struct {
			bool out, preempted;
		} context_switch;
		struct {
			uint64_t start, size;
			const char *name;
			bool removed;
		} kernel_symbol;
	};
};

struct record_layout {
	struct perf_event_attr attr;
	uint32_t event;
};

/* The layouts in one stream, and the kernel's ids that choose between them. */
struct record_decoder {
	VECTOR(struct record_layout) layouts;
	struct table ids;
	uint64_t pc_register; /* the program counter's bit in a register mask; 0 if unknown */
};

void record_decoder_init(struct record_decoder *decoder);
void record_decoder_free(struct record_decoder *decoder);
/* Returns the layout's number. A record with no id, or an unknown one, gets the first layout. */
uint32_t record_decoder_add_layout(struct record_decoder *decoder,
				   const struct perf_event_attr *attr, uint32_t event);
void record_decoder_add_id(struct record_decoder *decoder, uint64_t id, uint32_t layout);
/* The layout that an id chooses, or NULL if the id is unknown. */
const struct record_layout *record_decoder_find(const struct record_decoder *decoder, uint64_t id);

/* `bytes` is one record with its header. Types that mean nothing here become RECORD_IGNORED. */
bool record_decode(const struct record_decoder *decoder, struct cursor bytes, struct record *record,
		   struct error *err);
/* Only the record's time, cheaply; 0 if it has none. */
int64_t record_time(const struct record_decoder *decoder, struct cursor bytes);
/* Steps over the next record and returns it. A size that cannot be right overruns `records`. */
struct cursor record_next(struct cursor *records);

/* The user register that has this bit in the sample's `register_mask`; 0 if it was not sampled. */
uint64_t record_register(const struct record_sample *sample, uint64_t bit);
