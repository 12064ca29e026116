#include "daemon/runtimes/java/questions.h"

#include "daemon/runtimes/java/blob.h"
#include "daemon/runtimes/java/method.h"
#include "lib/image/elf/exports.h"

#define MEMORY_NAME "a JVM's memory"

/* Too large for the stack. The sandbox has one thread. */
static struct jvm_reader reader;

/* Gives each export's distance from the start of a mapping, which is at the offset asked about. */
static bool answer_exports(struct elf_image *image, struct cursor question, struct buffer *answer)
{
	const uint64_t offset = cursor_varint(&question);
	struct elf_export exports[VM_EXPORT_COUNT];

	for (size_t i = 0; i < VM_EXPORT_COUNT; i++)
		exports[i] = (struct elf_export){ .name = jvm_export_names[i] };
	elf_image_find_exports(image, exports, VM_EXPORT_COUNT);
	VECTOR_EACH(segment, elf_image_segments(image)) {
		if (offset >= segment->offset + segment->size)
			continue;
		for (size_t i = 0; i < VM_EXPORT_COUNT && exports[i].size == sizeof(uint64_t); i++)
			buffer_add_varint(answer, exports[i].address - segment->address -
							  (offset - segment->offset));
		return true;
	}
	return false;
}

bool jvm_answer_layout(int memory, struct cursor question, struct buffer *answer)
{
	uint64_t exports[VM_EXPORT_COUNT];

	cursor_copy(&question, exports, sizeof exports);
	jvm_memory_init(&reader.memory, memory);
	if (!jvm_read_layout(&reader, exports))
		return false;
	buffer_add(answer, &reader.layout, sizeof reader.layout);
	return true;
}

static enum jvm_finding find_machine_code(const struct jvm_request *request, struct java_code *code)
{
	const uint64_t blob = java_find_blob(&reader, request->address);

	if (blob && request->known && java_identify_blob(&reader, blob) == request->known)
		return JVM_UNCHANGED;
	return blob && java_describe_blob(&reader, blob, code) ? JVM_DESCRIBED : JVM_NOT_FOUND;
}

static enum jvm_finding find(const struct jvm_request *request, struct java_code *code)
{
	if (request->subject == JVM_NOTHING)
		return JVM_NOT_FOUND;
	if (request->subject == JVM_MACHINE_CODE)
		return find_machine_code(request, code);
	const uint64_t body = request->subject == JVM_METHOD
				      ? jvm_get(&reader, request->address, VM_METHOD_BODY)
				      : java_find_body(&reader, request->address);

	if (!java_describe_bytecode(&reader, body, request->known, code))
		return JVM_NOT_FOUND;
	return code->header.identity == request->known ? JVM_UNCHANGED : JVM_DESCRIBED;
}

bool jvm_answer_code(int memory, struct cursor question, struct buffer *answer)
{
	AUTO(java_code_free) struct java_code code = { 0 };
	struct jvm_reply reply = { 0 };
	struct jvm_request request;

	cursor_copy(&question, &request, sizeof request);
	reader.layout = request.layout;
	jvm_memory_init(&reader.memory, memory);
	reply.finding = find(&request, &code);
	reply.reads = reader.memory.reads;
	jvm_memory_init(&reader.memory, memory);
	if (reply.finding != JVM_UNCHANGED)
		reply.status = jvm_read_status(&reader);
	buffer_add(answer, &reply, sizeof reply);
	if (reply.finding == JVM_DESCRIBED)
		java_code_write(&code, answer);
	if (answer->size > LARGEST_MESSAGE)
		answer->size = sizeof reply;
	return true;
}

SANDBOX_QUESTION(exports_question, .about_image = answer_exports)
SANDBOX_QUESTION(layout_question, .about_file = jvm_answer_layout)
SANDBOX_QUESTION(code_question, .about_file = jvm_answer_code)

bool jvm_ask_exports(struct sandbox *sandbox, const struct binary *library,
		     const struct mapping *mapping, uint64_t addresses[VM_EXPORT_COUNT])
{
	const struct asked_file file = binary_asked_file(library, library->file);
	struct buffer *question = sandbox_question(sandbox);
	struct cursor answer;

	buffer_add_varint(question, file.kind);
	channel_add_string(question, file.path);
	channel_add_string(question, file.identity);
	buffer_add_varint(question, mapping->offset);
	if (!sandbox_ask(sandbox, &exports_question, file.fd, file.path, &answer))
		return false;
	for (size_t i = 0; i < VM_EXPORT_COUNT; i++)
		addresses[i] = mapping->start + cursor_varint(&answer);
	return !answer.overrun;
}

bool jvm_ask_layout(struct sandbox *sandbox, int memory, const uint64_t exports[VM_EXPORT_COUNT],
		    struct jvm_layout *layout)
{
	struct cursor answer;

	buffer_add(sandbox_question(sandbox), exports, VM_EXPORT_COUNT * sizeof *exports);
	if (!sandbox_ask(sandbox, &layout_question, memory, MEMORY_NAME, &answer))
		return false;
	cursor_copy(&answer, layout, sizeof *layout);
	return !answer.overrun;
}

bool jvm_ask_code(struct sandbox *sandbox, int memory, const struct jvm_request *request,
		  struct jvm_reply *reply, struct java_code *code)
{
	struct cursor answer;

	buffer_add(sandbox_question(sandbox), request, sizeof *request);
	if (!sandbox_ask(sandbox, &code_question, memory, MEMORY_NAME, &answer))
		return false;
	cursor_copy(&answer, reply, sizeof *reply);
	if (reply->finding > JVM_DESCRIBED ||
	    (reply->finding == JVM_DESCRIBED && !java_code_read(code, &answer)))
		reply->finding = JVM_NOT_FOUND;
	return reply->finding == JVM_UNCHANGED || reply->status.code_end;
}
