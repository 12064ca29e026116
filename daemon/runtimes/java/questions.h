/* What the collector asks the sandbox about a JVM. Only the sandbox reads the JVM's memory. */
#pragma once

#include "daemon/process/address_map.h"
#include "daemon/runtimes/java/code.h"
#include "daemon/runtimes/java/status.h"

enum jvm_subject {
	JVM_NOTHING,
	JVM_MACHINE_CODE, /* at an address in the code cache */
	JVM_METHOD,       /* at the address of a Method */
	JVM_BYTECODE,     /* at an address inside it */
};

struct jvm_request {
	struct jvm_layout layout;
	uint64_t subject, address;
	uint64_t known; /* the identity of what was there before, or 0 */
};

enum jvm_finding {
	JVM_NOT_FOUND,
	JVM_UNCHANGED,
	JVM_DESCRIBED,
};

struct jvm_reply {
	struct jvm_status status; /* as it was after the code had been read, unless unchanged */
	uint32_t finding, reads;
};

/* `library` is mapped there, and has a file. False unless it exports the tables. */
bool jvm_ask_exports(struct sandbox *sandbox, const struct binary *library,
		     const struct mapping *mapping, uint64_t addresses[VM_EXPORT_COUNT]);
bool jvm_ask_layout(struct sandbox *sandbox, int memory, const uint64_t exports[VM_EXPORT_COUNT],
		    struct jvm_layout *layout);
/* False if the JVM is gone. `code` starts empty, and must be freed in any case. */
bool jvm_ask_code(struct sandbox *sandbox, int memory, const struct jvm_request *request,
		  struct jvm_reply *reply, struct java_code *code);

/* The sandbox's side. */
bool jvm_answer_layout(int memory, struct cursor question, struct buffer *answer);
bool jvm_answer_code(int memory, struct cursor question, struct buffer *answer);
