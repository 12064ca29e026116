#include "config.h"

#include "lib/base/options.h"

#include <getopt.h>

#include "lib/base/memory.h"
#include "lib/base/text.h"

enum {
	HELP_COLUMN = 30,
	HELP_WIDTH = 80
};

static const struct option_spec standard_options[] = {
	{ '?', "help", NULL, "show this help" },
	{ 'u', "usage", NULL, "show the usage line" },
	{ 'v', "version", NULL, "show the version" },
};

struct known_option {
	const struct option_spec *spec;
	const struct option_group *group; /* NULL for a standard option */
	int letter;                       /* or 0 */
};

typedef VECTOR(struct known_option) known_options;

static const struct known_option *find_letter(const known_options *known, int letter)
{
	VECTOR_EACH(option, known)
		if (option->letter == letter)
			return option;
	return NULL;
}

static void add_option(known_options *known, const struct option_spec *spec,
		       const struct option_group *group)
{
	const bool lettered =
		spec->name && spec->id < OPTION_FIRST_LONG && !find_letter(known, spec->id);

	VECTOR_PUSH(known, (struct known_option){ spec, group, lettered ? spec->id : 0 });
}

static void list_options(const struct command_spec *command, known_options *known)
{
	for (size_t g = 0; g < command->group_count; g++)
		for (size_t i = 0; i < command->groups[g].count; i++)
			add_option(known, &command->groups[g].options[i], &command->groups[g]);
	for (size_t i = 0; i < COUNT_OF(standard_options); i++)
		add_option(known, &standard_options[i], NULL);
}

static int argument_kind(const struct option_spec *spec)
{
	if (!spec->argument)
		return no_argument;
	return spec->argument[0] == '[' ? optional_argument : required_argument;
}

static void print_wrapped(const char *text, int column, FILE *out)
{
	while (*text) {
		const int length = (int)strcspn(text, " ");

		if (column + 1 + length >= HELP_WIDTH) {
			fputc('\n', out);
			column = 0;
		}
		column += fprintf(out, "%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1,
				  "", length, text);
		text += length;
		text += strspn(text, " ");
	}
	fputc('\n', out);
}

static void print_option(const struct known_option *option, FILE *out)
{
	const struct option_spec *spec = option->spec;
	int column = option->letter ? fprintf(out, "  -%c, --%s", option->letter, spec->name)
				    : fprintf(out, "      --%s", spec->name);

	if (argument_kind(spec) == optional_argument)
		column += fprintf(out, "[=%s", spec->argument + 1);
	else if (spec->argument)
		column += fprintf(out, "=%s", spec->argument);
	print_wrapped(spec->help, column > HELP_COLUMN - 2 ? HELP_WIDTH : column, out);
}

static void print_usage(const struct command_spec *command, FILE *out)
{
	fprintf(out, "Usage: %s %s\n", command->name, command->synopsis);
}

void options_print_help(const struct command_spec *command, FILE *out)
{
	AUTO_VECTOR known_options known = { 0 };
	AUTO(text_list_free) text_list examples = { 0 };

	list_options(command, &known);
	print_usage(command, out);
	fprintf(out, "%s\n", command->summary);
	VECTOR_EACH(option, &known) {
		if (!option->spec->name) {
			fprintf(out, "\n%s:\n", option->spec->help);
			continue;
		}
		if (option == known.items || option->spec == standard_options)
			fputc('\n', out);
		print_option(option, out);
	}
	fputs("\nExamples:\n", out);
	text_split(&examples, command->examples, '\n');
	VECTOR_EACH(example, &examples)
		fprintf(out, "  %s\n", *example);
	fprintf(out, "\nSee 'man %s' for more.\n", command->name);
}

static _Noreturn void answer_standard(const struct command_spec *command, int id)
{
	if (id == 'v')
		printf("%s (%s) %s\n", command->name, PACKAGE_NAME, PACKAGE_VERSION);
	else if (id == 'u')
		print_usage(command, stdout);
	else
		options_print_help(command, stdout);
	exit(fflush(stdout) ? 1 : 0);
}

