/* The sandbox's main loop, with its cache of open images. */
#include "daemon/sandbox/server.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "daemon/sandbox/channel.h"
#include "daemon/sandbox/confinement.h"
#include "daemon/sandbox/question.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"

/* An open image keeps its file system from being unmounted, so it is not kept for long. */
#define IDLE_LIMIT (10 * SECOND)

enum {
	MOST_QUESTIONS = 64,
	MOST_IMAGES = 96,
	CACHE_BYTES = 8 << 20,
	SMALLEST_MAPPED_BLOCK = 256 << 10,
	ORPHAN_SECONDS = 120, /* ends a stalled sandbox whose collector was killed */
};

struct cached_image {
	char *path;
	struct elf_image *image;
	int64_t used;
};

/* The most recently used comes last. */
typedef VECTOR(struct cached_image) image_cache;

static const struct question *questions[MOST_QUESTIONS];
static uint32_t question_count;

void question_register(struct question *question)
{
	assert(question_count < MOST_QUESTIONS);
	question->message_type = MESSAGE_FIRST_QUESTION + question_count;
	questions[question_count++] = question;
}

static int open_debug_file(void *context, const char *path)
{
	struct error err = { 0 };
	const int fd = file_open_regular(AT_FDCWD, path, &err);
	struct message message = { .type = MESSAGE_OPEN, .fd = -1 };

	(void)context;
	if (fd >= 0 || err.code != EACCES)
		return fd;
	buffer_add_text(&message.payload, path);
	if (channel_send(SANDBOX_SOCKET, &message, CHANNEL_NO_DEADLINE))
		channel_receive(SANDBOX_SOCKET, &message, true, CHANNEL_NO_DEADLINE);
	buffer_free(&message.payload);
	return message.fd;
}

/* Images that each slice asks about may exceed the budget, or they would be read every second. */
static void trim(image_cache *cache)
{
	const int64_t now = clock_monotonic();
	size_t bytes = 0, dropped = cache->count;

	while (dropped && cache->count - dropped < MOST_IMAGES &&
	       now - cache->items[dropped - 1].used < IDLE_LIMIT) {
		if (bytes > CACHE_BYTES && now - cache->items[dropped - 1].used > 2 * SECOND)
			break;
		bytes += elf_image_footprint(cache->items[--dropped].image);
	}
	for (size_t i = 0; i < dropped; i++) {
		free(cache->items[i].path);
		elf_image_close(cache->items[i].image);
	}
	if (dropped)
		VECTOR_SPLICE(cache, 0, dropped, 0);
}

static struct elf_image *find_image(image_cache *cache, struct cursor *question, int *fd)
{
	const struct elf_image_options options = {
		.kind = (enum image_kind)cursor_varint(question),
		.open_file = open_debug_file,
	};
	const char *path = cursor_string(question);
	const char *identity = cursor_string(question);
	struct cached_image found = { 0 };

	for (size_t i = cache->count; i-- && !found.image;) {
		if (!strcmp(cache->items[i].path, path) &&
		    !strcmp(elf_image_identity(cache->items[i].image), identity)) {
			found = cache->items[i];
			VECTOR_SPLICE(cache, i, 1, 0);
		}
	}
	if (!found.image) {
		struct error err;
		AUTO_PTR(elf_image)
		struct elf_image *image = elf_image_open(file_take(fd), path, &options, &err);

		if (!image || (*identity && strcmp(elf_image_identity(image), identity) != 0))
			return NULL;
		found = (struct cached_image){ .path = xstrdup(path), .image = TAKE(image) };
	}
	found.used = clock_monotonic();
	VECTOR_PUSH(cache, found);
	return found.image;
}

static bool answer(image_cache *cache, struct message *message, struct buffer *out)
{
	struct cursor question = cursor_over(message->payload.bytes, message->payload.size);
	AUTO_CLOSE int fd = file_take(&message->fd);

	if (message->type - MESSAGE_FIRST_QUESTION >= question_count)
		return false;
	const struct question *kind = questions[message->type - MESSAGE_FIRST_QUESTION];

	if (kind->about_file)
		return kind->about_file(fd, question, out);
	struct elf_image *image = find_image(cache, &question, &fd);

	return image && kind->about_image(image, question, out) && out->size <= LARGEST_MESSAGE;
}

static void work_until_question(void)
{
	struct pollfd socket = { .fd = SANDBOX_SOCKET, .events = POLLIN };
	struct timespec timeout;

	do {
		uint64_t soonest = UINT64_MAX;

		for (uint32_t i = 0; i < question_count; i++) {
			const int64_t due =
				questions[i]->meanwhile ? questions[i]->meanwhile() : -1;

			if ((uint64_t)due < soonest)
				soonest = (uint64_t)due;
		}
		if (soonest == UINT64_MAX)
			return;
		timeout = clock_to_timespec((int64_t)soonest);
	} while (!ppoll(&socket, 1, &timeout, NULL));
}

static void await_question(image_cache *cache)
{
	struct pollfd socket = { .fd = SANDBOX_SOCKET, .events = POLLIN };

	for (trim(cache); cache->count && !poll(&socket, 1, IDLE_LIMIT / 2 / MILLISECOND);) {
		trim(cache);
		malloc_trim(0);
	}
}

static _Noreturn void serve(void)
{
	struct message question = { .fd = -1 }, reply = { .type = MESSAGE_ANSWER, .fd = -1 };
	image_cache cache = { 0 };
	struct error err;
	const bool confined = confine_process(SANDBOX_SOCKET, &err);

	if (!confined) {
		reply.type = MESSAGE_REFUSAL;
		buffer_add_text(&reply.payload, err.message);
	}
	while (channel_send(SANDBOX_SOCKET, &reply, CHANNEL_NO_DEADLINE) && confined) {
		work_until_question();
		await_question(&cache);
		if (!channel_receive(SANDBOX_SOCKET, &question, true, CHANNEL_NO_DEADLINE))
			break;
		alarm(ORPHAN_SECONDS);
		reply.payload.size = 0;
		reply.type = answer(&cache, &question, &reply.payload) ? MESSAGE_ANSWER
								       : MESSAGE_REFUSAL;
		if (reply.type == MESSAGE_REFUSAL)
			reply.payload.size = 0;
		alarm(0);
	}
	_exit(0);
}

void inspector_serve_if_asked(int argc, char **argv)
{
	if (argc != 1 || strcmp(argv[0], SANDBOX_NAME) != 0)
		return;
	prctl(PR_SET_NAME, SANDBOX_NAME, 0L, 0L, 0L);
	/* Left to itself, malloc would raise this, and keep the symbols of every large program. */
	mallopt(M_MMAP_THRESHOLD, SMALLEST_MAPPED_BLOCK);
	serve();
}
