#include "daemon/pcprofd/log.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "daemon/pcprofd/shared/private_file.h"
#include "lib/base/file.h"
#include "lib/base/thread.h"
#include "lib/store/directory.h"

enum {
	LARGEST_LOG = 256 * 1024,
	KEPT_BYTES = LARGEST_LOG / 2,
	LONGEST_LINE = 4096,
};

char *log_path(const char *directory)
{
	return xasprintf("%s/samples/pcprofd.log", directory);
}

bool log_open(struct log *log, const char *directory, const struct session_options *store,
	      struct error *err)
{
	AUTO_FREE char *path = log_path(directory);
	AUTO_CLOSE int fd = private_file_open(path, O_CREAT | O_APPEND, err);

	if (fd < 0 || !session_grant_access(fd, store, err))
		return false;
	/* What a library or a crash prints then lands in the log too. */
	if (!log->echo && dup2(fd, STDERR_FILENO) < 0)
		return fail_errno(err, "cannot write to %s", path);
	HOLD(&log->mutex);

	file_close(&log->fd);
	log->fd = file_take(&fd);
	return true;
}

void log_close(struct log *log)
{
	file_close(&log->fd);
}

static void make_room(int fd, size_t wanted)
{
	const off_t size = lseek(fd, 0, SEEK_END);

	if (size + (off_t)wanted <= LARGEST_LOG)
		return;
	AUTO_FREE char *tail = xcalloc(KEPT_BYTES, 1);
	const ssize_t got = pread(fd, tail, KEPT_BYTES, size - KEPT_BYTES);
	const char *newline = got > 0 ? memchr(tail, '\n', (size_t)got) : NULL;

	if (!ftruncate(fd, 0) && newline)
		file_write_all(fd, newline + 1, (size_t)(tail + got - newline - 1), NULL);
}

static void append(struct log *log, const struct buffer *line)
{
	HOLD(&log->mutex);

	if (log->fd >= 0) {
		make_room(log->fd, line->size);
		file_write_all(log->fd, line->bytes, line->size, NULL);
	}
}

void log_trim(struct log *log)
{
	append(log, &(struct buffer){ 0 });
}

void log_line(struct log *log, const char *format, ...)
{
	AUTO(buffer_free) struct buffer line = { 0 };
	char stamp[sizeof "2000-01-01T00:00:00Z "], text[LONGEST_LINE];
	struct tm now = { 0 };
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	gmtime_r(&(time_t){ time(NULL) }, &now);
	const size_t stamp_size = strftime(stamp, sizeof stamp, "%FT%TZ ", &now);

	buffer_add(&line, stamp, stamp_size);
	text_add_printable(&line, text);
	buffer_add_byte(&line, '\n');
	append(log, &line);
	if (log->echo)
		fputs(buffer_text(&line) + stamp_size, stderr);
}
