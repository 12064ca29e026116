/*
 * The addon that preload.cjs loads into each of Node's threads. It asks V8 to report the thread's
 * code, and writes that as a perf map. It runs inside the profiled program, so it uses only the C
 * library, prints nothing, and gives up if anything is amiss.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon/runtimes/node/addon.h"

/* These follow v8::JitCodeEvent and its enumerations. */
enum {
	CODE_ADDED = 0,
	BYTE_CODE = 0,
	REPORT_EXISTING_CODE = 1,
};

struct event_ending {
	const char *name;
	size_t name_size, unused;
	const void *isolate;
};

struct code_event {
	int type, code_type;
	uintptr_t start;
	size_t size;
	const void *script, *user_data;
	union {
		struct event_ending before_v8_8;
		struct {
			const void *wasm_source;
			struct event_ending ending;
		};
	};
};

typedef void code_handler(const struct code_event *event);

static struct {
	void *(*current_isolate)(void);
	void (*set_handler)(void *isolate, int options, code_handler *handler);
	void (*set_flags)(const char *flags);
	long major;
} v8;

static int map = -1;

static void list_code(const struct code_event *event)
{
	if (event->type != CODE_ADDED || event->code_type == BYTE_CODE)
		return;
	const struct event_ending *ending = v8.major < 8 ? &event->before_v8_8 : &event->ending;
	char line[1024];

	/* If a later V8 changes the layout, the isolate is not in its place. */
	if (!ending->isolate || ending->isolate != v8.current_isolate())
		return;
	size_t size = (size_t)sprintf(line, "%" PRIxPTR " %zx ", event->start, event->size);

	for (size_t i = 0; i < ending->name_size && size < sizeof line - 1; i++)
		line[size++] = (char)(ending->name[i] == '\n' ? ' ' : ending->name[i]);
	line[size++] = '\n';
	/* Each line is one write, so that the lines of different threads do not mix. */
	if (write(map, line, size) < 0)
		return;
}

static void open_map(void)
{
	const char *directory = getenv(NODE_MAPS_VARIABLE);
	const char *(*version)(void) = dlsym(RTLD_DEFAULT, "_ZN2v82V810GetVersionEv");
	char path[PATH_MAX];

	/* V8's interface is C++, and these names have been the same since Node 12. */
	v8.current_isolate = dlsym(RTLD_DEFAULT, "_ZN2v87Isolate10GetCurrentEv");
	v8.set_handler = dlsym(RTLD_DEFAULT, "_ZN2v87Isolate22SetJitCodeEventHandlerENS_"
					     "19JitCodeEventOptionsEPFvPKNS_12JitCodeEventEE");
	v8.set_flags = dlsym(RTLD_DEFAULT, "_ZN2v82V818SetFlagsFromStringEPKc");
	if (!directory || !version || !v8.current_isolate || !v8.set_handler || !v8.set_flags ||
	    snprintf(path, sizeof path, NODE_MAP_PATH, directory, (uint32_t)getpid()) >= PATH_MAX)
		return;
	v8.major = strtol(version(), NULL, 10);
	/* An earlier process may have had this pid. */
	unlink(path);
	map = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
	/* A perf map cannot say that code has moved, so V8's own writer sets this flag too. */
	if (map >= 0)
		v8.set_flags("--no-compact-code-space");
}

void *napi_register_module_v1(void *environment, void *exports);

void *napi_register_module_v1(void *environment, void *exports)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	(void)environment;
	pthread_once(&once, open_map);
	if (map >= 0)
		v8.set_handler(v8.current_isolate(), REPORT_EXISTING_CODE, list_code);
	return exports;
}
