/*
 * Each frame is a whole report: the session is opened, read and closed again, so that it can be
 * saved or reset meanwhile, and times such as since:10s move along.
 */
#include "report/cli/watch.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/message.h"
#include "report/cli/job.h"
#include "report/profile/escape.h"
#include "report/profile/time_text.h"

/* The alternate screen, with no cursor and no wrapping of long lines. */
#define ENTER_SCREEN "\033[?1049h\033[?25l\033[?7l"
#define LEAVE_SCREEN "\033[?7h\033[?25h\033[?1049l"
#define TO_TOP "\033[H"
#define CLEAR_LINE "\033[K"
#define CLEAR_BELOW "\033[J"
#define REVERSED "\033[7m"
#define PLAIN "\033[m"

struct screen {
	bool is_terminal, has_keys;
	struct termios saved;
};

struct frame {
	char *report;
	text_list messages;
};

static void frame_free(struct frame *frame)
{
	free(frame->report);
	text_list_free(&frame->messages);
}

static void screen_enter(struct screen *screen)
{
	screen->is_terminal = isatty(STDOUT_FILENO);
	screen->has_keys = screen->is_terminal && tcgetpgrp(STDIN_FILENO) == getpgrp() &&
			   !tcgetattr(STDIN_FILENO, &screen->saved);
	if (screen->has_keys) {
		struct termios raw = screen->saved;

		raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
		raw.c_cc[VMIN] = 1;
		tcsetattr(STDIN_FILENO, TCSANOW, &raw);
	}
	if (screen->is_terminal)
		fputs(ENTER_SCREEN, stdout);
}

static void screen_leave(const struct screen *screen)
{
	if (screen->is_terminal)
		fputs(LEAVE_SCREEN, stdout);
	fflush(stdout);
	if (screen->has_keys)
		tcsetattr(STDIN_FILENO, TCSANOW, &screen->saved);
}

static void compose(struct frame *frame, const struct command_line *line)
{
	AUTO(job_free) struct job job = { 0 };
	struct error err;
	size_t size;
	FILE *out = open_memstream(&frame->report, &size);

	if (!out)
		fail_errno(&err, "cannot draw the report");
	if (out && job_plan(&job, line, &err) && job_load(&job, &err) && job_write(&job, out, &err))
		job_list_messages(&job, &frame->messages);
	else
		text_split(&frame->messages, err.message, '\n');
	if (out)
		fclose(out);
}

/* Starts a new line of the screen, holding as much of the text as fits. */
static void add_line(struct buffer *page, const char *text, size_t width)
{
	size_t column = 0;

	buffer_add_text(page, "\r\n" CLEAR_LINE);
	for (; *text && *text != '\n'; text++) {
		column += *text == '\t' ? 8 - column % 8 : (*text & 0xc0) != 0x80;
		if (column > width)
			break;
		buffer_add_byte(page, (uint8_t)*text);
	}
}

static void add_title(struct buffer *page, const struct report_options *options, size_t width)
{
	AUTO_FREE char *title =
		xasprintf("%s  every %s, q quits  %s", time_text(clock_wall(), "%H:%M:%S").text,
			  duration_text(options->watch_interval).text, options->command_line);

	buffer_add_text(page, TO_TOP REVERSED);
	escape_field(page, title, width);
	buffer_add_text(page, PLAIN);
}

/* Warnings come first, where a long report cannot push them out of sight. */
static void draw(const struct frame *frame, const struct report_options *options)
{
	AUTO(buffer_free) struct buffer page = { 0 };
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || !size.ws_row || !size.ws_col)
		size = (struct winsize){ .ws_row = 24, .ws_col = 80 };
	const size_t messages = MIN(frame->messages.count, size.ws_row / 4U);
	const char *line = frame->report ?: "";

	add_title(&page, options, size.ws_col);
	for (size_t i = 0; i < messages; i++) {
		AUTO(buffer_free) struct buffer safe = { 0 };

		text_add_printable(&safe, frame->messages.items[i]);
		add_line(&page, buffer_text(&safe), size.ws_col);
	}
	size_t row = 1 + messages;

	for (; *line && row < size.ws_row; row++) {
		add_line(&page, line, size.ws_col);
		line = strchrnul(line, '\n');
		line += *line == '\n';
	}
	if (row < size.ws_row)
		buffer_add_text(&page, "\r\n" CLEAR_BELOW);
	flush_buffer(&page, stdout);
}

static void print(const struct frame *frame)
{
	if (frame->report && *frame->report)
		printf("%s\n", frame->report);
	VECTOR_EACH(message, &frame->messages)
		message_plain("%s", *message);
}

/* Returns at the next redraw; false to quit. A key or a resize redraws at once. */
static bool wait_for_redraw(struct screen *screen, int signals, int64_t interval)
{
	struct pollfd sources[] = { { .fd = signals, .events = POLLIN },
				    { .fd = screen->has_keys ? STDIN_FILENO : -1,
				      .events = POLLIN } };
	struct signalfd_siginfo received;
	char keys[64];

	if (poll(sources, COUNT_OF(sources), (int)MIN(interval / MILLISECOND, INT_MAX)) <= 0)
		return true;
	if (sources[1].revents) {
		const ssize_t count = read(STDIN_FILENO, keys, sizeof keys);

		return count > 0 && !memchr(keys, 'q', (size_t)count);
	}
	if (read(signals, &received, sizeof received) != sizeof received)
		return false;
	if (received.ssi_signo != SIGTSTP)
		return received.ssi_signo == SIGWINCH;
	screen_leave(screen);
	raise(SIGSTOP);
	screen_enter(screen);
	return true;
}

bool watch(const struct command_line *line, struct error *err)
{
	const struct report_options *options = &line->options;
	static const int handled[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH };
	struct screen screen;
	sigset_t set;
	bool written;

	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(handled); i++)
		sigaddset(&set, handled[i]);
	AUTO_CLOSE int signals = signalfd(-1, &set, SFD_CLOEXEC);

	if (signals < 0 || sigprocmask(SIG_BLOCK, &set, NULL))
		return fail_errno(err, "cannot wait for signals");
	screen_enter(&screen);
	do {
		AUTO(frame_free) struct frame frame = { 0 };

		compose(&frame, line);
		if (screen.is_terminal)
			draw(&frame, options);
		else
			print(&frame);
		written = !fflush(stdout) || fail_errno(err, "cannot write the report");
	} while (written && wait_for_redraw(&screen, signals, options->watch_interval));
	screen_leave(&screen);
	return written;
}
