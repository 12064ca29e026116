/* Both ends are the same program, so numbers and structures travel as they lie in memory. */
#include "report/terminal/message.h"

#include <errno.h>
#include <sys/socket.h>

#include "lib/base/cursor.h"

/* A list of the places where a structure has text, for both packing and unpacking it. */
#define SUBJECT_TEXTS(subject) &(subject).option, &(subject).symbol, &(subject).image
#define PANE_TEXTS(pane) &(pane).title, &(pane).heading, &(pane).session
#define LINE_TEXTS(line)                                                                           \
	&(line).figures, &(line).name, &(line).symbol, &(line).image, &(line).host, &(line).terms

static void pack_texts(const char *const *const *places, size_t count, struct buffer *out)
{
	for (size_t i = 0; i < count; i++) {
		buffer_add_byte(out, *places[i] != NULL);
		if (*places[i])
			buffer_add(out, *places[i], strlen(*places[i]) + 1);
	}
}

static void unpack_texts(struct cursor *in, const char **const *places, size_t count)
{
	for (size_t i = 0; i < count; i++)
		*places[i] = cursor_u8(in) ? cursor_string(in) : NULL;
}

static void pack_list(const text_list *list, struct buffer *out)
{
	buffer_add_varint(out, list->count);
	VECTOR_EACH(text, list)
		buffer_add(out, *text, strlen(*text) + 1);
}

static void unpack_list(struct cursor *in, text_list *list)
{
	for (uint64_t left = cursor_varint(in); left; left--)
		VECTOR_PUSH(list, xstrdup(cursor_string(in)));
}

void pane_order_free(struct pane_order *order)
{
	text_list_free(&order->arguments);
}

void pane_order_pack(const struct pane_order *order, struct buffer *out)
{
	const char *const *const texts[] = { SUBJECT_TEXTS(order->subject) };

	buffer_add_varint(out, order->reading);
	buffer_add_varint(out, order->width);
	buffer_add_varint(out, order->subject.kind);
	pack_texts(texts, COUNT_OF(texts), out);
	pack_list(&order->arguments, out);
}

void pane_order_unpack(struct pane_order *order, const struct buffer *message)
{
	struct cursor in = cursor_over(message->bytes, message->size);
	const char **const texts[] = { SUBJECT_TEXTS(order->subject) };

	*order = (struct pane_order){ .reading = cursor_varint(&in) };
	order->width = cursor_varint(&in);
	order->subject.kind = (enum pane_kind)cursor_varint(&in);
	unpack_texts(&in, texts, COUNT_OF(texts));
	unpack_list(&in, &order->arguments);
}

void answer_pack_pane(const struct pane *pane, struct buffer *out)
{
	const char *const *const texts[] = { PANE_TEXTS(*pane) };

	buffer_add_byte(out, true);
	buffer_add(out, &pane->facts, sizeof pane->facts);
	buffer_add_varint(out, pane->cursor);
	buffer_add_varint(out, pane->top);
	pack_texts(texts, COUNT_OF(texts), out);
	pack_list(&pane->verdict, out);
	pack_list(&pane->notes, out);
	VECTOR_EACH(line, &pane->lines) {
		const char *const *const line_texts[] = { LINE_TEXTS(*line) };

		buffer_add(out, line, sizeof *line);
		pack_texts(line_texts, COUNT_OF(line_texts), out);
	}
}

void answer_pack_failure(const struct error *err, struct buffer *out)
{
	buffer_add_byte(out, false);
	buffer_add(out, err->message, strlen(err->message) + 1);
}

bool answer_unpack(const struct buffer *message, struct pane *pane, struct error *err)
{
	const char **const texts[] = { PANE_TEXTS(*pane) };

	pane->message = xmemdup(message->bytes, message->size);
	struct cursor in = cursor_over(pane->message, message->size);

	if (!cursor_u8(&in))
		return fail(err, "%s", cursor_string(&in));
	cursor_copy(&in, &pane->facts, sizeof pane->facts);
	pane->cursor = cursor_varint(&in);
	pane->top = cursor_varint(&in);
	unpack_texts(&in, texts, COUNT_OF(texts));
	unpack_list(&in, &pane->verdict);
	unpack_list(&in, &pane->notes);
	while (in.left) {
		struct pane_line line;
		const char **const line_texts[] = { LINE_TEXTS(line) };

		cursor_copy(&in, &line, sizeof line);
		unpack_texts(&in, line_texts, COUNT_OF(line_texts));
		VECTOR_PUSH(&pane->lines, line);
	}
	return true;
}

static bool transfer(int channel, void *bytes, size_t size, bool sends)
{
	for (uint8_t *at = bytes; size;) {
		const ssize_t done =
			sends ? send(channel, at, size, MSG_NOSIGNAL) : recv(channel, at, size, 0);

		if (done < 0 && errno == EINTR)
			continue;
		if (done <= 0)
			return false;
		at += done;
		size -= (size_t)done;
	}
	return true;
}

bool message_send(int channel, const struct buffer *message)
{
	size_t size = message->size;

	return transfer(channel, &size, sizeof size, true) &&
	       transfer(channel, message->bytes, size, true);
}

bool message_receive(int channel, struct buffer *message)
{
	size_t size;

	message->size = 0;
	return transfer(channel, &size, sizeof size, false) &&
	       transfer(channel, buffer_extend(message, size), size, false);
}
