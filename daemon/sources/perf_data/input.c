#include "daemon/sources/perf_data/input.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"

enum {
	READ_SIZE = 128 << 10
};

struct input input_over(int fd, const volatile sig_atomic_t *cancelled)
{
	return (struct input){ .fd = fd, .end = INPUT_ENDLESS, .cancelled = cancelled };
}

void input_close(struct input *input)
{
	file_close(&input->fd);
	buffer_free(&input->held);
}

static void drop_consumed(struct input *input)
{
	struct buffer *held = &input->held;

	if (!input->consumed)
		return;
	held->size -= input->consumed;
	memmove(held->bytes, held->bytes + input->consumed, held->size);
	input->consumed = 0;
}

static bool read_more(struct input *input, bool *ended, struct error *err)
{
	drop_consumed(input);
	const size_t wanted = MIN(READ_SIZE, input->end - input->position - input->held.size);
	void *room = buffer_extend(&input->held, wanted);
	const bool cancelled = input->cancelled && *input->cancelled;
	const ssize_t got = cancelled ? 0 : read(input->fd, room, wanted);

	input->held.size -= wanted - (size_t)MAX(got, 0);
	*ended = got == 0;
	if (cancelled)
		return fail(err, "interrupted");
	return got >= 0 || errno == EINTR || fail_errno(err, "cannot read");
}

bool input_peek(struct input *input, size_t size, struct cursor *bytes, struct error *err)
{
	for (bool ended = false; !ended && input->held.size - input->consumed < size;)
		if (!read_more(input, &ended, err))
			return false;
	*bytes = cursor_over(input->held.bytes, input->held.size);
	cursor_bytes(bytes, input->consumed);
	return true;
}

void input_consume(struct input *input, size_t size)
{
	input->consumed += size;
	input->position += size;
}

/* Consumes up to `size` bytes, and writes them to `copy` unless that is negative. */
static bool pass_over(struct input *input, uint64_t size, int copy, struct error *err)
{
	while (size) {
		struct cursor bytes;

		if (!input_peek(input, 1, &bytes, err))
			return false;
		const size_t step = MIN(bytes.left, size);

		if (!step)
			break;
		if (copy >= 0 && !file_write_all(copy, bytes.at, step, err))
			return false;
		input_consume(input, step);
		size -= step;
	}
	return true;
}

bool input_skip(struct input *input, uint64_t size, struct error *err)
{
	return pass_over(input, size, -1, err);
}

bool input_make_seekable(struct input *input, uint64_t *size, struct error *err)
{
	struct stat status;

	if (fstat(input->fd, &status) == 0 && S_ISREG(status.st_mode)) {
		*size = (uint64_t)status.st_size;
		return true;
	}
	/* Not a temporary file: samples can hold copies of stacks. */
	AUTO_CLOSE int copy = memfd_create("perf.data", MFD_CLOEXEC);

	if (copy < 0)
		return fail_errno(err, "cannot hold the input in memory");
	if (!pass_over(input, INPUT_ENDLESS, copy, err))
		return false;
	*size = input->position;
	file_close(&input->fd);
	input->fd = file_take(&copy);
	return true;
}

bool input_select(struct input *input, uint64_t start, uint64_t end, struct error *err)
{
	input->held.size = input->consumed = 0;
	input->position = start;
	input->end = end;
	return lseek(input->fd, (off_t)start, SEEK_SET) >= 0 || fail_errno(err, "cannot seek");
}
