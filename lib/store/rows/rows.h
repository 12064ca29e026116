/* Runs, images and slices as rows of a session. Failures are left in the database. */
#pragma once

#include "lib/store/file/database.h"
#include "lib/store/limits.h"
#include "lib/store/packing/slice.h"

/* Stores or updates the run and returns its id. */
int64_t run_rows_put(struct database *db, const struct run *run);
/* Fills a zeroed run, which the caller frees even on failure. */
void run_rows_get(struct database *db, int64_t id, struct run *run);
/* The last sequence number of the run with this UUID, or 0. */
int64_t run_rows_sequence(struct database *db, const char *uuid);

/* Leaves a warning that every report on the session repeats. It replaces one of the same topic. */
void notice_put(struct database *db, const char *topic, const char *text);

/* Finds or adds the image, stores what it says of its names, and returns its id. */
int64_t image_rows_put(struct database *db, const struct tally_image *image);
/* Adds the image and its symbols with higher ids to the tally, and returns its number there. */
uint32_t image_rows_get(struct database *db, int64_t id, int64_t symbols_after,
			struct tally *tally);

struct stored_symbols {
	int64_t key; /* an image's id */
	symbol_list symbols;
};

/*
 * Reads the symbols of all images into a table of struct stored_symbols. One scan is three times
 * quicker than a query for each image.
 */
void image_rows_scan_symbols(struct database *db, struct tally *tally, struct table *stored);
/* Moves what that found for one image to the image. */
void image_rows_take_symbols(struct stored_symbols *stored, struct tally_image *image);

#define EVERY_SYMBOL INT64_MIN
#define NO_SYMBOL INT64_MAX

/* Offsets of an image that one symbol holds, or that none does. */
struct stretch {
	uint64_t first, last;
	int64_t symbol; /* its id, or 0 */
};

#define STRETCH_NONE ((struct stretch){ .first = 1 })

/* Moves the stretch, which is of this image or STRETCH_NONE, so that it holds the offset. */
void image_rows_seek(struct database *db, int64_t image, uint64_t offset, struct stretch *stretch);

struct slice_row {
	int64_t id, run;
	int64_t first, last; /* sequence numbers */
	int64_t start, end;
	uint32_t checksum;
	int64_t recorded; /* nanoseconds of collection, which a clock step does not distort */
	int64_t entries;  /* a measure of its size in memory */
	bool in_totals;   /* the tables behind the SQL views include its counts */
	int64_t details;  /* how many entries its details have */
	bool timed;       /* to the millisecond */
	int64_t earliest, latest; /* its moments may reach beyond its start and end */
	uint64_t samples;         /* to say how much is missing, should its data be damaged */
	int64_t sums[RUN_SUMS];   /* its part of the run's sums */
};

typedef VECTOR(struct slice_row) slice_row_list;

/* The checksum of a row of slice_data. */
uint32_t slice_checksum(struct cursor images, struct cursor data);
uint64_t slice_samples(const struct tally *tally);
/* Appends every slice, in the order in which they were written. */
void slice_rows_list(struct database *db, slice_row_list *slices);
/*
 * Stores the tally under the given row; an id of 0 asks for a new one. The row's figures of size
 * are worked out afresh. Returns whether the slice has details. See slice_pack.
 */
bool slice_rows_put(struct database *db, struct codec *codec, const struct slice_row *row,
		    const struct run *run, const struct tally *tally, struct count_supply *more);
struct thread_samples {
	uint32_t tid;
	uint64_t samples;
};

typedef VECTOR(struct thread_samples) thread_sample_list;

/* Appends the slice's threads that have an id. One may come several times. */
void task_rows_list_threads(struct database *db, int64_t slice, thread_sample_list *threads);
/* Stores a table of struct task_total, for the SQL views of threads, commands and times. */
void task_rows_put(struct database *db, int64_t slice, const struct tally *tally,
		   const struct table *totals);
void slice_rows_delete(struct database *db, int64_t id);
int64_t slice_entries(const struct tally *tally);
/* In how many shares so many entries should be read, to take only a few megabytes. */
uint32_t slice_shares(int64_t entries);

/* Data that failed its checksum. */
struct damage {
	uint64_t slices, samples;
	int64_t nanoseconds;
	uint64_t undivided; /* samples that count, but whose threads and times are lost */
};

/* Tells the user what was left out of the session. The caller frees the text. */
char *damage_describe(const struct damage *damage, const char *session);

/* Reads slices of one database into one tally, fetching each image when it is first used. */
struct slice_loader {
	struct database *db;
	struct codec *codec;
	struct tally *tally;
	struct slice_filter filter;
	int64_t symbols_after; /* the id up to which symbols are left out */
	size_t symbols_sought; /* how many have been read image by image */
	struct table images;   /* of struct loaded_image */
	struct table symbols;  /* of struct stored_symbols, if they were read ahead */
	struct damage damage;  /* what it has left out */
};

struct loaded_image {
	int64_t key;     /* its id */
	uint32_t number; /* in the tally */
};

struct slice_loader slice_loader_start(struct database *db, struct codec *codec,
				       struct tally *tally, uint32_t parts);
/* Call it before any image is used, and only if most of them will be. */
void slice_loader_read_ahead(struct slice_loader *loader);
/* The number in the tally of the image with this id. */
uint32_t slice_loader_image(struct slice_loader *loader, int64_t id);
/* The reverse, as an array that the caller frees. */
int64_t *slice_loader_image_ids(const struct slice_loader *loader);
/*
 * `run` is the number in the tally of the slice's run. Returns false, having added nothing, if the
 * slice fails its checksum.
 */
bool slice_loader_add(struct slice_loader *loader, const struct slice_row *slice, uint32_t run);
/* Adds, whole, a packed value that is known to be sound. `images` is its list of image ids. */
void slice_loader_add_packed(struct slice_loader *loader, struct cursor images, struct cursor data,
			     uint32_t run);
void slice_loader_free(struct slice_loader *loader);
/* Makes an uninitialised tally hold just the stored run, as number 0. */
void slice_tally_init(struct tally *tally, struct database *db, int64_t run);
