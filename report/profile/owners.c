#include "report/profile/owners.h"

#include <inttypes.h>

/* How many samples an owner had under one set of names. */
struct named_samples {
	struct named_samples_key {
		struct owner_names names;
		uint64_t owner;
	} key;
	uint64_t samples;
};

struct owner owner_of_everything(void)
{
	return (struct owner){ .key = { .tgid = TALLY_NONE,
					.tid = TALLY_NONE,
					.cpu = TALLY_NONE,
					.state = TALLY_NONE },
			       .image = TALLY_NONE };
}

uint32_t owners_parts_to_read(uint32_t by)
{
	return (by & (BY_THREAD | BY_TID) ? READ_THREAD_NAMES : 0) | (by & BY_TID ? READ_TIDS : 0) |
	       (by & (BY_COMMAND | BY_PROCESS) ? READ_COMMANDS : 0) |
	       (by & BY_PROCESS ? READ_COMMAND_LINES : 0) | (by & BY_CPU ? READ_CPUS : 0) |
	       (by & BY_STATE ? READ_STATES : 0);
}

/* Where an id was never recorded or has been forgotten, the name stands in for it. */
static struct owner_key key_of(struct profile *profile, const struct tally_task *task,
			       const char *application)
{
	const uint32_t by = profile->request.settings->by;
	const bool has_tid = by & BY_TID && task->tid != TALLY_NONE;
	const bool has_tgid = by & (BY_TID | BY_PROCESS) && task->tgid != TALLY_NONE;
	struct owner_key key = owner_of_everything().key;

	if (has_tgid) {
		key.run = pool_intern(&profile->tally.strings,
				      profile->tally.runs.items[task->run].uuid);
		key.tgid = task->tgid;
		key.process_birth = task->process_birth;
	}
	if (has_tid) {
		key.tid = task->tid;
		key.thread_birth = task->thread_birth;
	}
	if (by & BY_THREAD || (by & BY_TID && !has_tid)) {
		key.thread = task->thread;
		key.application = application;
	}
	if (by & BY_COMMAND || (by & BY_PROCESS && !has_tgid)) {
		key.command = task->command;
		key.application = task->command ? key.application : application;
	}
	key.cpu = by & BY_CPU ? task->cpu : TALLY_NONE;
	key.state = by & BY_STATE ? task->state : TALLY_NONE;
	return key;
}

/* `samples` is the sum of the task's. */
static uint32_t add_task(struct profile *profile, const struct tally_task *task, uint32_t image,
			 uint64_t samples, struct table *by_names)
{
	const struct owner_names names = { profile_image_path(profile, image), task->thread,
					   task->command, task->command_line };
	const struct owner_key key = key_of(profile, task, names.application);
	const uint32_t number = table_intern(&profile->owners, &key, NULL);
	struct named_samples *named_samples =
		table_upsert(by_names, &(struct named_samples_key){ names, number }, NULL);
	struct owner *owner = table_at(&profile->owners, number);

	named_samples->samples += samples;
	if (named_samples->samples > owner->samples)
		*owner = (struct owner){ key, names, image, named_samples->samples };
	return number;
}

static uint32_t find_kernel(const struct tally *tally)
{
	for (uint32_t image = 0; image < tally->images.count; image++)
		if (tally_image(tally, image)->kind == IMAGE_KERNEL)
			return image;
	return TALLY_NONE;
}

void owners_build(struct profile *profile)
{
	const struct tally *tally = &profile->tally;

	profile->owners = TABLE_OF(struct owner);
	if (!profile->request.settings->by)
		return;
	AUTO(table_free) struct table by_names = TABLE_OF(struct named_samples);
	AUTO_FREE uint64_t *sums = xcalloc(tally->tasks.count + 1, sizeof *sums);
	const uint32_t kernel = find_kernel(tally);

	profile->task_owners = xcalloc(tally->tasks.count + 1, sizeof *profile->task_owners);
	VECTOR_EACH(sample, &profile->samples)
		sums[sample->task] += sample->samples ?: 1;
	VECTOR_EACH(sample, &profile->samples) {
		const struct tally_task *task = tally_task(tally, sample->task);
		/*
		 * An owner's program is the task's executable. The sample's application would not
		 * do, because it can be the kernel, which would separate a thread from its own
		 * kernel time.
		 */
		const uint32_t image = task->executable != TALLY_NONE ? task->executable
				       : kernel != TALLY_NONE         ? kernel
								      : sample->application;

		if (sums[sample->task])
			profile->task_owners[sample->task] =
				add_task(profile, task, profile_canonical_image(profile, image),
					 sums[sample->task], &by_names);
		sums[sample->task] = 0;
	}
}

struct owner profile_task_owner(const struct profile *profile, uint32_t task)
{
	if (profile->task_owners)
		return *(const struct owner *)table_at(&profile->owners,
						       profile->task_owners[task]);
	const struct profile_part part = profile_task_part(profile, task);
	struct owner owner = owner_of_everything();

	owner.key.cpu = part.cpu;
	owner.key.tgid = part.tgid;
	owner.key.tid = part.tid;
	return owner;
}

static int compare_names(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) : COMPARE(!a, !b);
}

int owner_compare(const struct owner *a, const struct owner *b)
{
	const struct owner_key *first = &a->key, *second = &b->key;

	return compare_names(first->command, second->command)
		       ?: compare_names(first->thread, second->thread)
		       ?: compare_names(first->application, second->application)
		       ?: COMPARE(first->cpu, second->cpu)
		       ?: COMPARE(first->tgid, second->tgid)
		       ?: COMPARE(first->process_birth, second->process_birth)
		       ?: COMPARE(first->tid, second->tid)
		       ?: COMPARE(first->thread_birth, second->thread_birth)
		       ?: COMPARE(first->state, second->state);
}

static void add_name_and_id(struct buffer *label, const struct owner *owner, const char *name,
			    uint32_t id)
{
	buffer_add_text(label, label->size ? " " : "");
	if (name)
		buffer_add_text(label, name);
	else
		buffer_printf(label, "(%s)", text_base_name(owner->names.application));
	if (id != TALLY_NONE)
		buffer_printf(label, "/%" PRIu32, id);
}

char *owner_label(const struct owner *owner, uint32_t by)
{
	struct buffer label = { 0 };

	if (by & (BY_COMMAND | BY_PROCESS))
		add_name_and_id(&label, owner, owner->names.command,
				by & BY_PROCESS ? owner->key.tgid : TALLY_NONE);
	if (by & (BY_THREAD | BY_TID))
		add_name_and_id(&label, owner, owner->names.thread, owner->key.tid);
	if (by & BY_CPU && owner->key.cpu == TALLY_NONE)
		buffer_printf(&label, "%scpu:unknown", label.size ? " " : "");
	else if (by & BY_CPU)
		buffer_printf(&label, "%scpu:%" PRIu32, label.size ? " " : "", owner->key.cpu);
	if (by & BY_STATE)
		buffer_printf(&label, "%s%s", label.size ? " " : "",
			      task_state_name((enum task_state)owner->key.state));
	return buffer_take_text(&label);
}
