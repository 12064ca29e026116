#include "events/lookup.h"

#include <ctype.h>
#include <inttypes.h>

#include "events/builtin.h"
#include "events/pfm.h"
#include "events/tracepoint.h"
#include "lib/base/memory.h"

#ifndef PERF_PMU_TYPE_SHIFT
#define PERF_PMU_TYPE_SHIFT 32
#endif

uint64_t event_default_cycles(const struct machine *machine)
{
	/* Rounded, so that runs on one machine agree although the estimate wavers. */
	const uint64_t mhz = machine->mhz < 100 ? 2000 : (machine->mhz + 50) / 100 * 100;

	return mhz * DEFAULT_TIMER_PERIOD / 1000 | 1;
}

/* `pmu` is NULL for an event of every CPU. */
static void add_encoding(struct event *event, struct perf_event_attr attr,
			 const struct core_pmu *pmu)
{
	struct event_encoding encoding = { .attr = attr };

	for (size_t i = 0; pmu && i < pmu->cpus.count; i++)
		VECTOR_PUSH(&encoding.cpus, pmu->cpus.items[i]);
	VECTOR_PUSH(&event->encodings, encoding);
}

static void encode_for_cores(const struct machine *machine, struct perf_event_attr attr,
			     struct event *event)
{
	const bool generic = attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE;

	if (!machine_is_hybrid(machine) || (!generic && attr.type != PERF_TYPE_RAW)) {
		add_encoding(event, attr, NULL);
		return;
	}
	VECTOR_EACH(pmu, &machine->pmus) {
		struct perf_event_attr own = attr;

		if (generic)
			own.config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
		else
			own.type = pmu->type;
		add_encoding(event, own, pmu);
	}
}

static void name_unmasked(struct event *event, const char *name, const char *description)
{
	event->about.name = xstrdup(name);
	event->about.description = xstrdup(description);
	event->about.mask_description = xstrdup("No unit mask");
}

static bool find_raw(const struct machine *machine, const char *name, struct event *event)
{
	const size_t digits = strlen(name) - 1;

	if (tolower((uint8_t)*name) != 'r' || !digits || digits > 16 ||
	    strspn(name + 1, "0123456789abcdefABCDEF") != digits)
		return false;
	const uint64_t code = strtoull(name + 1, NULL, 16);
	AUTO_FREE char *canonical = xasprintf("r%" PRIx64, code);

	name_unmasked(event, canonical, "Raw hardware event");
	encode_for_cores(machine, (struct perf_event_attr){ .type = PERF_TYPE_RAW, .config = code },
			 event);
	return true;
}

static bool find_published(const struct machine *machine, const char *name, struct event *event)
{
	VECTOR_EACH(pmu, &machine->pmus) {
		AUTO(text_list_free) text_list names = { 0 };
		struct perf_event_attr attr;

		core_pmu_event_names(pmu, &names);
		VECTOR_EACH(published, &names)
			if (event_names_match(name, *published) &&
			    core_pmu_encode(pmu, *published, &attr))
				add_encoding(event, attr, pmu);
	}
	if (!event->encodings.count)
		return false;
	AUTO_FREE char *canonical = event_name_canonical(name);

	name_unmasked(event, canonical, PUBLISHED_DESCRIPTION);
	return true;
}

static bool encode_native(const struct machine *machine, const struct spec *spec,
			  struct event *event, struct error *err)
{
	struct perf_event_attr attr;

	if (!pfm_encode(spec, &attr, event, err))
		return false;
	if (spec->mask && isalpha((uint8_t)*spec->mask) && !strchr(event->about.name, '.'))
		event->mask = event_name_canonical(spec->mask);
	/* A code from one core's table would mean something else on another. */
	VECTOR_EACH(pmu, &machine->pmus)
		if (pmu->type == attr.type) {
			add_encoding(event, attr, pmu);
			return true;
		}
	encode_for_cores(machine, attr, event);
	return true;
}

/* A tracepoint such as sched:sched_switch parses as a name and a mask. */
static bool is_like_tracepoint(const struct spec *spec)
{
	uint64_t number;

	return spec->mask && !spec_mask_number(spec, &number) && !isupper((uint8_t)*spec->name) &&
	       !isupper((uint8_t)*spec->mask);
}

static bool find_tracepoint(const struct machine *machine, const struct spec *spec,
			    struct event *event, struct error *err)
{
	AUTO_FREE char *name = xasprintf("%s:%s", spec->name, spec->mask);
	uint64_t id;

	if (!tracepoint_id(machine->sysfs, spec->name, spec->mask, &id, err))
		return false;
	name_unmasked(event, name, TRACEPOINT_DESCRIPTION);
	add_encoding(event, (struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT, .config = id },
		     NULL);
	return true;
}

