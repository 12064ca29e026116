#include "lib/image/debuginfod.h"

#include "config.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "lib/base/message.h"

#ifdef HAVE_DEBUGINFOD

#include <elfutils/debuginfod.h>

/* Seconds without progress. The library would wait for 90, three times over. */
#define DEFAULT_TIMEOUT "10"

#define LOOK_UP(library, name) ((__typeof__(name) *)dlsym(library, #name))

/*
 * libdebuginfod is loaded only when it is asked for. It depends on libcurl, which takes longer to
 * load than most reports take to print.
 */
static bool fetch(const char *build_id, enum download_kind kind, char **path, struct error *err)
{
	void *library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_NODELETE);

	if (!library)
		return fail(err, "%s; install libdebuginfod", dlerror());
	const __auto_type begin = LOOK_UP(library, debuginfod_begin);
	const __auto_type end = LOOK_UP(library, debuginfod_end);
	const __auto_type find = kind == DOWNLOAD_DEBUG_FILE
					 ? LOOK_UP(library, debuginfod_find_debuginfo)
					 : LOOK_UP(library, debuginfod_find_executable);

	setenv("DEBUGINFOD_TIMEOUT", DEFAULT_TIMEOUT, false);
	setenv("DEBUGINFOD_RETRY_LIMIT", "0", false);
	debuginfod_client *client = begin && end && find ? begin() : NULL;

	if (!client)
		return fail(err, "libdebuginfod did not start");
	const int result = find(client, (const unsigned char *)build_id, 0, path);

	end(client);
	if (result >= 0)
		close(result);
	if (result == -ETIME)
		return fail(
			err,
			"no answer came within %s seconds (set DEBUGINFOD_TIMEOUT to wait longer)",
			getenv("DEBUGINFOD_TIMEOUT"));
	return result >= 0 || result == -ENOENT || fail(err, "%s", strerror(-result));
}

#else

static bool fetch(const char *build_id, enum download_kind kind, char **path, struct error *err)
{
	(void)build_id;
	(void)kind;
	(void)path;
	return fail(err, "pcprof was built without it");
}

#endif

char *image_download(struct image_search *search, const struct image_wanted *wanted,
		     enum download_kind kind)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	struct error err;
	char *path = NULL;

	if (!search->debuginfod || search->servers_failed)
		return NULL;
	if (!servers || !*servers) {
		fail(&err, "DEBUGINFOD_URLS names no server; set it, for example to "
			   "https://debuginfod.elfutils.org/");
	} else {
		if (isatty(STDERR_FILENO))
			message_plain("Asking debuginfod for %s...", wanted->path);
		if (fetch(wanted->identity, kind, &path, &err))
			return path;
	}
	search->servers_failed = true;
	message_warning("going on without debuginfod: %s", err.message);
	return NULL;
}
