#include "daemon/runtimes/python/interpreter.h"

#include <inttypes.h>
#include <sys/param.h>

#include "lib/image/elf/exports.h"

enum {
	LONGEST_LOOP = 1 << 20,
	FEWEST_COLD_JUMPS = 16,
	/* Cold code that follows the last jump into it is no longer than this. */
	COLD_TAIL = 512,
};

enum export {
	CODE_TYPE,
	FRAME_TYPE,
	STRING_TYPE,
	BYTES_TYPE,
	RUNTIME,
	LOOP,
	VERSION,
	IN_EVERY_VERSION,
	SINCE_3_9,
	SINCE_3_10,
	ONLY_FREE_THREADED,
	ONLY_DEBUG,
	EXPORT_COUNT
};

static const char *const export_names[EXPORT_COUNT] = {
	[CODE_TYPE] = "PyCode_Type",
	[FRAME_TYPE] = "PyFrame_Type",
	[STRING_TYPE] = "PyUnicode_Type",
	[BYTES_TYPE] = "PyBytes_Type",
	[RUNTIME] = "_PyRuntime",
	[LOOP] = "_PyEval_EvalFrameDefault",
	[VERSION] = "Py_Version",
	[IN_EVERY_VERSION] = "PyEval_EvalFrameEx",
	[SINCE_3_9] = "PyFrame_GetCode",
	[SINCE_3_10] = "Py_NewRef",
	[ONLY_FREE_THREADED] = "_Py_MergeZeroLocalRefcount",
	[ONLY_DEBUG] = "_Py_NegativeRefcount",
};

typedef VECTOR(uint64_t) offset_list;

static uint64_t initial_word(struct elf_image *image, uint64_t address)
{
	AUTO(buffer_free) struct buffer bytes = { 0 };

	elf_image_read(image, address, sizeof(uint64_t), &bytes);
	struct cursor cursor = cursor_over(bytes.bytes, bytes.size);

	return cursor_u64(&cursor);
}

static uint64_t find_minor_version(struct elf_image *image, const struct elf_export *exports)
{
	if (exports[VERSION].address)
		return initial_word(image, exports[VERSION].address) >> 16 & 0xff;
	if (exports[SINCE_3_10].address)
		return 10;
	return exports[SINCE_3_9].address ? 9 : 0;
}

static enum python_build classify(const struct elf_export *exports, uint64_t minor)
{
	enum {
		SMALLEST_64_BIT_TYPE = 384
	};

	if (!exports[IN_EVERY_VERSION].address)
		return PYTHON_ABSENT;
	if (!python_layout(minor) || !exports[RUNTIME].address || exports[LOOP].size > LONGEST_LOOP)
		return PYTHON_UNKNOWN_VERSION;
	if (exports[CODE_TYPE].size < SMALLEST_64_BIT_TYPE)
		return PYTHON_32_BIT;
	if (exports[ONLY_FREE_THREADED].address)
		return PYTHON_FREE_THREADED;
	return exports[ONLY_DEBUG].address ? PYTHON_DEBUG_BUILD : PYTHON_KNOWN;
}

/* Any bytes that read as a long x86 jump count. Most of the false ones lead out of the image. */
static void list_jumps_out(struct elf_image *image, struct python_range loop, offset_list *targets)
{
	AUTO(buffer_free) struct buffer code = { 0 };

	elf_image_read(image, loop.start, loop.size, &code);
	for (size_t i = 1; i + 1 + sizeof(int32_t) <= code.size; i++) {
		struct cursor operand = cursor_over(code.bytes + i + 1, sizeof(int32_t));
		const uint64_t next = loop.start + i + 1 + sizeof(int32_t);
		const uint64_t target = next + (uint64_t)(int32_t)cursor_u32(&operand);
		uint64_t offset;

		if ((code.bytes[i] == 0xe9 ||
		     (code.bytes[i - 1] == 0x0f && code.bytes[i] >> 4 == 8)) &&
		    !python_range_holds(loop, target) &&
		    segment_list_offset(elf_image_segments(image), target, &offset))
			VECTOR_PUSH(targets, offset);
	}
}

static struct unwind_row row_at(struct elf_image *image, uint64_t offset)
{
	AUTO_VECTOR unwind_row_list rows = { 0 };

	elf_image_unwind_rows(image, offset, &rows);
	return rows.items[COUNT_UP_TO(rows.items, rows.count, start, offset) - 1];
}

static bool continues(const struct unwind_row *a, const struct unwind_row *b)
{
	return a->kind == b->kind && a->cfa_register == b->cfa_register &&
	       a->cfa_offset == b->cfa_offset && a->saved == b->saved;
}

