#include "control/pcontrol/status.h"

#include <inttypes.h>
#include <stdio.h>

#include "daemon/pcprofd/socket.h"
#include "lib/config/setup_file.h"

static void print_text(const char *label, const char *text)
{
	AUTO(buffer_free) struct buffer printable = { 0 };

	if (!text || !*text)
		return;
	text_add_printable(&printable, text);
	printf("%s: %s\n", label, buffer_text(&printable));
}

static void print_number(const char *label, uint64_t number)
{
	if (number)
		printf("%s: %" PRIu64 "\n", label, number);
}

static void print_list(const char *noun, const text_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		AUTO_FREE char *label = xasprintf("%s %zu", noun, i);

		print_text(label, list->items[i]);
	}
}

static void print_opcontrol_lines(const struct setup *setup)
{
	AUTO_FREE char *images = setup_list_text(&setup->images);
	const uint32_t separate = setup->separate;

	print_list("Event", &setup->events);
	printf("Separate options: %s%s%s%s%s\n", separate ? "" : "none",
	       separate & SEPARATE_LIBRARY ? "library" : "",
	       separate & SEPARATE_KERNEL ? " kernel" : "",
	       separate & SEPARATE_THREAD ? " thread" : "", separate & SEPARATE_CPU ? " cpu" : "");
	print_text("vmlinux file", setup->vmlinux      ? setup->vmlinux
				   : setup->no_vmlinux ? "none"
						       : "none (using kallsyms)");
	print_text("Image filter", *images ? images : "none");
	printf("Call-graph depth: %" PRIu64 "\n", setup->stack_depth);
	print_number("Buffer size", setup->buffer_size);
	print_number("CPU buffer watershed", setup->buffer_watershed);
	print_number("CPU buffer size", setup->cpu_buffer_size);
}

static void print_lock_lines(const struct setup *setup)
{
	const struct lock_sampling sampling = setup->lock_sampling;
	const struct lock_sampling usual = setup_default().lock_sampling;

	if (!setup->locks && !memcmp(&sampling, &usual, sizeof usual))
		return;
	print_text("Lock profiling", setup->locks ? "on" : "off");
	printf("Current Spinlock Spin Threshold = %" PRIu64 "\n", sampling.threshold_ns);
	printf("Current Spinlock Acquire Sample Rate = %u\n", sampling.acquire_rate);
	printf("Current Spinlock Contention Sample Rate = %u\n", sampling.contention_rate);
}

/* Only settings that differ from their defaults, so that a plain setup reads as opcontrol's. */
static void print_other_lines(const struct setup *setup)
{
	AUTO_FREE char *pids = setup_pids_text(setup);

	print_text("Unwinding", setup->unwind == UNWIND_FRAME_POINTERS ? "fp" : NULL);
	print_number("Stack size", setup->stack_size);
	print_text("Processes", pids);
	print_text("Cgroup", setup->cgroup);
	print_text("Group", setup->group);
	if (setup->max_size != setup_default().max_size)
		print_number("Maximum size", setup->max_size);
	print_text("Maximum size", setup->max_size ? NULL : "none");
	print_list("Path", &setup->paths);
	print_lock_lines(setup);
}

static void decode_reported_setup(const struct daemonrc *reply, struct setup *setup)
{
	const char *text = daemonrc_get(reply, REPLY_SETUP);
	AUTO(daemonrc_free) struct daemonrc rc = { 0 };
	AUTO(text_list_free) text_list unknown = { 0 };

	if (text && daemonrc_parse(text, strlen(text), &rc, NULL))
		setup_decode(setup, &rc, &unknown, NULL);
}

void status_print(const struct client *client, const struct setup *stored)
{
	AUTO(setup_free) struct setup reported = setup_default();
	const struct setup *setup = client->state == DAEMON_DOWN ? stored : &reported;

	decode_reported_setup(&client->reply, &reported);
	print_text("Session-dir", client->directory);
	print_opcontrol_lines(setup);
	print_other_lines(setup);
	print_text("Samples are not being stored", daemonrc_get(&client->reply, REPLY_TROUBLE));
}
