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
	uint64_t serial;                /* no two JVMs have the same */
	uint64_t has_agent, unloadings; /* as the last status said */
	uint64_t subject, address;
	uint64_t known; /* the identity of what was there before, or 0 */
};

enum jvm_finding {
	JVM_NOT_FOUND,
	JVM_UNCHANGED,
	JVM_DESCRIBED,
};

/* A quick way to see that a piece of code is still there: its value stays the same. */
struct jvm_stamp {
	uint64_t address; /* 0 if the code has none */
	uint64_t value;
};

struct jvm_reply {
	/* As it was after the code had been read. It is left out if it has no bearing on the
	 * answer. */
	struct jvm_status status;
	struct jvm_stamp stamp;
	uint32_t finding, reads, has_status;
};

/* `library` is mapped there, and has a file. False unless it exports the tables. */
bool jvm_ask_exports(struct sandbox *sandbox, const struct binary *library,
		     const struct mapping *mapping, uint64_t addresses[VM_EXPORT_COUNT]);
bool jvm_ask_layout(struct sandbox *sandbox, int memory, const uint64_t exports[VM_EXPORT_COUNT],
		    struct jvm_layout *layout);
/* False if the JVM is gone. `code` starts empty, and must be freed in any case. */
bool jvm_ask_code(struct sandbox *sandbox, int memory, const struct jvm_request *request,
		  struct jvm_reply *reply, struct java_code *code);

/* Fills in the present values of stamps of one subject. False if the JVM could not be asked. */
bool jvm_ask_stamps(struct sandbox *sandbox, int memory, const struct jvm_request *request,
		    struct jvm_stamp *stamps, size_t count);

/* The sandbox's side. */
bool jvm_answer_layout(int memory, struct cursor question, struct buffer *answer);
bool jvm_answer_code(int memory, struct cursor question, struct buffer *answer);
bool jvm_answer_stamps(int memory, struct cursor question, struct buffer *answer);