static int compare_offsets(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/*
 * GCC moves rarely run code into a function of its own, which has no name in a stripped file. It is
 * where most jumps out of the loop lead, and it goes on for as long as its frame stays the same.
 */
static struct python_range find_cold_loop(struct elf_image *image, struct python_range loop)
{
	AUTO_VECTOR offset_list targets = { 0 };

	list_jumps_out(image, loop, &targets);
	if (targets.count < FEWEST_COLD_JUMPS)
		return (struct python_range){ 0 };
	VECTOR_SORT(&targets, compare_offsets);
	size_t first = targets.count / 2, last = first;
	const struct unwind_row middle = row_at(image, targets.items[first]);
	struct unwind_row low = middle, high = middle;

	for (; first && targets.items[first] - targets.items[first - 1] < UNWIND_PAGE; first--) {
		const uint64_t target = targets.items[first - 1];

		if (target < low.start && (low = row_at(image, target), !continues(&low, &middle)))
			break;
	}
	for (; last + 1 < targets.count &&
	       targets.items[last + 1] - targets.items[last] < UNWIND_PAGE;
	     last++) {
		const uint64_t target = targets.items[last + 1];

		if (target >= high.end &&
		    (high = row_at(image, target), !continues(&high, &middle)))
			break;
	}
	const uint64_t start = targets.items[first], end = targets.items[last];

	if (last - first < FEWEST_COLD_JUMPS)
		return (struct python_range){ 0 };
	return (struct python_range){
		segment_list_address(elf_image_segments(image), start),
		MIN(row_at(image, end).end, end + COLD_TAIL) - start,
	};
}

static struct python_lists find_lists(struct elf_image *image, uint64_t minor, uint64_t runtime)
{
	if (minor < PYTHON_HAS_DEBUG_OFFSETS)
		return python_layout(minor)->lists;
	return (struct python_lists){
		.interpreters_head = initial_word(image, runtime + DEBUG_INTERPRETERS_HEAD),
		.interpreter_next = initial_word(image, runtime + DEBUG_INTERPRETER_NEXT),
		.threads_head = initial_word(image, runtime + DEBUG_THREADS_HEAD),
	};
}

static bool answer_interpreter(struct elf_image *image, struct cursor question,
			       struct buffer *answer)
{
	struct elf_export exports[EXPORT_COUNT];
	uint64_t loop_offset = 0;

	(void)question;
	for (size_t i = 0; i < EXPORT_COUNT; i++)
		exports[i] = (struct elf_export){ .name = export_names[i] };
	elf_image_find_exports(image, exports, EXPORT_COUNT);
	const uint64_t minor = find_minor_version(image, exports);
	struct python_interpreter found = {
		.build = classify(exports, minor),
		.minor = minor,
		.runtime = exports[RUNTIME].address,
		.code_type = exports[CODE_TYPE].address,
		.frame_type = exports[FRAME_TYPE].address,
		.string_type = exports[STRING_TYPE].address,
		.bytes_type = exports[BYTES_TYPE].address,
		.loop = { exports[LOOP].address, exports[LOOP].size },
	};

	if (found.build == PYTHON_KNOWN) {
		found.lists = find_lists(image, minor, found.runtime);
		found.cold_loop = find_cold_loop(image, found.loop);
	}
	segment_list_offset(elf_image_segments(image), found.loop.start, &loop_offset);
	python_interpreter_move(&found, loop_offset - found.loop.start);
	buffer_add(answer, &found, sizeof found);
	return true;
}

SANDBOX_QUESTION(interpreter_question, .about_image = answer_interpreter)

struct python_interpreter python_interpreter_ask(struct sandbox *sandbox,
						 const struct binary *binary)
{
	const struct asked_file file = binary_asked_file(binary, binary->file);
	struct buffer *question = sandbox_question(sandbox);
	struct python_interpreter found = { 0 };
	struct cursor answer;

	buffer_add_varint(question, file.kind);
	channel_add_string(question, file.path);
	channel_add_string(question, file.identity);
	if (sandbox_ask(sandbox, &interpreter_question, file.fd, file.path, &answer))
		cursor_copy(&answer, &found, sizeof found);
	if (found.build >= PYTHON_BUILD_COUNT ||
	    (found.build == PYTHON_KNOWN && !python_layout(found.minor)))
		found.build = PYTHON_ABSENT;
	return found;
}

void python_interpreter_move(struct python_interpreter *interpreter, uint64_t distance)
{
	interpreter->runtime += distance;
	interpreter->code_type += distance;
	interpreter->frame_type += distance;
	interpreter->string_type += distance;
	interpreter->bytes_type += distance;
	interpreter->loop.start += distance;
	interpreter->cold_loop.start += distance;
}

void python_interpreter_warn(const struct python_interpreter *interpreter, const char *path,
			     struct warnings *warnings)
{
	static const char *const kinds[PYTHON_BUILD_COUNT] = {
		[PYTHON_FREE_THREADED] = "free-threaded",
		[PYTHON_DEBUG_BUILD] = "debug",
		[PYTHON_32_BIT] = "32-bit",
	};

	if (kinds[interpreter->build])
		warnings_add(warnings,
			     "%s has only native frames: it is a %s build of Python, which pcprof "
			     "cannot read",
			     path, kinds[interpreter->build]);
	else
		warnings_add(warnings,
			     "%s has only native frames: it is %sPython 3.%" PRIu64
			     ", and pcprof knows 3.%d to 3.%d",
			     path, interpreter->minor ? "" : "older than ",
			     interpreter->minor ?: PYTHON_OLDEST, PYTHON_OLDEST, PYTHON_NEWEST);
}
