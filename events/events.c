/*
 * Resolving takes two passes. The first looks every name up, so that a mistake is an error on any
 * machine. The second opens each event once, on this process, to learn what the kernel allows. An
 * event may then be limited to user code, replaced by a timer (cycles only), or left out.
 */
#include "events/events.h"

#include <errno.h>
#include <inttypes.h>

#include "events/builtin.h"
#include "events/lookup.h"
#include "lib/base/memory.h"

struct resolver {
	const struct machine *machine;
	enum event_use use;
	event_list *events;
	text_list *warnings;
	omission_list *omissions; /* or NULL */
	struct error dropped;     /* why the last event was left out */
	bool is_detailed;         /* the default events include those of the caches */
	bool user_only;           /* the user has been told */
};

static bool is_hardware(const struct perf_event_attr *attr)
{
	return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT;
}

static bool is_denial(int code)
{
	return code == EACCES || code == EPERM;
}

static bool is_unsupported(int code)
{
	return code == ENOENT || code == ENODEV || code == ENXIO || code == EOPNOTSUPP ||
	       code == EINVAL;
}

static int probe(const struct resolver *resolver, const struct event *event,
		 const struct event_encoding *encoding)
{
	struct perf_event_attr attr = encoding->attr;

	/* Some PMUs count but cannot interrupt. */
	attr.sample_period = resolver->use == EVENT_SAMPLE ? event->about.count : 0;
	return resolver->machine->probe(
		&attr, encoding->cpus.count ? (int32_t)encoding->cpus.items[0] : -1);
}

/* Adjusts the encoding until the kernel opens it. Returns errno if it never does. */
static int fit_encoding(const struct resolver *resolver, const struct event *event,
			struct event_encoding *encoding)
{
	struct perf_event_attr *attr = &encoding->attr;

	attr->size = sizeof *attr;
	attr->exclude_user = !event->about.user;
	attr->exclude_kernel = attr->exclude_hv = !event->about.kernel;
	/*
	 * We cannot name a virtual machine's code. Some PMUs demand this bit, and some refuse it.
	 */
	attr->exclude_guest = is_hardware(attr);
	int code = probe(resolver, event, encoding);

	/* Before Linux 6.6, Arm refuses a PMU type in the config, and goes by the CPU instead. */
	if (is_unsupported(code) && attr->config > UINT32_MAX &&
	    (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)) {
		attr->config &= UINT32_MAX;
		code = probe(resolver, event, encoding);
	}
	if ((code == EINVAL || code == EOPNOTSUPP) && attr->exclude_guest) {
		attr->exclude_guest = 0;
		code = probe(resolver, event, encoding);
	}
	return code;
}

/* Keeps the encodings that open. Returns errno if none does, or on any other kind of refusal. */
static int fit_encodings(const struct resolver *resolver, struct event *event)
{
	for (size_t i = 0; i < event->encodings.count;) {
		struct event_encoding *encoding = &event->encodings.items[i];
		const int code = fit_encoding(resolver, event, encoding);

		if (!code) {
			i++;
			continue;
		}
		if (!is_unsupported(code) || event->encodings.count == 1)
			return code;
		VECTOR_FREE(&encoding->cpus);
		VECTOR_SPLICE(&event->encodings, i, 1, 0);
	}
	return 0;
}

/* Things that are left out for one reason share an entry. */
static void note_omission(const struct resolver *resolver, const char *what, const char *why)
{
	if (!resolver->omissions)
		return;
	VECTOR_EACH(omission, resolver->omissions) {
		if (!strcmp(omission->why, why)) {
			AUTO_FREE char *earlier = omission->what;

			omission->what = xasprintf("%s, %s", earlier, what);
			return;
		}
	}
	VECTOR_PUSH(resolver->omissions, (struct omission){ xstrdup(what), xstrdup(why) });
}

/* Reports print the description in their heading. */
static void add_to_description(struct event *event, const char *fact)
{
	AUTO_FREE char *plain = event->about.description;

	event->about.description = xasprintf("%s; %s", plain, fact);
}

