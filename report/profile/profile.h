/*
 * The profile: what a specification selects from its sessions, after every filter. Every view and
 * format renders this and nothing else.
 *
 * Images, tasks, stack nodes and runs are numbered as in `tally`. Whatever is costly, that is
 * demangling and DWARF, happens on first use and once for each name or address; such calls may add
 * functions, so hold function numbers across them, not pointers. Strings last as long as the
 * profile, and are raw bytes: pass them through report/profile/escape.h.
 */
#pragma once

#include "lib/base/memory.h"
#include "lib/image/elf/elf_image.h"
#include "report/profile/settings.h"
#include "report/profile/slice_figures.h"
#include "report/profile/spec.h"

#define NO_SYMBOLS "(no symbols)"
#define UNSAMPLED_IMAGE "[unsampled]"
#define TRUNCATED_FRAME "[truncated]"

/* What a view or a format takes from the sessions. Whatever it leaves false is not paid for. */
struct profile_reads {
	bool samples, timeline, locks, paths;
	bool symbols;   /* each sample gets its function */
	bool addresses; /* without this, samples come summed by symbol, which is far quicker */
	bool stacks;    /* implies symbols and addresses */
	bool callers;   /* as `stacks`, for a report that does not show them or speak of them */
	bool wakers;    /* WAKER_CLOCK, which is otherwise left out unless event: names it */
	bool lines;     /* without this, DWARF is read for inlined functions alone */
	/*
	 * Two builds of one path keep their own functions, as they must where addresses are shown.
	 */
	bool builds_apart;
	/* -i and -e drop no samples, and the view asks profile_wants_function about its rows. */
	bool every_symbol;
	/* If some events have stacks, the others are left out. */
	bool stacked_events_only;
	/* It describes machine code, so an interpreter keeps its samples unless --frames is given.
	 */
	bool native_frames;
	bool times; /* fills in the profile's moments */
	/* Its reader selects by time and thread, so it needs `times`, `slices` and `idle`. */
	bool filtered_later;
	bool every_path;   /* -i and -e name functions, and drop no path */
	bool many_columns; /* it is read by a program, which can take a column for each thread */
	uint32_t tasks;    /* what tasks must say, from READ_WHOLE_TASKS */
};

/* Equal events of several runs are one. */
struct profile_event {
	const struct run_event *event;
	uint64_t samples, weight, period; /* of the selected samples */
	uint64_t lost, throttles;         /* of the selected runs */
	double scale; /* time enabled over time counted: above 1 if multiplexed */
};

/* How separated data is split once --merge is applied. Each is TALLY_NONE if it is not split. */
struct profile_part {
	uint32_t cpu, tgid, tid;
};

static const struct profile_part whole_profile = { TALLY_NONE, TALLY_NONE, TALLY_NONE };

/* A column of a text report: an event or, when there is only one, a CPU, process or thread. */
struct profile_column {
	uint32_t event;
	struct profile_part part;
	const char *label; /* "CPU_CLOCK:1000003", "cpu:0", "tgid:7" or "tid:8" */
	uint64_t samples, weight;
};

/* Several may have the same place and stack. */
struct profile_sample {
	struct tally_frame leaf;
	uint32_t application; /* an image, and a canonical one */
	uint32_t task;        /* tally_task gives the run, executable and process */
	uint32_t function; /* the symbol that holds the leaf; TALLY_NONE unless symbols are read */
	uint32_t column;
	uint16_t event; /* in the profile's events */
	uint16_t mode;
	uint64_t samples;
	uint64_t period; /* the events that they stand for, before the event's `scale` */
	uint64_t weight; /* what shares are taken from: `samples`, or `period` if that varies */
};

typedef VECTOR(struct profile_sample) sample_list;

/* When part of a sample happened. A sample's moments add up to it. */
struct profile_moment {
	int64_t time;   /* Unix nanoseconds */
	int64_t length; /* 0, but for a wait or a coarse moment */
	uint64_t samples, period;
	uint32_t sample; /* in the profile's samples */
	bool coarse;     /* all that is known is that it lies within `length` of `time` */
};

/* What was set aside as the time of idle threads. It counts in none of the profile's totals. */
struct idle_time {
	sample_list samples;
	VECTOR(uint32_t) counts; /* in the tally, for each sample */
	VECTOR(struct profile_moment) moments;
};

