/* Which word of a command line names the process. */
#include "tests/support/unit.h"

#include "daemon/process/command.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

struct example {
	const char *line, *name; /* '|' stands for a space inside a word */
};

static struct cursor words_of(const char *line, struct buffer *words)
{
	buffer_add(words, line, strlen(line) + 1);
	for (size_t i = 0; i < words->size; i++)
		words->bytes[i] = line[i] == ' ' ? 0 : line[i] == '|' ? ' ' : line[i];
	return cursor_over(words->bytes, words->size);
}

/* Without `executed`, the file that was executed is the first word. */
static void assert_named(const char *executed, struct example example)
{
	AUTO(buffer_free) struct buffer words = { 0 };
	const struct cursor arguments = words_of(example.line, &words);
	AUTO_FREE char *comm = xasprintf("%.15s", executed ?: text_base_name((char *)words.bytes));
	struct command *command = command_from_exec(comm, arguments, false);

	if (strcmp(command->name, example.name) != 0)
		fail_msg("'%s' is named '%s'", example.line, command->name);
	assert_null(command->line);
	command_release(command);
}

static void scripts_are_found_behind_options(void **state)
{
	static const struct example examples[] = {
		{ "bash ./tools/gen.sh secret", "gen.sh" },
		{ "/bin/sh -eux gen.sh", "gen.sh" },
		{ "bash -euo pipefail +x -O extglob gen.sh", "gen.sh" },
		{ "bash --norc --rcfile rc -- -odd.sh", "-odd.sh" },
		{ "python3.13t -u -W ignore -Xdev my|tool.py secret", "my tool.py" },
		{ "python3 -Bm http.server 8000", "http.server" },
		{ "python -mpytest secret", "pytest" },
		{ "perl -w -Ilib -I other -MData::Dumper -pi.bak fix.pl secret", "fix.pl" },
		{ "perl5.36.0 -d:NYTProf fix.pl", "fix.pl" },
		{ "ruby3.1 -r json --yjit -W0 bin/rails server", "rails" },
		{ "node --max-old-space-size=99 -r ./hook.js --inspect server secret", "server" },
		{ "node --some-new-flag app.mjs secret", "app.mjs" },
		{ "java -Xmx1g -Dkey=secret -jar lib/app.jar secret", "app.jar" },
		{ "java -cp a.jar:b.jar --add-opens a/b=c com.example.Main secret",
		  "com.example.Main" },
		{ "java -p mods --module=app/com.example.Main", "com.example.Main" },
		{ "php8.2 -d key=secret -f job.php", "job.php" },
		{ "awk -F: -v key=secret -f sum.awk secret", "sum.awk" },
	};

	for (size_t i = 0; i < COUNT_OF(examples); i++)
		assert_named(NULL, examples[i]);
}

static void arguments_are_never_names(void **state)
{
	static const char *const lines[] = {
		"bash -c secret secret",
		"bash -lc secret",
		"bash -s secret",
		"bash - secret",
		"bash /dev/stdin secret",
		"zsh -opipefail gen.sh secret",
		"bash -o",
		"python3 -c secret secret.py",
		"python3 -uc secret",
		"python3 - secret",
		"python3 --new secret tool.py",
		"python3-config secret",
		"perl -e secret secret",
		"perl -lane secret",
		"perl -0777ne secret",
		"perl -de secret",
		"ruby -e secret",
		"node -e secret secret.js",
		"node --eval=secret secret.js",
		"node -p secret",
		"node --token secret app.js",
		"java @options secret",
		"java --new-option secret Main",
		"php -r secret",
		"php -- secret",
		"awk secret secret",
		"awk -- secret",
		"curl secret",
		"sha256sum secret",
		"sh2 ",
		"bash",
	};

	for (size_t i = 0; i < COUNT_OF(lines); i++) {
		AUTO_FREE char *program = xasprintf("%.*s", (int)strcspn(lines[i], " "), lines[i]);

		assert_named(NULL, (struct example){ lines[i], program });
	}
	assert_named("node", (struct example){ "my|title secret", "node" });
	assert_named("a-server-with-a-long-name",
		     (struct example){ "a-server-with-a-long-name:|secret", "a-server-with-a" });
}

static void a_script_that_was_executed_has_its_whole_name(void **state)
{
	assert_named("gen.sh", (struct example){ "/bin/sh ./gen.sh secret", "gen.sh" });
	assert_named("generate-everything.x",
		     (struct example){ "/opt/x -q ./generate-everything.x secret",
				       "generate-everything.x" });
}

static void assert_running(const char *thread, const char *executable, struct example example)
{
	AUTO(buffer_free) struct buffer words = { 0 };
	struct command *command =
		command_from_running(thread, executable, words_of(example.line, &words), true);

	assert_string_equal(command->name, example.name);
	assert_string_equal(command->line, example.line);
	command_release(command);
}

static void a_running_process_is_named_as_at_its_exec(void **state)
{
	assert_running("MainThread", "/usr/bin/node", (struct example){ "node app.js", "app.js" });
	assert_running("main-loop", "/bin/server", (struct example){ "server secret", "server" });
	assert_running("vi", "/usr/bin/vim.basic", (struct example){ "vi secret", "vi" });
	assert_running("gen.sh", "/bin/dash", (struct example){ "/bin/sh ./gen.sh", "gen.sh" });
	assert_running("nginx", "/sbin/nginx", (struct example){ "nginx: worker", "nginx" });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scripts_are_found_behind_options),
		cmocka_unit_test(arguments_are_never_names),
		cmocka_unit_test(a_script_that_was_executed_has_its_whole_name),
		cmocka_unit_test(a_running_process_is_named_as_at_its_exec),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