static void tell_of_user_only(struct resolver *resolver, struct event *event)
{
	struct error reason;

	if (resolver->use == EVENT_SAMPLE) {
		add_to_description(event, "user code only, as kernel code needs sudo");
		return;
	}
	/* When it only counts, a clock runs in both modes whatever it was asked for. */
	if (event->timer || resolver->user_only)
		return;
	resolver->user_only = true;
	event_explain_user_only(resolver->machine->access, &reason);
	if (resolver->omissions)
		note_omission(resolver, "Kernel code, except in times", reason.message);
	else
		VECTOR_PUSH(resolver->warnings,
			    xasprintf("counting user code only: %s", reason.message));
}

/* Tries again for user code alone if the kernel denies access to its own. */
static int fit_modes(struct resolver *resolver, struct event *event)
{
	int code = fit_encodings(resolver, event);

	if (resolver->use == EVENT_COUNT && event->timer &&
	    event->about.kernel != event->about.user)
		VECTOR_PUSH(resolver->warnings,
			    xasprintf("%s counts user and kernel time together; the user and "
				      "system times of a command tell them apart",
				      event->about.name));
	if (!is_denial(code) || !event->about.kernel || !event->about.user)
		return code;
	event->about.kernel = false;
	code = fit_encodings(resolver, event);
	if (!code)
		tell_of_user_only(resolver, event);
	return code;
}

static const struct core_pmu *pmu_of(const struct machine *machine,
				     const struct event_encoding *encoding)
{
	VECTOR_EACH(pmu, &machine->pmus)
		if (!pmu->cpus.count || !encoding->cpus.count ||
		    pmu->cpus.items[0] == encoding->cpus.items[0])
			return pmu;
	return NULL;
}

/*
 * Asks for samples without skid (Intel's PEBS), where the event is known to support that or the
 * kernel can be trusted to refuse it. Only the first event asks, because some cores have a single
 * counter for PEBS and several events would have to take turns on it. A hypervisor may accept the
 * request and deliver nothing, so guests never ask. AMD's IBS is a separate PMU and is not used.
 */
static void add_precision(const struct resolver *resolver, struct event *event)
{
	if (resolver->use != EVENT_SAMPLE || resolver->events->count ||
	    resolver->machine->is_virtual)
		return;
	VECTOR_EACH(encoding, &event->encodings) {
		const struct core_pmu *pmu = pmu_of(resolver->machine, encoding);

		if (!pmu || !is_hardware(&encoding->attr) ||
		    !(event->has_pebs || pmu->checks_precision))
			continue;
		encoding->attr.precise_ip = pmu->max_precise < 2 ? pmu->max_precise : 2;
		while (encoding->attr.precise_ip && probe(resolver, event, encoding))
			encoding->attr.precise_ip--;
	}
}

static void warn_if_partial(const struct resolver *resolver, const struct event *event)
{
	AUTO(buffer_free) struct buffer missing = { 0 };

	VECTOR_EACH(pmu, &resolver->machine->pmus)
		if (pmu->cpus.count && !event_attr_for_cpu(event, pmu->cpus.items[0]))
			buffer_printf(&missing, "%s%s", missing.size ? ", " : "", pmu->name);
	if (missing.size)
		VECTOR_PUSH(resolver->warnings,
			    xasprintf("%s misses whatever runs on the %s cores, which lack it",
				      event->about.name, buffer_text(&missing)));
}

static bool is_listed(const event_list *events, const struct event *event)
{
	AUTO_FREE char *spec = event_spec(event);

	VECTOR_EACH(other, events) {
		AUTO_FREE char *other_spec = event_spec(other);

		if (!strcmp(spec, other_spec))
			return true;
	}
	return false;
}

static void move_event(event_list *events, struct event *event)
{
	VECTOR_PUSH(events, *event);
	*event = (struct event){ 0 };
}

static void keep(const struct resolver *resolver, struct event *event)
{
	/* Giving up kernel code, or cycles, can turn two events into the same one. */
	if (is_listed(resolver->events, event))
		return;
	add_precision(resolver, event);
	warn_if_partial(resolver, event);
	move_event(resolver->events, event);
}

static bool refuse(const struct resolver *resolver, const struct event *event, int code,
		   struct error *err)
{
	const struct event_access access = resolver->machine->access;

	if (!is_denial(code))
		return event_explain_refusal(code, event->about.name, 0, err);
	if (event->about.kernel && access.paranoid == 2 && !access.admin && !access.perfmon)
		event_explain_user_only(access, err);
	else
		event_explain_denial(access, 0, err);
	return fail_context(err, "cannot open event %s", event->about.name);
}