/* A symbol, an inlined function, or all of an image's code that no symbol holds. */
struct profile_function {
	struct profile_function_key {
		const char *symbol; /* mangled; NO_SYMBOLS if `unnamed` */
		uint32_t image;     /* canonical, unless builds are kept apart */
		uint32_t twin;      /* keeps apart static functions of one name */
	} key;
	uint32_t build;        /* the image that `offset` is in */
	uint64_t offset, size; /* `size` is 0 if it is unnamed or only ever inlined */
	bool unnamed;
	const char *name; /* use profile_function_name */
};

struct source_line {
	const char *file; /* NULL if unknown */
	uint32_t line;
};

/* A frame of an expanded stack. Those inlined at one address share its image and offset. */
struct profile_frame {
	uint64_t offset;
	uint32_t image, function;
	struct source_line source; /* the line running in `function`: for a caller, the call */
	bool inlined;              /* into the next frame */
};

typedef VECTOR(struct profile_frame) frame_list;

/* One application's samples of one event and mode in an interval. */
struct timeline_cell {
	uint32_t application;
	uint32_t owner; /* in the profile's owners; 0 without --by */
	uint16_t event, mode;
	uint64_t samples, period, weight;
};

/* Intervals ascend and do not overlap, but differ in length and leave gaps where no slice is. */
struct timeline_interval {
	int64_t start, end; /* Unix nanoseconds */
	VECTOR(struct timeline_cell) cells;
	bool coarse; /* it is made of whole slices, which have no finer times */
};

struct profile_request {
	const struct settings *settings; /* both must outlive the profile */
	const struct spec *spec;
	struct profile_reads reads;
	bool is_compared; /* CPUs and threads are summed, since the other side has different ones */
	bool may_be_empty; /* no error if names of symbols and images leave no sample */
	/*
	 * The step in nanoseconds or, if that is 0, about the most intervals. Else it is a second.
	 */
	int64_t timeline_step;
	uint32_t timeline_intervals;
};

struct profile {
	struct profile_request request;
	text_list session_paths;
	bool session_was_chosen; /* from two directories that both hold sessions */
	struct tally tally;      /* unfiltered; `start` and `end` are the time really covered */
	VECTOR(uint32_t) runs;   /* those selected */
	VECTOR(struct profile_event) events;
	VECTOR(struct profile_column) columns;
	size_t summed_columns; /* how many threads there were, if too many to have a column each */
	sample_list samples;
	VECTOR(struct profile_moment) moments; /* in the order of time */
	struct table owners;                   /* of struct owner, with --by */
	uint32_t *task_owners;  /* for each task that has samples; NULL without --by */
	struct table functions; /* of struct profile_function; some may have no samples */
	VECTOR(struct timeline_interval) timeline;
	int64_t timeline_step; /* that of the intervals that are not coarse */
	VECTOR(const struct tally_lock *) locks;
	VECTOR(const struct tally_path *) paths;
	struct slice_figures slices; /* both are empty unless it is filtered later */
	struct idle_time idle;
	/* Of the samples that were taken with a stack, if stacks are read. */
	uint64_t whole_stacks, truncated_stacks;
	/* Losses, unclean ends, missing names... Source look-ups add more, so read these last. */
	text_list warnings;
	/* What is no cause for alarm, such as the share of whole stacks. It goes in the heading. */
	text_list facts;
	/* For standard error: what -V asks for, and why the output may not be what was expected. */
	text_list notes;

	uint32_t *canonical_images;
	bool *truncated_frames;
	struct naming *naming;
	struct sources *sources;
	struct open_files *open_files;
};

/* Appends the trees that mirror the recorded paths: those of archive: and --root. */
void profile_request_roots(const struct profile_request *request, text_list *roots);

/* Fails, and says what to try, if samples are needed and nothing at all is selected. */
struct profile *profile_load(const struct profile_request *request, struct error *err);
void profile_free(struct profile *profile);
DEFINE_AUTO(profile, profile_free)

