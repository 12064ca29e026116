#include "events/pfm.h"

#include <ctype.h>
#include <inttypes.h>
#include <perfmon/pfmlib_perf_event.h>
#include <strings.h>

#include "events/builtin.h"
#include "lib/base/memory.h"

/* Later calls return at once. */
static bool start_library(void)
{
	return pfm_initialize() == PFM_SUCCESS;
}

static bool describe_event(int index, struct catalog_event *event)
{
	pfm_event_info_t info = { .size = sizeof info };

	if (pfm_get_event_info(index, PFM_OS_NONE, &info) != PFM_SUCCESS)
		return false;
	*event = (struct catalog_event){
		.name = xstrdup(info.name),
		.description = info.desc ? info.desc : "",
		.code = info.code,
		.least_count = LEAST_HARDWARE_COUNT,
		.has_pebs = info.is_precise,
	};
	/* Above its lowest byte, a mask's code holds other fields of the counter's register. */
	for (int i = 0; i < info.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof mask };

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK)
			VECTOR_PUSH(&event->masks,
				    (struct catalog_mask){ mask.name, mask.desc ? mask.desc : "",
							   mask.code & UINT8_MAX,
							   mask.is_dfl && !mask.equiv,
							   mask.is_precise });
	}
	return true;
}

bool pfm_has_event(const char *name)
{
	return start_library() && pfm_find_event(name) >= 0;
}

bool pfm_has_masks(const char *name)
{
	AUTO(catalog_event_free) struct catalog_event event = { 0 };

	return start_library() && describe_event(pfm_find_event(name), &event) && event.masks.count;
}

static bool reject_mask(const struct spec *spec, const struct catalog_event *event, int code,
			struct error *err)
{
	AUTO(buffer_free) struct buffer choices = { 0 };

	if (!event->masks.count && !spec->mask)
		return fail(err, "cannot encode event %s: %s", event->name, pfm_strerror(code));
	VECTOR_EACH(mask, &event->masks)
		buffer_printf(&choices, "%s%s", choices.size ? ", " : "", mask->name);
	return spec_reject_mask(spec, event->name, buffer_text(&choices), err);
}

static bool names_mask(const char *masks, const char *name)
{
	AUTO(text_list_free) text_list parts = { 0 };

	text_split(&parts, masks, '.');
	VECTOR_EACH(part, &parts)
		if (!strcasecmp(*part, name))
			return true;
	return false;
}

/* Fills in the mask's number and description, and appends the names of its parts. */
static void describe_mask(const struct spec *spec, const struct catalog_event *event,
			  struct event *encoded, struct buffer *names)
{
	struct run_event *about = &encoded->about;
	const bool numeric = spec_mask_number(spec, &about->unit_mask);
	const char *description = event->masks.count ? "multiple flags" : "No unit mask";

	encoded->has_pebs = event->has_pebs && !event->masks.count;
	VECTOR_EACH(mask, &event->masks) {
		if (numeric      ? names->size || mask->value != about->unit_mask
		    : spec->mask ? !names_mask(spec->mask, mask->name)
				 : !mask->is_default)
			continue;
		encoded->has_pebs = mask->has_pebs && (!names->size || encoded->has_pebs);
		description = names->size ? "multiple flags" : mask->description;
		buffer_printf(names, "%s%s", names->size ? "." : "", mask->name);
		about->unit_mask |= mask->value;
	}
	about->mask_description = xstrdup(description);
}

/* `mask` may be NULL. */
static int encode(const char *name, const char *mask, struct perf_event_attr *attr)
{
	AUTO_FREE char *spelling = mask ? xasprintf("%s:%s", name, mask) : xstrdup(name);
	struct perf_event_attr full = { .size = sizeof full };
	pfm_perf_encode_arg_t request = { .attr = &full, .size = sizeof request };
	const int code = pfm_get_os_event_encoding(spelling, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
						   &request);

	*attr = (struct perf_event_attr){ .type = full.type,
					  .config = full.config,
					  .config1 = full.config1,
					  .config2 = full.config2 };
	return code;
}

