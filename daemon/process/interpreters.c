/*
 * A name is stored for every process, and its arguments may be secret. So a word becomes a name
 * only if the interpreter's own rules make it the script. The table lists the options that may come
 * before a script. Any other ends the search: it may give the code itself (-c, -e), or have it read
 * from elsewhere (-, -s, @FILE), and then the words that follow belong to that code.
 */
#include "daemon/process/interpreters.h"

#include "lib/base/memory.h"
#include "lib/base/text.h"

/* Lists of words have a space on each side of each. */
struct interpreter {
	const char *programs;
	/* Options of one letter, which may be run together. NULL if there are none such. */
	const char *flags;
	const char *valued;   /* the value is the rest of the word, or else the next word */
	const char *attached; /* the value is the rest of the word, and may be empty */
	char script_letter;   /* its value is the script */
	/* Options that are whole words. Values come after '=' or in the next word. */
	const char *long_flags, *long_valued, *long_script;
	const char *long_code; /* there is no script, even when the value comes after '=' */
	/* An unknown long option may take the next word, so that must look like a script. */
	const char *suffixes;
	bool is_shell;           /* options may begin with '+', and values are never attached */
	bool operand_is_no_file; /* without `script_letter`, the first operand is code */
};

/* clang-format off */
static const struct interpreter interpreters[] = {
	{ .programs = " sh ash bash dash ksh mksh rbash zsh ", .is_shell = true,
	  .flags = "abefhiklmnprtuvxBCEHPT", .valued = "oO",
	  .long_flags = " --debug --login --noediting --noprofile --norc --posix --restricted "
			"--verbose ",
	  .long_valued = " --init-file --rcfile --emulate " },

	{ .programs = " python pypy ",
	  .flags = "bBdEiIOPqRsSuvx", .valued = "WX", .script_letter = 'm',
	  .long_valued = " --check-hash-based-pycs --jit " },

	{ .programs = " perl ",
	  .flags = "0123456789acdfglnpsStTuUwWX", .valued = "I", .attached = ":CDFimMx" },

	{ .programs = " ruby ",
	  .flags = "0123456789acdlnpsSUvwWy", .valued = "CEIr", .attached = ":Fix",
	  .long_flags = " --jit --yjit --verbose --disable-gems ",
	  .long_valued = " --disable --enable --encoding ", .suffixes = " .rb " },

	{ .programs = " node nodejs ",
	  .flags = "ci", .valued = "Cr",
	  .long_flags = " --enable-source-maps --expose-gc --inspect --inspect-brk --jitless "
			"--interpreted-frames-native-stack --no-deprecation --no-warnings "
			"--perf-basic-prof --perf-basic-prof-only-functions --perf-prof "
			"--trace-warnings --watch ",
	  .long_valued = " --conditions --env-file --experimental-loader --import --loader "
			 "--require --title ",
	  .long_code = " --eval --print --run ", .suffixes = " .js .cjs .mjs .ts .cts .mts " },

	{ .programs = " java ",
	  .long_flags = " --enable-preview --show-version ",
	  .long_valued = " -cp -classpath --class-path -p --module-path --upgrade-module-path "
			 "--add-exports --add-modules --add-opens --add-reads --limit-modules "
			 "--patch-module --enable-native-access --source ",
	  .long_script = " -m --module ", .long_code = " -d --describe-module ",
	  .suffixes = " .jar .java " },

	{ .programs = " php ",
	  .flags = "CeHnq", .valued = "cdz", .script_letter = 'f',
	  .long_flags = " --no-php-ini ", .long_valued = " --define --php-ini ",
	  .long_script = " --file ", .long_code = " -- --run --process-code " },

	{ .programs = " lua luajit ", .flags = "EivW", .valued = "jl", .attached = "O" },

	{ .programs = " tclsh wish ", .flags = "", .long_valued = " -encoding " },

	{ .programs = " awk gawk mawk nawk ", .operand_is_no_file = true,
	  .flags = "bcMnOP", .valued = "Fv", .script_letter = 'f', .long_script = " --file " },
};
/* clang-format on */

static bool lists(const char *list, const char *word, size_t length)
{
	for (const char *at = list; at && at[1]; at = strchr(at + 1, ' '))
		if (strcspn(at + 1, " ") == length && !strncmp(at + 1, word, length))
			return true;
	return false;
}

