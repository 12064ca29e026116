#include "daemon/runtimes/node/node.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/runtimes/node/addon.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/scratch.h"

#define PRELOAD "pcprof-node.cjs"
/* Node runs some generated code before it loads the addon. This allows for a very busy machine. */
#define LONGEST_START (5 * SECOND)

/* Like the environment, this belongs to the whole process. */
static struct {
	const char *directory; /* NULL unless maps were asked for */
	const char *obstacle;  /* why they could not be, or NULL */
	bool is_borrowed;      /* the directory is another recorder's */
} maps;

static bool mentions_map(const char *text)
{
	return strstr(text, "perf-basic-prof") || strstr(text, "perf_basic_prof") ||
	       strstr(text, "--perf-prof") || strstr(text, "--perf_prof");
}

/* Other programs have options such as --permission-mode, so the flag must end a word. */
static bool mentions_permission(const char *text)
{
	AUTO_FREE char *words = xasprintf("%s ", text);

	return strstr(words, "--permission ") || strstr(words, "--experimental-permission ");
}

/*
 * Node's permission model forbids addons. It, or a policy, may make it fatal even to read the
 * preload, and a snapshot is refused if V8's flags have changed since it was built. With
 * --jitless there is no code to name, and Node 12 refuses it beside the flag for frames.
 */
static bool rules_out_addon(const char *text)
{
	return mentions_map(text) || mentions_permission(text) ||
	       strstr(text, "--experimental-policy") || strstr(text, "--snapshot-blob") ||
	       strstr(text, "--build-snapshot") || strstr(text, "--jitless");
}

/* It is beside the programs in a build directory. NULL if it is missing. */
static char *find_preload(void)
{
	AUTO_FREE char *beside = scratch_sibling_file(PRELOAD, R_OK);
	const char *path = beside ?: NODE_ADDON_DIRECTORY "/" PRELOAD;

	/* These characters would need escapes inside NODE_OPTIONS. */
	return access(path, R_OK) || strpbrk(path, "\"\\") ? NULL : xstrdup(path);
}

static const char *make_directory(void)
{
	const char *path = scratch_directory(NULL) ?: scratch_directory_in("/tmp", NULL);

	/* The command may start Node as another user. */
	return path && !chmod(path, S_ISVTX | 0733) ? path : NULL;
}

/* Returns why it could not, or NULL. */
static const char *prepare(char *const *command, const char *users, const char *preload)
{
	bool is_ruled_out = rules_out_addon(users);

	for (; *command; command++)
		is_ruled_out |= rules_out_addon(*command);
	if (is_ruled_out)
		return "its flags rule out pcrecord's addon, so add";
	if (!preload)
		return "install " PRELOAD " in " NODE_ADDON_DIRECTORY ", or restart it with";
	maps.directory = make_directory();
	return maps.directory ? NULL : "set TMPDIR to a writable directory, or restart it with";
}

void node_ask_for_maps(char *const *command)
{
	const char *users = getenv("NODE_OPTIONS") ?: "";
	AUTO_FREE char *preload = find_preload();
	const char *outer = getenv(NODE_MAPS_VARIABLE);

	/* Under another pcrecord, both read the same maps. */
	if (outer && strstr(users, PRELOAD) && !access(outer, W_OK)) {
		maps.directory = xstrdup(outer);
		maps.is_borrowed = true;
		return;
	}
	maps.obstacle = prepare(command, users, preload);
	if (maps.obstacle)
		return;
	/* Some scripts split the variable at spaces, so there are quotes only where needed. */
	const char *quote = strchr(preload, ' ') ? "\"" : "";
	/* The user's come last, so that they prevail. */
	AUTO_FREE char *options = xasprintf("--require=%s%s%s " NODE_FRAMES_FLAG "%s%s", quote,
					    preload, quote, *users ? " " : "", users);

	setenv(NODE_MAPS_VARIABLE, maps.directory, true);
	setenv("NODE_OPTIONS", options, true);
}

char *node_map_path(uint32_t inner_pid)
{
	return maps.directory ? xasprintf(NODE_MAP_PATH, maps.directory, inner_pid) : NULL;
}

const char *node_remedy(void)
{
	return maps.obstacle ?: "restart it under pcrecord, or with";
}

static bool is_node(const char *name)
{
	return !strcmp(name, "nodejs") || !strcmp(name, "electron") ||
	       (text_starts_with(name, "node") && !name[4 + strspn(name + 4, "-.0123456789")]);
}

bool node_owes_map(const struct process *process, int64_t time)
{
	const struct map_source *executable = process->executable;

	/* Between its fork and its exec, a child runs code that is in its parent's map. */
	if (!executable || executable->mapped_by != process->pid ||
	    !is_node(text_base_name(executable->path)))
		return false;
	return !maps.directory || process->exited || time - process->began > LONGEST_START;
}

static void note_generating(struct runtime *runtime, void **state, const struct process *process)
{
	(void)runtime;
	if (*state || !maps.directory || maps.is_borrowed)
		return;
	uint32_t *pid = *state = xcalloc(1, sizeof *pid);

	*pid = process->pid;
}

/* A long recording may see thousands of processes, so their maps do not wait for its end. */
static void end_program(void *state)
{
	AUTO_FREE uint32_t *pid = state;
	AUTO_FREE char *path = node_map_path(*pid);

	/* If the pid is still in use, the map may be that of a later program. */
	if (kill((pid_t)*pid, 0) && errno == ESRCH)
		unlink(path);
}

const struct runtime_type node_runtime = {
	.size = sizeof(struct runtime),
	.note_generating = note_generating,
	.end_program = end_program,
};