static bool is_unknown_cpu(const struct machine *machine)
{
	return machine->pmus.count && !pfm_knows_cpu();
}

/* Adds to an error about a name or a mask that may well be right for this CPU. */
static bool explain_unknown_cpu(struct error *err)
{
	return err && fail(err,
			   "%s%s The installed libpfm4 does not know this CPU, so only generic "
			   "events have names. Give any other by the raw code in the CPU's manual, "
			   "as in r01c2 for event 0xc2 with unit mask 0x01.",
			   err->message, text_ends_with(err->message, ".") ? "" : ".");
}

static bool find_uncommon(const struct machine *machine, const struct spec *spec,
			  struct event *event, struct error *err)
{
	AUTO(catalog_free) catalog known = { 0 };
	const bool unmasked = spec_is_unmasked(spec);

	if (find_raw(machine, spec->name, event))
		return unmasked || spec_reject_mask(spec, event->about.name, "", err);
	/* On a hybrid CPU, sysfs has the event for each kind of core, and libpfm4 for only one. */
	if (unmasked && machine_is_hybrid(machine) && find_published(machine, spec->name, event))
		return true;
	if (pfm_has_event(spec->name))
		return encode_native(machine, spec, event, err);
	if (find_published(machine, spec->name, event))
		return unmasked || spec_reject_mask(spec, event->about.name, "", err);
	catalog_load(&known, machine);
	catalog_reject(&known, spec->name, err);
	if (is_unknown_cpu(machine))
		explain_unknown_cpu(err);
	return false;
}

static bool set_count(const struct spec *spec, uint64_t least, uint64_t usual, struct event *event,
		      struct error *err)
{
	event->about.count = spec->has_count ? spec->count : usual;
	return event->about.count >= least ||
	       fail(err, "Count %" PRIu64 " for event %s is below the minimum %" PRIu64,
		    event->about.count, event->about.name, least);
}

static bool find_event(const struct machine *machine, const struct spec *spec, struct event *event,
		       struct error *err)
{
	const struct builtin_event *builtin = builtin_event_find(spec->name);
	struct error no_tracepoint = { 0 };

	/*
	 * Tracepoints are tried first, because "timer" is both a group of tracepoints and the alias
	 * of an event.
	 */
	if (is_like_tracepoint(spec) && find_tracepoint(machine, spec, event, &no_tracepoint))
		return set_count(spec, 1, 1, event, err);
	if (*no_tracepoint.message && !builtin && !pfm_has_event(spec->name)) {
		fail(err, "%s", no_tracepoint.message);
		return is_unknown_cpu(machine) && explain_unknown_cpu(err);
	}
	if (!builtin)
		return find_uncommon(machine, spec, event, err) &&
		       set_count(spec, LEAST_HARDWARE_COUNT, DEFAULT_HARDWARE_COUNT, event, err);
	if (spec_is_unmasked(spec)) {
		name_unmasked(event, builtin->name, builtin->description);
		encode_for_cores(machine,
				 (struct perf_event_attr){ .type = builtin->type,
							   .config = builtin->config },
				 event);
		/* For precise cycles, the kernel picks an equivalent event that has PEBS. */
		event->has_pebs = !strcmp(builtin->name, EVENT_CYCLES);
	} else if (!pfm_has_masks(spec->name)) {
		spec_reject_mask(spec, builtin->name, "", err);
		return builtin->type != PERF_TYPE_SOFTWARE && is_unknown_cpu(machine) &&
		       explain_unknown_cpu(err);
	} else if (!encode_native(machine, spec, event, err)) {
		return false;
	}
	return set_count(spec, builtin->least_count,
			 builtin->default_count ? builtin->default_count
						: event_default_cycles(machine),
			 event, err);
}

bool event_look_up(const struct machine *machine, const char *text, enum event_use use,
		   struct event *event, struct error *err)
{
	AUTO(spec_free) struct spec spec = { 0 };

	*event = (struct event){ 0 };
	if (!spec_parse(text, use, &spec, err) || !find_event(machine, &spec, event, err))
		return false;
	const struct perf_event_attr *attr = &event->encodings.items[0].attr;

	event->about.kernel = spec.kernel;
	event->about.user = spec.user;
	event->is_default = event_names_match(spec.name, EVENT_DEFAULT);
	event->timer =
		attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						     attr->config == PERF_COUNT_SW_TASK_CLOCK);
	return true;
}

void event_free(struct event *event)
{
	VECTOR_EACH(encoding, &event->encodings)
		VECTOR_FREE(&encoding->cpus);
	VECTOR_FREE(&event->encodings);
	free(event->about.name);
	free(event->about.description);
	free(event->about.mask_description);
	free(event->mask);
	*event = (struct event){ 0 };
}