static bool has_letter(const char *letters, char letter)
{
	return letters && strchr(letters, letter);
}

/* A version begins with a digit, and may go on as in python3.13t or perl5.36-x86_64-linux-gnu. */
static const struct interpreter *find_interpreter(const char *program)
{
	size_t length = strcspn(program, "0123456789");

	if (length && program[length] && program[length - 1] == '-')
		length--;
	const char *rest = program + length + strspn(program + length, "-0123456789.");

	/* That is a tool of the interpreter, such as python3-config or php8.2-fpm. */
	if (strlen(rest) > 1 && strcmp(rest, "dbg") != 0 && !text_starts_with(program, "perl5."))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(interpreters); i++)
		if (lists(interpreters[i].programs, program, length))
			return &interpreters[i];
	return NULL;
}

bool interpreter_is_known(const char *program)
{
	return find_interpreter(program);
}

enum reading {
	READ_ON,
	READ_ON_IN_DOUBT, /* the next word may be the option's value */
	READ_SCRIPT,
	READ_NO_SCRIPT,
};

static enum reading read_letters(const struct interpreter *interpreter, const char *letters,
				 struct cursor *arguments, const char **script)
{
	for (const char *at = letters; *at; at++) {
		const bool is_script = *at == interpreter->script_letter;

		if (has_letter(interpreter->attached, *at))
			return READ_ON;
		if (has_letter(interpreter->flags, *at))
			continue;
		if ((!is_script && !has_letter(interpreter->valued, *at)) ||
		    (at[1] && interpreter->is_shell))
			return READ_NO_SCRIPT;
		*script = at[1] ? at + 1 : cursor_string(arguments);
		return is_script ? READ_SCRIPT : READ_ON;
	}
	return *letters ? READ_ON : READ_NO_SCRIPT;
}

static enum reading read_option(const struct interpreter *interpreter, const char *word,
				struct cursor *arguments, const char **script)
{
	const size_t length = strcspn(word, "=");
	const bool is_script = lists(interpreter->long_script, word, length);

	if (lists(interpreter->long_code, word, length))
		return READ_NO_SCRIPT;
	if (is_script || lists(interpreter->long_valued, word, length)) {
		*script = word[length] ? word + length + 1 : cursor_string(arguments);
		return is_script ? READ_SCRIPT : READ_ON;
	}
	if (!strcmp(word, "--") && !interpreter->operand_is_no_file) {
		*script = cursor_string(arguments);
		return READ_SCRIPT;
	}
	if (word[1] != '-')
		return interpreter->flags ? read_letters(interpreter, word + 1, arguments, script)
					  : READ_ON;
	return word[length] || lists(interpreter->long_flags, word, length) ? READ_ON
									    : READ_ON_IN_DOUBT;
}

static bool looks_like_script(const struct interpreter *interpreter, const char *word)
{
	const char *suffix = strrchr(word, '.');

	return suffix && lists(interpreter->suffixes, suffix, strlen(suffix));
}

static const char *find_script(const struct interpreter *interpreter, struct cursor arguments)
{
	enum reading last = READ_ON;
	const char *script = NULL;

	while (last == READ_ON || last == READ_ON_IN_DOUBT) {
		const char *word = cursor_string(&arguments);

		if (*word == '-' || (*word == '+' && interpreter->is_shell))
			last = read_option(interpreter, word, &arguments, &script);
		else if (*word == '@' || interpreter->operand_is_no_file)
			return NULL;
		else
			return last == READ_ON || looks_like_script(interpreter, word) ? word
										       : NULL;
	}
	return last == READ_SCRIPT ? script : NULL;
}

static bool is_stream(const char *path)
{
	return !strcmp(path, "-") || !strcmp(path, "/dev/stdin") ||
	       text_starts_with(path, "/dev/fd/") || text_starts_with(path, "/proc/self/fd/");
}

const char *interpreter_script(const char *program, struct cursor arguments)
{
	const struct interpreter *interpreter = find_interpreter(program);
	const char *called = text_base_name(cursor_string(&arguments));

	/* Otherwise the process has written a title over its arguments. A login shell has a '-'. */
	if (!interpreter || interpreter != find_interpreter(called + (*called == '-')))
		return NULL;
	const char *script = find_script(interpreter, arguments);

	return script && !is_stream(script) && *text_base_name(script) ? text_base_name(script)
								       : NULL;
}