static const char *why_unsupported(const struct resolver *resolver)
{
	if (!resolver->machine->pmus.count)
		return "this machine has no hardware counters (virtual machines seldom do)";
	return resolver->use == EVENT_SAMPLE ? "this CPU cannot sample it"
					     : "this CPU cannot count it";
}

static uint64_t equivalent_period(const struct machine *machine, uint64_t cycles)
{
	if (cycles == event_default_cycles(machine))
		return DEFAULT_TIMER_PERIOD;
	const uint64_t period = cycles * 1000 / (machine->mhz ? machine->mhz : 2000);

	return period < SHORTEST_TIMER_PERIOD ? SHORTEST_TIMER_PERIOD : period;
}

static void warn_of_timer(const struct resolver *resolver, const struct event *timer)
{
	struct buffer warning = { 0 };

	buffer_printf(&warning, EVENT_CYCLES " is not available: %s. Using " EVENT_TIMER,
		      why_unsupported(resolver));
	if (resolver->use == EVENT_SAMPLE)
		buffer_printf(&warning, ", a timer, every %" PRIu64 " ns", timer->about.count);
	else
		buffer_add_text(&warning, ", in nanoseconds");
	VECTOR_PUSH(resolver->warnings, buffer_take_text(&warning));
}

static bool substitute_timer(struct resolver *resolver, const struct event *cycles,
			     struct error *err)
{
	AUTO(event_free) struct event timer = { 0 };

	if (!event_look_up(resolver->machine, EVENT_TIMER, resolver->use, &timer, err))
		return false;
	timer.about.count = equivalent_period(resolver->machine, cycles->about.count);
	timer.about.kernel = cycles->about.kernel;
	timer.about.user = cycles->about.user;
	const int code = fit_modes(resolver, &timer);

	if (code)
		return refuse(resolver, &timer, code, err);
	if (!cycles->is_default)
		warn_of_timer(resolver, &timer);
	note_omission(resolver, EVENT_CYCLES, why_unsupported(resolver));
	add_to_description(&timer, resolver->machine->pmus.count
					   ? "this CPU's cycle counter is not usable"
					   : "no hardware counters here");
	keep(resolver, &timer);
	return true;
}

static bool leave_out(struct resolver *resolver, const struct event *event, const char *why)
{
	fail(&resolver->dropped, "%s is not available: %s", event->about.name, why);
	note_omission(resolver, event->about.name, why);
	if (!event->is_default)
		VECTOR_PUSH(resolver->warnings,
			    xasprintf("%s. It is left out", resolver->dropped.message));
	return true;
}

