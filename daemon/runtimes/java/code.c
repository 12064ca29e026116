#include "daemon/runtimes/java/code.h"

#include "daemon/runtimes/java/memory.h"

#define WRITE_LIST(out, list)                                                                      \
	do {                                                                                       \
		buffer_add_varint(out, (list)->count);                                             \
		buffer_add(out, (list)->items, (list)->count * sizeof *(list)->items);             \
	} while (0)

#define READ_LIST(in, list)                                                                        \
	do {                                                                                       \
		const uint64_t count_ = cursor_varint(in);                                         \
		const void *items_ = cursor_array(in, count_, sizeof *(list)->items);              \
		if (items_ && count_) {                                                            \
			VECTOR_SPLICE(list, 0, 0, count_);                                         \
			memcpy((list)->items, items_, count_ * sizeof *(list)->items);             \
		}                                                                                  \
	} while (0)

void java_code_free(struct java_code *code)
{
	VECTOR_FREE(&code->methods);
	VECTOR_FREE(&code->scopes);
	VECTOR_FREE(&code->points);
	VECTOR_FREE(&code->spans);
	VECTOR_FREE(&code->text);
}

uint32_t java_code_add_text(struct java_code *code, const char *text)
{
	const size_t offset = code->text.count, length = strnlen(text, JVM_LONGEST_NAME);

	VECTOR_SPLICE(&code->text, offset, 0, length + 1);
	memcpy(code->text.items + offset, text, length);
	code->text.items[offset + length] = '\0';
	return (uint32_t)offset;
}

void java_code_write(const struct java_code *code, struct buffer *out)
{
	buffer_add(out, &code->header, sizeof code->header);
	WRITE_LIST(out, &code->methods);
	WRITE_LIST(out, &code->scopes);
	WRITE_LIST(out, &code->points);
	WRITE_LIST(out, &code->spans);
	WRITE_LIST(out, &code->text);
}

static bool is_text(const struct java_code *code, uint32_t offset, size_t shortest)
{
	if (offset >= code->text.count)
		return false;
	const size_t length = strnlen(code->text.items + offset, JVM_LONGEST_NAME + 1);

	return length >= shortest && length <= JVM_LONGEST_NAME;
}

static bool is_sound(const struct java_code *code)
{
	if (code->header.start >= code->header.end || !code->text.count ||
	    code->text.items[code->text.count - 1] || !is_text(code, 0, 1))
		return false;
	VECTOR_EACH(method, &code->methods)
		if (!is_text(code, method->name, 1) || !is_text(code, method->file, 0))
			return false;
	VECTOR_EACH(scope, &code->scopes)
		if (scope->method >= code->methods.count ||
		    (scope->caller != JAVA_NO_SCOPE && scope->caller >= scope - code->scopes.items))
			return false;
	VECTOR_EACH(point, &code->points)
		if (point->scope >= code->scopes.count)
			return false;
	return true;
}

bool java_code_read(struct java_code *code, struct cursor *in)
{
	cursor_copy(in, &code->header, sizeof code->header);
	READ_LIST(in, &code->methods);
	READ_LIST(in, &code->scopes);
	READ_LIST(in, &code->points);
	READ_LIST(in, &code->spans);
	READ_LIST(in, &code->text);
	return !in->overrun && is_sound(code);
}

static size_t points_up_to(const struct java_code *code, uint64_t address)
{
	return COUNT_UP_TO(code->points.items, code->points.count, end,
			   address - code->header.start);
}

uint32_t java_code_scope_at(const struct java_code *code, uint64_t address)
{
	const size_t next = points_up_to(code, address);

	if (!code->scopes.count)
		return JAVA_NO_SCOPE;
	return next < code->points.count && !java_code_span_at(code, address)
		       ? code->points.items[next].scope
		       : 0;
}

bool java_code_returns_to(const struct java_code *code, uint64_t address)
{
	const size_t next = points_up_to(code, address);

	if (!code->points.count)
		return code->header.frame_words;
	return next && code->points.items[next - 1].end == address - code->header.start;
}

const struct java_span *java_code_span_at(const struct java_code *code, uint64_t address)
{
	const uint64_t offset = address - code->header.start;

	VECTOR_EACH(span, &code->spans)
		if (offset >= span->start && offset < span->end)
			return span;
	return NULL;
}
