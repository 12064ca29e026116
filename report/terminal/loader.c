/*
 * Workers are processes that are forked when first needed. Unlike a thread, a process can be ended
 * in the middle of work that nobody wants any more, and a fault in it does not take the screen
 * down. Each leads a process group, so that its objdump ends with it.
 */
#include "report/terminal/loader.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"

enum {
	/* The answers that were used longest ago are dropped to stay within both limits. */
	MOST_ANSWERS = 256,
	MOST_ANSWER_BYTES = 64 << 20,
	/* More than are wished for at once, or large answers would push each other out for ever. */
	FEWEST_ANSWERS = 16,
};

static struct worker *worker_for(struct loader *loader, const struct pane_order *order)
{
	return &loader->workers[subject_is_code(&order->subject)        ? WORKER_CODE
				: subject_needs_stacks(&order->subject) ? WORKER_STACKS
									: WORKER_LISTS];
}

static bool are_equal(const struct buffer *a, const struct buffer *b)
{
	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

static void drop_oldest_answer(struct loader *loader)
{
	buffer_free(&loader->answers.items->order);
	buffer_free(&loader->answers.items->answer);
	VECTOR_SPLICE(&loader->answers, 0, 1, 0);
}

/* Takes both buffers over. */
static void keep_answer(struct loader *loader, struct buffer *order, struct buffer *answer,
			int64_t began)
{
	size_t bytes = 0;

	VECTOR_EACH(kept, &loader->answers)
		bytes += kept->answer.size;
	while (loader->answers.count >= MOST_ANSWERS ||
	       (loader->answers.count >= FEWEST_ANSWERS && bytes > MOST_ANSWER_BYTES)) {
		bytes -= loader->answers.items->answer.size;
		drop_oldest_answer(loader);
	}
	VECTOR_PUSH(&loader->answers,
		    (struct kept_answer){ *order, *answer, clock_monotonic() - began });
	*order = *answer = (struct buffer){ 0 };
}

static const struct kept_answer *find_packed(struct loader *loader, const struct buffer *order)
{
	for (size_t i = loader->answers.count; i-- > 0;) {
		const struct kept_answer kept = loader->answers.items[i];

		if (!are_equal(&kept.order, order))
			continue;
		VECTOR_SPLICE(&loader->answers, i, 1, 0);
		VECTOR_PUSH(&loader->answers, kept);
		return &loader->answers.items[loader->answers.count - 1];
	}
	return NULL;
}

const struct kept_answer *loader_find(struct loader *loader, const struct pane_order *order)
{
	AUTO(buffer_free) struct buffer packed = { 0 };

	pane_order_pack(order, &packed);
	return find_packed(loader, &packed);
}

static void make_answer(const struct loader *loader, const struct pane_order *order,
			struct buffer *out)
{
	AUTO(pane_free) struct pane pane;
	struct error err;

	pane_init(&pane, &order->subject, order->width);
	if (subject_is_code(&order->subject) ? pane_fill_with_code(&pane, &order->arguments, &err)
					     : loader->fill(loader->context, order, &pane, &err))
		answer_pack_pane(&pane, out);
	else
		answer_pack_failure(&err, out);
}

void loader_answer_here(struct loader *loader, const struct pane_order *order)
{
	const int64_t began = clock_monotonic();
	struct buffer packed = { 0 }, answer = { 0 };

	pane_order_pack(order, &packed);
	make_answer(loader, order, &answer);
	keep_answer(loader, &packed, &answer, began);
}

/* It leaves by _exit, since the handlers and buffers that it inherited are the browser's. */
static _Noreturn void serve(struct loader *loader, int channel)
{
	struct buffer packed = { 0 }, answer = { 0 };
	sigset_t none;

	for (size_t i = 0; i < WORKER_COUNT; i++)
		if (loader->workers[i].pid)
			close(loader->workers[i].channel);
	signal(SIGTERM, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	while (message_receive(channel, &packed)) {
		AUTO(pane_order_free) struct pane_order order;

		pane_order_unpack(&order, &packed);
		answer.size = 0;
		make_answer(loader, &order, &answer);
		message_send(channel, &answer);
	}
	_exit(0);
}

static bool start_worker(struct loader *loader, struct worker *worker, struct error *err)
{
	sigset_t ending, before;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno(err, "cannot make a socket");
	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];

	/* Until the worker has dropped the browser's handler, that would swallow a SIGTERM. */
	sigemptyset(&ending);
	sigaddset(&ending, SIGTERM);
	sigprocmask(SIG_BLOCK, &ending, &before);
	const pid_t pid = fork();

	if (!pid) {
		file_close(&ours);
		serve(loader, theirs);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (pid < 0)
		return fail_errno(err, "cannot start a process");
	setpgid(pid, pid);
	worker->pid = pid;
	worker->channel = file_take(&ours);
	return true;
}

/* SIGTERM spares the process that removes the worker's scratch directory, if it has one. */
static void stop_worker(struct worker *worker)
{
	buffer_free(&worker->task);
	if (!worker->pid)
		return;
	kill(-worker->pid, SIGTERM);
	file_close(&worker->channel);
	TEMP_FAILURE_RETRY(waitpid(worker->pid, NULL, 0));
	worker->pid = 0;
}

void loader_drop_wishes(struct loader *loader)
{
	for (size_t i = 0; i < WORKER_COUNT; i++) {
		VECTOR_EACH(wish, &loader->workers[i].wishes)
			buffer_free(wish);
		VECTOR_FREE(&loader->workers[i].wishes);
	}
}

void loader_drop_answers(struct loader *loader)
{
	while (loader->answers.count)
		drop_oldest_answer(loader);
	VECTOR_FREE(&loader->answers);
}

void loader_free(struct loader *loader)
{
	for (size_t i = 0; i < WORKER_COUNT; i++)
		stop_worker(&loader->workers[i]);
	loader_drop_wishes(loader);
	loader_drop_answers(loader);
}

void loader_wish(struct loader *loader, const struct pane_order *order)
{
	struct worker *worker = worker_for(loader, order);
	struct buffer packed = { 0 };

	pane_order_pack(order, &packed);
	if (are_equal(&packed, &worker->task) || find_packed(loader, &packed))
		buffer_free(&packed);
	else
		VECTOR_PUSH(&worker->wishes, packed);
}

/*
 * A worker that is busy with another pane is stopped, so that this one is made at once. The worker
 * for stacks is left to finish, because it would lose the profile that it has read.
 */
void loader_insist(struct loader *loader, const struct pane_order *order)
{
	struct worker *worker = worker_for(loader, order);

	loader_drop_wishes(loader);
	loader_wish(loader, order);
	if (worker->wishes.count && worker->task.size && worker != &loader->workers[WORKER_STACKS])
		stop_worker(worker);
}

static void fail_task(struct loader *loader, struct worker *worker, const struct error *err)
{
	struct buffer answer = { 0 };

	answer_pack_failure(err, &answer);
	keep_answer(loader, &worker->task, &answer, worker->began);
}

void loader_start_work(struct loader *loader, struct pollfd watched[WORKER_COUNT])
{
	for (size_t i = 0; i < WORKER_COUNT; i++) {
		struct worker *worker = &loader->workers[i];
		struct error err;

		while (!worker->task.size && worker->wishes.count) {
			worker->task = *worker->wishes.items;
			worker->began = clock_monotonic();
			VECTOR_SPLICE(&worker->wishes, 0, 1, 0);
			/* A worker that has died is noticed when its answer is collected. */
			if (worker->pid || start_worker(loader, worker, &err))
				message_send(worker->channel, &worker->task);
			else
				fail_task(loader, worker, &err);
		}
		watched[i] = (struct pollfd){ worker->task.size ? worker->channel : -1, POLLIN, 0 };
	}
}

void loader_collect(struct loader *loader)
{
	for (size_t i = 0; i < WORKER_COUNT; i++) {
		struct worker *worker = &loader->workers[i];
		AUTO(buffer_free) struct buffer answer = { 0 };
		struct error err;

		if (!worker->task.size ||
		    poll(&(struct pollfd){ worker->channel, POLLIN, 0 }, 1, 0) <= 0)
			continue;
		if (message_receive(worker->channel, &answer)) {
			keep_answer(loader, &worker->task, &answer, worker->began);
			continue;
		}
		fail(&err, "The report ended early: run its command to see why");
		fail_task(loader, worker, &err);
		stop_worker(worker);
	}
}
