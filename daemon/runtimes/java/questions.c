#include "daemon/runtimes/java/questions.h"

#include "daemon/runtimes/java/blob.h"
#include "daemon/runtimes/java/method_cache.h"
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
	elf_image_find_exports(image, exports, VM_REDEFINITION_COUNT);
	elf_image_find_private(image, &exports[VM_REDEFINITION_COUNT]);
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

static enum jvm_finding find_machine_code(const struct jvm_request *request, struct java_code *code,
					  struct jvm_stamp *stamp)
{
	const uint64_t blob = java_find_blob(&reader, request->address);

	if (!blob)
		return JVM_NOT_FOUND;
	*stamp = (struct jvm_stamp){ blob, java_stamp_blob(&reader, blob) };
	if (request->known && java_identify_blob(&reader, blob) == request->known)
		return JVM_UNCHANGED;
	if (!java_describe_blob(&reader, blob, code))
		return JVM_NOT_FOUND;
	/* The JVM runs on, and may have freed a method while it was being read. */
	jvm_memory_refresh(&reader.memory);
	return code->header.is_original || java_stamp_blob(&reader, blob) == stamp->value
		       ? JVM_DESCRIBED
		       : JVM_NOT_FOUND;
}

static bool describe_method(uint64_t method, struct java_code *code, struct jvm_stamp *stamp)
{
	const struct method_facts *facts = method_cache_read(&reader, method);

	if (!facts || java_is_leftover(&reader, method, jvm_get(&reader, method, VM_METHOD_BODY)))
		return false;
	java_describe_bytecode(facts, code);
	if (facts->is_permanent)
		*stamp = (struct jvm_stamp){ method, java_stamp_method(&reader, method) };
	return true;
}

static bool describe_body_around(uint64_t address, struct java_code *code)
{
	AUTO(method_facts_free) struct method_facts facts = { 0 };
	const uint64_t body = java_find_body(&reader, address);

	if (java_is_leftover(&reader, 0, body) || !method_facts_read(&reader, body, &facts))
		return false;
	java_describe_bytecode(&facts, code);
	return true;
}

static enum jvm_finding find_bytecode(const struct jvm_request *request, struct java_code *code,
				      struct jvm_stamp *stamp)
{
	if (request->subject == JVM_METHOD ? !describe_method(request->address, code, stamp)
					   : !describe_body_around(request->address, code))
		return JVM_NOT_FOUND;
	return code->header.identity == request->known ? JVM_UNCHANGED : JVM_DESCRIBED;
}

static bool needs_status(const struct jvm_request *request, enum jvm_finding finding)
{
	if (finding != JVM_DESCRIBED)
		return finding == JVM_NOT_FOUND;
	return request->subject == JVM_MACHINE_CODE ||
	       jvm_count_unloadings(&reader) != request->unloadings;
}

static struct jvm_request take_request(int memory, struct cursor *question)
{
	struct jvm_request request;

	cursor_copy(question, &request, sizeof request);
	if (reader.serial != request.serial)
		memset(reader.permanent_loaders, 0, sizeof reader.permanent_loaders);
	reader.serial = request.serial;
	reader.has_agent = request.has_agent;
	reader.layout = request.layout;
	jvm_memory_init(&reader.memory, memory);
	return request;
}

bool jvm_answer_code(int memory, struct cursor question, struct buffer *answer)
{
	const struct jvm_request request = take_request(memory, &question);
	AUTO(java_code_free) struct java_code code = { 0 };
	struct jvm_reply reply = { 0 };

	if (request.subject == JVM_MACHINE_CODE)
		reply.finding = find_machine_code(&request, &code, &reply.stamp);
	else if (request.subject != JVM_NOTHING)
		reply.finding = find_bytecode(&request, &code, &reply.stamp);
	reply.reads = reader.memory.reads;
	jvm_memory_init(&reader.memory, memory);
	reply.has_status = needs_status(&request, reply.finding);
	if (reply.has_status)
		reply.status = jvm_read_status(&reader);
	buffer_add(answer, &reply, sizeof reply);
	if (reply.finding == JVM_DESCRIBED)
		java_code_write(&code, answer);
	if (answer->size > LARGEST_MESSAGE)
		answer->size = sizeof reply;
	return true;
}

bool jvm_answer_stamps(int memory, struct cursor question, struct buffer *answer)
{
	const struct jvm_request request = take_request(memory, &question);

	while (question.left) {
		const uint64_t address = cursor_u64(&question);
		const uint64_t value = request.subject == JVM_MACHINE_CODE
					       ? java_stamp_blob(&reader, address)
					       : java_stamp_method(&reader, address);

		buffer_add(answer, &value, sizeof value);
	}
	return true;
}

SANDBOX_QUESTION(exports_question, .about_image = answer_exports)
SANDBOX_QUESTION(layout_question, .about_file = jvm_answer_layout)
SANDBOX_QUESTION(code_question, .about_file = jvm_answer_code)
SANDBOX_QUESTION(stamps_question, .about_file = jvm_answer_stamps)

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
	addresses[VM_REDEFINITION_COUNT] = 0;
	for (size_t i = 0; i < VM_REDEFINITION_COUNT || (i < VM_EXPORT_COUNT && answer.left); i++)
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
	return !reply->has_status || reply->status.code_end;
}

bool jvm_ask_stamps(struct sandbox *sandbox, int memory, const struct jvm_request *request,
		    struct jvm_stamp *stamps, size_t count)
{
	struct buffer *question = sandbox_question(sandbox);
	struct cursor answer;

	buffer_add(question, request, sizeof *request);
	for (size_t i = 0; i < count; i++)
		buffer_add(question, &stamps[i].address, sizeof stamps[i].address);
	if (!sandbox_ask(sandbox, &stamps_question, memory, MEMORY_NAME, &answer))
		return false;
	for (size_t i = 0; i < count; i++)
		stamps[i].value = cursor_u64(&answer);
	return !answer.overrun;
}
