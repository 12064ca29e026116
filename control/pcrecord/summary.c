#include "control/pcrecord/summary.h"

#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "control/common/next_report.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/message.h"
#include "lib/base/text.h"

enum {
	MOST_NAMED_SURVIVORS = 5,
	SMALL_CPU_PERCENT = 30,
};

/* In less time than this, starting and ending a process is much of the waiting. */
#define SHORTEST_WAITING_RUN (200 * MILLISECOND)
/* The kernel divides time into user and system by its ticks, so less than this says little. */
#define LEAST_KERNEL_TIME (30 * MILLISECOND)

static double seconds(int64_t time, uint64_t runs)
{
	return (double)time / (double)SECOND / (double)runs;
}

static void print_times(const struct summary *summary)
{
	AUTO(buffer_free) struct buffer line = { 0 };
	const uint64_t runs = summary->timed_runs;

	if (runs > 1)
		buffer_printf(&line, "Mean of %" PRIu64 " runs: %.3f s elapsed (%.3f to %.3f)",
			      runs, seconds(summary->elapsed, runs), seconds(summary->shortest, 1),
			      seconds(summary->longest, 1));
	else
		buffer_printf(&line, "Time: %.3f s elapsed", seconds(summary->elapsed, 1));
	if (!summary->lacks_cpu_times)
		buffer_printf(&line, ", %.3f s user, %.3f s system", seconds(summary->user, runs),
			      seconds(summary->system, runs));
	message_plain("%s.", buffer_text(&line));
}

/* Says so if the targets mostly waited, and returns whether it did. */
static bool suggest_wall_clock(const struct summary *summary, const struct request *request)
{
	const struct setup *setup = &request->setup;
	const int64_t sampled = (int64_t)(summary->samples + summary->lost) * summary->sample_time;
	/* The kernel's figures leave out the children that were not waited for. */
	const int64_t busy =
		MAX(summary->lacks_cpu_times ? 0 : summary->user + summary->system, sampled);
	AUTO(buffer_free) struct buffer target = { 0 };
	AUTO_FREE char *pids = setup_pids_text(setup);

	if (setup->wall || request->system_wide || setup->cgroup || summary->survivors.count ||
	    (summary->lacks_cpu_times && !summary->sample_time) ||
	    summary->elapsed < SHORTEST_WAITING_RUN * (int64_t)summary->timed_runs ||
	    busy * 100 >= summary->elapsed * SMALL_CPU_PERCENT)
		return false;
	if (setup->processes.count)
		buffer_printf(&target, " -p %s", pids);
	for (char *const *word = request->command; word && *word; word++) {
		buffer_add_byte(&target, ' ');
		text_add_shell_word(&target, *word);
	}
	message_plain("This CPU profile covers only %" PRId64 "%% of the elapsed time. To see the "
		      "waiting too: pcrecord --wall%s",
		      busy * 100 / summary->elapsed, buffer_text(&target));
	return true;
}

static void tell_of_kernel_time(const struct summary *summary)
{
	if (summary->samples_kernel || summary->lacks_cpu_times ||
	    summary->system <= summary->user ||
	    summary->system < LEAST_KERNEL_TIME * (int64_t)summary->timed_runs)
		return;
	message_plain("%" PRId64 "%% of the CPU time was in the kernel, which was not sampled.%s",
		      summary->system * 100 / (summary->user + summary->system),
		      geteuid() ? " To see it, record with sudo." : "");
}

static void print_survivors(const process_id_list *survivors, const struct request *request)
{
	AUTO(buffer_free) struct buffer names = { 0 };
	AUTO_FREE char *pids = setup_pids_text(&(struct setup){ .processes = *survivors });

	for (size_t i = 0; i < survivors->count && i < MOST_NAMED_SURVIVORS; i++) {
		AUTO_FREE char *path = xasprintf("/proc/%u/comm", survivors->items[i].pid);
		AUTO_FREE char *name = file_read_line(path);

		buffer_printf(&names, "%s%s (pid %u)", i ? ", " : "", name ? name : "a process",
			      survivors->items[i].pid);
	}
	if (survivors->count > MOST_NAMED_SURVIVORS)
		buffer_printf(&names, " and %zu more", survivors->count - MOST_NAMED_SURVIVORS);
	message_plain("The command has exited, but left running: %s.\n"
		      "To attach: pcrecord%s -p %s",
		      buffer_text(&names),
		      request->setup.wall          ? " --wall"
		      : request->setup.stack_depth ? " -g"
						   : "",
		      pids);
	if (!request->duration)
		message_plain("To follow such processes from their start, add --duration=TIME.");
}

static void suggest_report(const struct summary *summary, const struct request *request)
{
	const char *view = summary->watched_locks       ? "--locks"
			   : request->setup.paths.count ? "--paths"
			   : request->setup.stack_depth || request->setup.wall
				   ? "-c --inclusive -t1"
				   : "-l -t1";
	AUTO(buffer_free) struct buffer file = { 0 };

	if (request->output) {
		text_add_shell_word(&file, request->output);
		message_plain("Next: pcreport %s %s", view, buffer_text(&file));
		return;
	}
	AUTO_FREE char *command = next_report(request->directory, view);

	message_plain("Next: %s", command);
}

void summary_print(const struct summary *summary, const struct destination *destination, bool kept)
{
	const struct request *request = destination->request;
	const char *file = destination_file(destination);
	const uint64_t stored = summary->samples - MIN(summary->dropped, summary->samples);

	message_plain("\nProfiling done.");
	if (kept)
		message_plain("Took %" PRIu64 " sample%s into %s.", stored, stored == 1 ? "" : "s",
			      file);
	else if (destination->displaces)
		message_plain("Took 0 samples, so nothing was kept: %s is as it was.", file);
	else
		message_plain("Took 0 samples, so nothing was kept.");
	if (kept && request->name)
		message_plain("It stays as session:%s until you remove %s.", request->name,
			      destination->named);
	print_times(summary);
	tell_of_kernel_time(summary);
	const bool mostly_waited = suggest_wall_clock(summary, request);

	if (summary->dropped)
		message_warning("the oldest %" PRIu64 " samples were dropped: raise --max-size",
				summary->dropped);
	if (summary->lost)
		message_warning("%" PRIu64 " samples were lost: give the event a larger count, or "
				"raise --cpu-buffer-size",
				summary->lost);
	if (summary->survivors.count)
		print_survivors(&summary->survivors, request);
	if (summary->has_data)
		suggest_report(summary, request);
	else if (!summary->survivors.count && !mostly_waited)
		message_plain("Samples come only from time on a CPU, and the target used too "
			      "little. Give it more work, or sample faster: -e CPU_CLOCK:50000");
}