/* Repeats are dropped. */
void profile_warn(struct profile *profile, const char *format, ...) PRINTF_LIKE(2, 3);
void profile_note(struct profile *profile, const char *format, ...) PRINTF_LIKE(2, 3);
void profile_fact(struct profile *profile, const char *format, ...) PRINTF_LIKE(2, 3);
/* Writes the notes and warnings to stderr. */
void profile_print_messages(const struct profile *profile);
/* Appends the "CPU: ..." and "Counted ..." lines and the facts, each line after `prefix`. */
void profile_add_preamble(const struct profile *profile, const char *prefix, struct buffer *out);

/* Appends a line on the session that was chosen and one on the time covered, where in doubt. */
void profile_list_scope(const struct profile *profile, text_list *lines);
/* Appends those lines, and then the facts. */
void profile_list_facts(const struct profile *profile, text_list *lines);

struct profile_part profile_task_part(const struct profile *profile, uint32_t task);

/* Both need the symbols to have been read. */
uint32_t profile_function_at(struct profile *profile, uint32_t image, uint64_t offset);
/* Whether -i and -e let it through, and whether -e names it. */
bool profile_wants_function(struct profile *profile, uint32_t function);
bool profile_excludes_function(struct profile *profile, uint32_t function);
/* Demangled as -D asks. */
const char *profile_function_name(struct profile *profile, uint32_t function);
/* Where the function begins. */
struct source_line profile_function_source(struct profile *profile, uint32_t function);
/* The image's file, or NULL if it has no lines. Asking about another image may close it. */
struct elf_image *profile_image_file(struct profile *profile, uint32_t image);
/* The innermost line at an address. */
struct source_line profile_source_at(struct profile *profile, uint32_t image, uint64_t offset);

/* Appends the frames at one address: inlined functions, innermost first, and then its symbol. */
void profile_add_frames(struct profile *profile, uint32_t image, uint64_t offset,
			frame_list *frames);
/*
 * Replaces `frames` with the stack that ends in `leaf`, leaf first. False if it was truncated.
 * A sample with no stack has the frames of its one address. It serves for a lock's site too.
 */
bool profile_stack(struct profile *profile, struct tally_frame leaf, frame_list *frames);

/* A bit for each cpu_mode that the event samples, as in a specification's `modes`. */
static inline uint32_t run_event_modes(const struct run_event *event)
{
	return (uint32_t)event->kernel << MODE_KERNEL | (uint32_t)event->user << MODE_USER;
}

static inline bool profile_is_empty(const struct profile *profile)
{
	return !profile->samples.count && !profile->locks.count && !profile->paths.count;
}

/* Whether every run came from a perf.data file. */
static inline bool profile_is_imported(const struct profile *profile)
{
	VECTOR_EACH(run, &profile->runs)
		if (strcmp(profile->tally.runs.items[*run].collector, "pcimport") != 0)
			return false;
	return true;
}

static inline const struct profile_function *profile_function(const struct profile *profile,
							      uint32_t function)
{
	return table_at(&profile->functions, function);
}

/* Whether the stack above a frame that has this `caller` stops short of its thread's entry. */
static inline bool profile_is_truncated(const struct profile *profile, uint32_t caller)
{
	return tally_is_frame(caller) ? profile->truncated_frames[caller]
				      : caller == TALLY_TRUNCATED;
}

/* Builds of one path are shown as one image: the first of them. */
static inline uint32_t profile_canonical_image(const struct profile *profile, uint32_t image)
{
	return profile->canonical_images[image];
}

static inline const char *profile_image_path(const struct profile *profile, uint32_t image)
{
	return tally_image(&profile->tally, image)->key.path;
}

/* Whether the image stands for time that was counted but not sampled, and so has no code. */
static inline bool profile_is_unsampled(const struct profile *profile, uint32_t image)
{
	return tally_image(&profile->tally, image)->kind == IMAGE_UNKNOWN &&
	       !strcmp(profile_image_path(profile, image), UNSAMPLED_IMAGE);
}

/* The link-time address, as objdump shows it; for generated code, the address that it ran at. */
static inline uint64_t profile_address(const struct profile *profile, uint32_t image,
				       uint64_t offset)
{
	const struct tally_image *stored = tally_image(&profile->tally, image);

	return stored->kind == IMAGE_JIT ? offset & JIT_ADDRESS_MASK
					 : segment_list_address(&stored->segments, offset);
}
