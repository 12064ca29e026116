/* pchelp: lists and checks events. */
#include <inttypes.h>

#include "events/builtin.h"
#include "events/cpu.h"
#include "events/help/listing.h"
#include "events/lookup.h"
#include "events/tracepoint.h"
#include "lib/base/memory.h"
#include "lib/base/message.h"
#include "lib/base/options.h"

/* On x86: edge detection, inversion and the counter mask, which some named masks imply. */
#define QUALIFIER_BITS UINT64_C(0xff840000)

enum {
	OPTION_CALLGRAPH = OPTION_FIRST_LONG
};

struct request {
	int action; /* its option's letter, or 0 */
	const char *cpu_type;
	bool ignore_count;
	text_list operands;
};

static const struct option_spec options[] = {
	{ 'r', "get-cpu-type", NULL, "print this machine's CPU type" },
	{ 'd', "get-default-event", NULL, "print the event that --event=default gives here" },
	{ 'c', "cpu-type", "TYPE", "use the events of another CPU type, such as skl" },
	{ 'e', "check-events", NULL, "print each EVENT as it would be sampled here, or fail" },
	{ 'i', "ignore-count", NULL, "with -e: the events have no count, as for pccount" },
	{ 'u', "unit-mask", NULL, "print the default unit mask of EVENT" },
	{ 'E', "extra-mask", NULL, "print the further bits that the named mask of EVENT sets" },
	{ OPTION_CALLGRAPH, "callgraph", "DEPTH",
	  "accepted; stacks do not change the minimum counts" },
	{ 't', "tracepoints", NULL, "list the kernel's tracepoints, which are events too" },
	{ 'X', "xml", NULL, "list the events as XML" },
};

static bool take_option(void *context, int id, const char *value, struct error *err)
{
	struct request *request = context;
	uint64_t depth;

	if (id == OPTION_CALLGRAPH)
		return parse_number(value, 0, UINT32_MAX, &depth, err);
	if (id == 'c')
		request->cpu_type = value;
	else if (id == 'i')
		request->ignore_count = true;
	else if (request->action && request->action != id)
		return fail(err, "cannot be combined with -%c", request->action);
	else
		request->action = id;
	return true;
}

static bool print_resolved(const struct machine *machine, const text_list *specs,
			   enum event_use use, struct error *err)
{
	AUTO(event_list_free) event_list events = { 0 };
	AUTO(text_list_free) text_list warnings = { 0 };

	if (!events_resolve_on(machine, specs, use, &events, &warnings, err))
		return false;
	VECTOR_EACH(warning, &warnings)
		message_warning("%s", *warning);
	VECTOR_EACH(event, &events) {
		AUTO_FREE char *spec = event_spec(event);

		puts(use == EVENT_SAMPLE ? spec : event->about.name);
	}
	return true;
}

static bool print_extra_mask(const struct machine *machine, const char *spec, struct error *err)
{
	AUTO(event_free) struct event event = { 0 };

	if (!event_look_up(machine, spec, EVENT_SAMPLE, &event, err))
		return false;
	const struct perf_event_attr *attr = &event.encodings.items[0].attr;

	printf("%" PRIu64 "\n",
	       attr->type == PERF_TYPE_HW_CACHE ? 0 : (uint64_t)attr->config & QUALIFIER_BITS);
	return true;
}

/* The event's code, or with -u its default mask. */
static bool print_number(const struct request *request, const catalog *events, struct error *err)
{
	const char *spec = request->operands.items[0];
	AUTO_FREE char *name = xstrndup(spec, strcspn(spec, ":."));
	const struct catalog_event *event = catalog_find(events, name);

	if (!event)
		return catalog_reject(events, name, err);
	printf("%" PRIu64 "\n", request->action == 'u' ? catalog_default_mask(event) : event->code);
	return true;
}

static bool print_tracepoints(struct error *err)
{
	AUTO(text_list_free) text_list names = { 0 };

	if (!tracepoint_list(SYSFS, &names, err))
		return false;
	VECTOR_EACH(name, &names)
		puts(*name);
	return true;
}

static bool check_request(const struct request *request, struct error *err)
{
	const size_t count = request->operands.count;

	if (request->cpu_type && (request->action == 'd' || request->action == 'e'))
		return fail(err, "-%c answers for this machine only: leave out --cpu-type",
			    request->action);
	if (!request->action)
		return count <= 1 || fail(err, "give one event, or check several with -e");
	if (!strchr("euE", request->action))
		return !count || fail(err, "-%c takes no event", request->action);
	if (!count)
		return fail(err, "-%c needs an event, as in: pchelp -%c " EVENT_CYCLES,
			    request->action, request->action);
	return count == 1 || request->action == 'e' ||
	       fail(err, "-%c takes one event", request->action);
}

static bool answer(const struct request *request, struct error *err)
{
	AUTO(machine_free) struct machine machine;
	AUTO(event_listing_free) struct event_listing listing = { 0 };
	AUTO_FREE char *cpu = cpu_name();
	char default_event[] = EVENT_DEFAULT;

	machine_init(&machine, SYSFS);
	if (request->cpu_type && !event_listing_for_type(&listing, request->cpu_type, err))
		return false;
	switch (request->action) {
	case 'r':
		puts(request->cpu_type ? request->cpu_type : cpu);
		return true;
	case 'd':
		return print_resolved(
			&machine, &(text_list){ .items = (char *[]){ default_event }, .count = 1 },
			EVENT_SAMPLE, err);
	case 'e':
		return print_resolved(&machine, &request->operands,
				      request->ignore_count ? EVENT_COUNT : EVENT_SAMPLE, err);
	case 't':
		return print_tracepoints(err);
	case 'E':
		return print_extra_mask(&machine, request->operands.items[0], err);
	default:
		break;
	}
	if (request->operands.count) {
		if (!request->cpu_type)
			catalog_load(&listing.events, &machine);
		return print_number(request, &listing.events, err);
	}
	if (!request->cpu_type)
		event_listing_for_machine(&listing, &machine);
	(request->action == 'X' ? event_listing_print_xml : event_listing_print_text)(&listing);
	return true;
}

int main(int argc, char **argv)
{
	struct request request = { 0 };
	const struct option_group group = { options, COUNT_OF(options), take_option, &request };
	const struct command_spec command = {
		.name = "pchelp",
		.synopsis = "[OPTION...] [EVENT...]",
		.summary =
			"List the events that this machine can sample, or print one event's code.",
		.examples = "pchelp                      list the events\n"
			    "pchelp -e cycles:500000     see what an event becomes here\n"
			    "sudo pchelp --tracepoints   list the tracepoints\n"
			    "pchelp --cpu-type=skl       list Intel Skylake's events\n",
		.groups = &group,
		.group_count = 1,
	};
	struct error err = { 0 };
	const int first = options_parse(&command, argc, argv, &err);

	if (first < 0)
		return message_error("%s", err.message);
	request.operands = (text_list){ .items = argv + first, .count = (size_t)(argc - first) };
	if (!check_request(&request, &err) || !answer(&request, &err))
		return message_error("%s", err.message);
	return fflush(stdout) || ferror(stdout) ? message_error("cannot write the output") : 0;
}