/* The kernel opens these for user code alone, and then they never count. */
static bool occurs_only_in_kernel(const struct event *event)
{
	const struct perf_event_attr *attr = &event->encodings.items[0].attr;

	/* Of the tracepoints, only those of system calls are reported as being in user code. */
	if (event_is_tracepoint(event))
		return !text_starts_with(event->about.name, "syscalls:");
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		attr->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static bool fit_event(struct resolver *resolver, struct event *event, struct error *err)
{
	const bool kernel = event->about.kernel;
	const int code = fit_modes(resolver, event);

	if (!code && !event->about.kernel && occurs_only_in_kernel(event))
		return leave_out(resolver, event,
				 kernel ? "it occurs only in the kernel, which takes sudo to see"
					: "it occurs only in the kernel, which was excluded");
	if (!code) {
		keep(resolver, event);
		return true;
	}
	if (!is_unsupported(code))
		return refuse(resolver, event, code, err);
	event->about.kernel = kernel;
	if (!strcmp(event->about.name, EVENT_CYCLES))
		return substitute_timer(resolver, event, err);
	return leave_out(resolver, event, why_unsupported(resolver));
}

static bool want(const struct resolver *resolver, const char *spec, event_list *wanted,
		 struct error *err)
{
	AUTO(event_free) struct event event = { 0 };

	if (!event_look_up(resolver->machine, spec, resolver->use, &event, err))
		return false;
	if (is_listed(wanted, &event))
		return fail(err, "All events must be distinct. %s is given twice.",
			    event.about.name);
	move_event(wanted, &event);
	return true;
}

static bool want_defaults(const struct resolver *resolver, event_list *wanted, struct error *err)
{
	/*
	 * Sampling takes the first two. Counting takes eight, of which four need a hardware
	 * counter, as every core has that many. The rest are for detailed counts.
	 */
	static const char *const names[] = {
		EVENT_CYCLES,          EVENT_INSTRUCTIONS,
		"BRANCH_INSTRUCTIONS", "BRANCH_MISSES",
		EVENT_TIMER,           "CONTEXT_SWITCHES",
		"CPU_MIGRATIONS",      "PAGE_FAULTS",
		"L1_DCACHE_LOADS",     "L1_DCACHE_LOAD_MISSES",
		"LLC_LOADS",           "LLC_LOAD_MISSES",
	};
	const size_t count = resolver->use == EVENT_SAMPLE ? 2
			     : resolver->is_detailed       ? COUNT_OF(names)
							   : 8;

	for (size_t i = 0; i < count; i++) {
		if (!want(resolver, names[i], wanted, err))
			return false;
		wanted->items[i].is_default = true;
	}
	return true;
}

static bool resolve(struct resolver *resolver, const text_list *specs, struct error *err)
{
	AUTO(event_list_free) event_list wanted = { 0 };

	VECTOR_EACH(spec, specs)
		if (!want(resolver, *spec, &wanted, err))
			return false;
	if (!specs->count && !want_defaults(resolver, &wanted, err))
		return false;
	VECTOR_EACH(event, &wanted)
		if (!fit_event(resolver, event, err))
			return false;
	return resolver->events->count || fail(err,
					       "%s, and no other event is left. Try " EVENT_TIMER
					       ", or see pchelp for this machine's events",
					       resolver->dropped.message);
}

bool events_resolve_on(const struct machine *machine, const text_list *specs, enum event_use use,
		       event_list *events, text_list *warnings, struct error *err)
{
	struct resolver resolver = {
		.machine = machine, .use = use, .events = events, .warnings = warnings
	};

	return resolve(&resolver, specs, err);
}

bool events_resolve_usual_counts(const struct machine *machine, bool is_detailed,
				 event_list *events, omission_list *omissions, struct error *err)
{
	AUTO(text_list_free) text_list warnings = { 0 };
	struct resolver resolver = { .machine = machine,
				     .use = EVENT_COUNT,
				     .events = events,
				     .warnings = &warnings,
				     .omissions = omissions,
				     .is_detailed = is_detailed };
	const bool resolved = resolve(&resolver, &(text_list){ 0 }, err);

	VECTOR_EACH(warning, &warnings)
		note_omission(&resolver, "Some cores", *warning);
	return resolved;
}

void omission_list_free(omission_list *omissions)
{
	VECTOR_EACH(omission, omissions) {
		free(omission->what);
		free(omission->why);
	}
	VECTOR_FREE(omissions);
}

bool events_resolve(const text_list *specs, enum event_use use, event_list *events,
		    text_list *warnings, struct error *err)
{
	AUTO(machine_free) struct machine machine;

	machine_init(&machine, SYSFS);
	return events_resolve_on(&machine, specs, use, events, warnings, err);
}

void event_list_free(event_list *events)
{
	VECTOR_EACH(event, events)
		event_free(event);
	VECTOR_FREE(events);
}

char *event_complete_spec(const char *spec, struct error *err)
{
	AUTO(machine_free) struct machine machine;
	AUTO(event_free) struct event event = { 0 };

	machine_init(&machine, SYSFS);
	if (!event_look_up(&machine, spec, EVENT_SAMPLE, &event, err))
		return NULL;
	/*
	 * On a machine without counters, the default is stored as such. If it were stored as
	 * cycles, every later use would warn that cycles cannot be counted.
	 */
	if (event.is_default && !machine.pmus.count)
		run_set_text(&event.about.name, EVENT_DEFAULT);
	return event_spec(&event);
}

char *event_spec(const struct event *event)
{
	const struct run_event *about = &event->about;
	AUTO_FREE char *number = xasprintf("%" PRIu64, about->unit_mask);

	return xasprintf("%s:%" PRIu64 ":%s:%d:%d", about->name, about->count,
			 event->mask ? event->mask : number, about->kernel, about->user);
}

const struct perf_event_attr *event_attr_for_cpu(const struct event *event, uint32_t cpu)
{
	VECTOR_EACH(encoding, &event->encodings)
		if (!encoding->cpus.count || number_list_has(&encoding->cpus, cpu))
			return &encoding->attr;
	return NULL;
}
