/* A specification, worked out once for every run, event, task and image of a profile's tally. */
#pragma once

#include "report/profile/profile.h"

struct selected_run {
	bool wanted;
	/* For each of the run's events, the profile's; TALLY_NONE if it is not wanted. */
	uint32_t *events;
};

struct selection {
	struct profile *profile;
	struct selected_run *runs;
	bool *tasks;
	uint8_t *images;
	text_list unmatched; /* image patterns that fit nothing */
};

/* `runs_read` are those that slices came from. Also fills in the profile's runs and events. */
bool selection_init(struct selection *selection, struct profile *profile,
		    const number_list *runs_read, struct error *err);
void selection_free(struct selection *selection);

/* The profile's event, or TALLY_NONE if it is not wanted. */
uint32_t selection_event_of(const struct selection *selection, const struct tally_count_key *key);
/* Before any sample is taken: keeps only these of the profile's events, in this order. */
void selection_keep_events(struct selection *selection, const number_list *kept);
/* Likewise. Rows are sorted by the first event, so this puts one with samples first. */
void selection_lead_with_samples(struct selection *selection);

/* False if the count is filtered out. Sets no `column`, and a `function` only if `named`. */
bool selection_take(const struct selection *selection, const struct tally_count *count, bool named,
		    struct profile_sample *sample);
bool selection_wants_lock(const struct selection *selection, const struct tally_lock *lock);
bool selection_wants_path(const struct selection *selection, const struct tally_path *path);

/* Whether any sample passes every term but those that name images and symbols. */
bool selection_has_candidates(const struct selection *selection);
/* Always false: says why no sample was selected, and what to try. */
bool selection_explain_empty(const struct selection *selection, struct error *err);