/* libpfm4 takes numeric masks only in hexadecimal, and none at all for an event without masks. */
static int encode_numeric(const char *name, const struct catalog_event *event, uint64_t mask,
			  struct perf_event_attr *attr)
{
	AUTO_FREE char *hexadecimal = xasprintf("0x%" PRIx64, mask);

	return encode(name, mask || event->masks.count ? hexadecimal : NULL, attr);
}

/* Keeps a prefix such as "skl::" only if the name would mean another event without it. */
static char *unambiguous_name(const char *asked, const char *name)
{
	const char *table_end = strstr(asked, "::");

	if (!table_end ||
	    (!builtin_event_find(name) && pfm_find_event(name) == pfm_find_event(asked)))
		return xstrdup(name);
	char *qualified = xasprintf("%.*s::%s", (int)(table_end - asked), asked, name);

	for (char *at = qualified; *at != ':'; at++)
		*at = (char)tolower((uint8_t)*at);
	return qualified;
}

bool pfm_encode(const struct spec *spec, struct perf_event_attr *attr, struct event *encoded,
		struct error *err)
{
	struct run_event *about = &encoded->about;
	AUTO(catalog_event_free) struct catalog_event event = { 0 };
	AUTO(buffer_free) struct buffer names = { 0 };
	struct perf_event_attr by_number;
	uint64_t number;

	if (!start_library() || !describe_event(pfm_find_event(spec->name), &event))
		return fail(err, "libpfm4 does not know the event %s", spec->name);
	const int code = spec_mask_number(spec, &number)
				 ? encode_numeric(spec->name, &event, number, attr)
				 : encode(spec->name, spec->mask, attr);

	if (code != PFM_SUCCESS)
		return reject_mask(spec, &event, code, err);
	describe_mask(spec, &event, encoded, &names);
	about->description = xstrdup(event.description);
	AUTO_FREE char *name = unambiguous_name(spec->name, event.name);

	/* Some named masks set more bits than their number holds. Those become part of the name. */
	if (encode_numeric(spec->name, &event, about->unit_mask, &by_number) == PFM_SUCCESS &&
	    by_number.config == attr->config && by_number.config1 == attr->config1) {
		about->name = TAKE(name);
		return true;
	}
	AUTO_FREE char *mask = event_name_canonical(spec->mask ? spec->mask : buffer_text(&names));

	about->name = xasprintf("%s%s%s", name, *mask ? "." : "", mask);
	return true;
}

static bool describe_core(int number, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof *pmu };
	return pfm_get_pmu_info((pfm_pmu_t)number, pmu) == PFM_SUCCESS &&
	       pmu->type == PFM_PMU_TYPE_CORE;
}

/* Any Intel CPU, known or not, gets the few architectural events of the table ix86arch. */
bool pfm_knows_cpu(void)
{
	pfm_pmu_info_t pmu;

	for (int number = 0; number < PFM_PMU_MAX && start_library(); number++)
		if (number != PFM_PMU_INTEL_X86_ARCH && describe_core(number, &pmu) &&
		    pmu.is_present)
			return true;
	return false;
}

bool pfm_list_events(const char *cpu_type, catalog *events)
{
	pfm_pmu_info_t pmu;
	struct catalog_event event;
	bool found = false;

	/* The tables of other CPUs stay closed unless the library is told at its start. */
	if (cpu_type)
		setenv("LIBPFM_FORCE_PMU", cpu_type, 1);
	for (int number = 0; number < PFM_PMU_MAX && start_library(); number++) {
		if (!describe_core(number, &pmu) || !pmu.is_present ||
		    (cpu_type && strcasecmp(cpu_type, pmu.name) != 0))
			continue;
		found = true;
		for (int index = pmu.first_event; index >= 0; index = pfm_get_event_next(index))
			if (describe_event(index, &event))
				VECTOR_PUSH(events, event);
	}
	return found;
}

void pfm_list_cpu_types(text_list *names)
{
	pfm_pmu_info_t pmu;

	for (int number = 0; number < PFM_PMU_MAX && start_library(); number++)
		if (describe_core(number, &pmu))
			VECTOR_PUSH(names, xstrdup(pmu.name));
}