/* False, with the advice, if the option is one of perf's. */
static bool check_habits(const struct command_spec *command, const char *option, struct error *err)
{
	AUTO_FREE char *wanted = xasprintf(" %.*s ", (int)strcspn(option, "="), option);

	for (const struct option_habit *habit = command->habits; habit && habit->spellings;
	     habit++) {
		AUTO_FREE char *spellings = xasprintf(" %s ", habit->spellings);

		if (strstr(spellings, wanted))
			return fail(err, "the option%sis perf's: here, %s", wanted, habit->advice);
	}
	return true;
}

static void record(const struct command_spec *command, const struct known_option *option,
		   const char *value)
{
	if (command->records)
		VECTOR_PUSH(
			command->records[option->group - command->groups],
			xasprintf("--%s%s%s", option->spec->name, value ? "=" : "", value ?: ""));
}

static bool reject_long(const struct command_spec *command, const known_options *known,
			const char *word, struct error *err)
{
	AUTO_FREE char *name = xstrndup(word + 2, strcspn(word + 2, "="));
	AUTO(buffer_free) struct buffer meant = { 0 };
	const char *nearest = NULL;
	size_t least = strlen(name) / 3 + 2;

	VECTOR_EACH(option, known) {
		const char *candidate = option->spec->name;

		if (!candidate)
			continue;
		const size_t distance = text_distance(name, candidate);

		if (*name && text_starts_with(candidate, name))
			buffer_printf(&meant, "%s--%s", meant.size ? " or " : "", candidate);
		if (distance < least) {
			least = distance;
			nearest = candidate;
		}
	}
	if (!meant.size && nearest)
		buffer_printf(&meant, "--%s", nearest);
	if (meant.size)
		return fail(err, "unknown option --%s: did you mean %s?", name,
			    buffer_text(&meant));
	return fail(err, "unknown option --%s: see '%s --help'", name, command->name);
}

/* getopt_long returns a letter, or OPTION_FIRST_LONG plus the option's place in the list. */
static const struct known_option *find_code(const known_options *known, int code)
{
	return code >= OPTION_FIRST_LONG ? &known->items[code - OPTION_FIRST_LONG]
					 : find_letter(known, code);
}

static bool dispatch(const struct command_spec *command, const known_options *known, int code,
		     const char *word, struct error *err)
{
	const bool rejected = code == '?' || code == ':';

	if (rejected && !optopt)
		return check_habits(command, word, err) && reject_long(command, known, word, err);
	const int wanted = rejected ? optopt : code;
	const struct known_option *option = find_code(known, wanted);

	if (!option && wanted == 'h')
		answer_standard(command, '?');
	if (!option)
		return check_habits(command, (char[]){ '-', (char)wanted, '\0' }, err) &&
		       fail(err, "unknown option -%c: see '%s --help'", wanted, command->name);
	const struct option_spec *spec = option->spec;

	if (!option->group)
		answer_standard(command, spec->id);
	if (code == ':')
		return fail(err, "--%s needs a value: --%s=%s", spec->name, spec->name,
			    spec->argument);
	if (rejected)
		return fail(err, "--%s takes no value", spec->name);
	record(command, option, optarg);
	return option->group->handle(option->group->context, spec->id, optarg, err) ||
	       fail_context(err, "--%s", spec->name);
}

int options_parse(const struct command_spec *command, int argc, char **argv, struct error *err)
{
	AUTO_VECTOR known_options known = { 0 };
	AUTO_VECTOR VECTOR(struct option) longs = { 0 };
	AUTO(buffer_free) struct buffer letters = { 0 };

	list_options(command, &known);
	buffer_add_text(&letters, command->options_first ? "+:" : ":");
	VECTOR_EACH(option, &known) {
		const int kind = argument_kind(option->spec);
		const int code = OPTION_FIRST_LONG + (int)(option - known.items);

		if (option->spec->name)
			VECTOR_PUSH(&longs,
				    (struct option){ option->spec->name, kind, NULL, code });
		if (option->letter && option->letter != '?')
			buffer_printf(&letters, "%c%.*s", option->letter, kind, "::");
	}
	VECTOR_PUSH(&longs, (struct option){ 0 });

	optind = 0;
	for (;;) {
		optarg = NULL;
		const int code = getopt_long(argc, argv, buffer_text(&letters), longs.items, NULL);

		if (code == -1)
			return optind;
		if (!dispatch(command, &known, code, argv[optind - 1], err))
			return -1;
	}
}
