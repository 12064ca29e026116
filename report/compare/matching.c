/* Functions are matched by name, once the parts that vary from build to build are taken out. */
#include "report/compare/matching_state.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"

/* What follows `start` in a name is dropped for as long as it consists of `varying`. */
static const struct {
	const char *start, *varying;
} serial_numbers[] = {
	{ ")#", DIGITS },                 /* GCC's {lambda(int)#2} */
	{ "{unnamed type#", DIGITS },     /* GCC */
	{ "._omp_fn.", DIGITS },          /* GCC's OpenMP regions */
	{ "._anon_", DIGITS },            /* GCC */
	{ "$_", DIGITS },                 /* Clang's lambdas */
	{ ".omp_outlined.", DIGITS },     /* Clang's OpenMP regions */
	{ ".__uniq.", DIGITS },           /* Clang's -funique-internal-linkage-names */
	{ "{closure#", DIGITS },          /* Rust */
	{ "$$Lambda", HEX_DIGITS "$/x" }, /* Java's Main$$Lambda$14/0x0000000800c03000.run */
};

static size_t serial_number_at(const char *text, size_t *kept)
{
	for (size_t i = 0; i < COUNT_OF(serial_numbers); i++) {
		if (*text != *serial_numbers[i].start ||
		    !text_starts_with(text, serial_numbers[i].start))
			continue;
		*kept = strlen(serial_numbers[i].start);
		return strspn(text + *kept, serial_numbers[i].varying);
	}
	*kept = 1;
	return 0;
}

static void drop_serial_numbers(char *name)
{
	const char *from = name;
	char *to = name;

	while (*from) {
		size_t kept;
		const size_t dropped = serial_number_at(from, &kept);

		memmove(to, from, kept);
		to += kept;
		from += kept + dropped;
		if (dropped && strchr("#.", to[-1]))
			to--;
	}
	*to = '\0';
}

/* A function with no name goes by its address, as in libz.so.1+0x3a40. */
static bool is_named_by_address(const char *symbol, const char *path)
{
	const char *file = text_base_name(path);

	return text_starts_with(symbol, file) && text_starts_with(symbol + strlen(file), "+0x");
}

static const char *find_name(const struct comparison *comparison, const struct profile *profile,
			     uint32_t function)
{
	const struct profile_function_key *key = &profile_function(profile, function)->key;
	const char *path = matching_image(comparison, profile, key->image);

	if (is_named_by_address(key->symbol, profile_image_path(profile, key->image))) {
		AUTO_FREE char *renamed =
			xasprintf("%s%s", text_base_name(path), strrchr(key->symbol, '+'));

		return matching_intern(comparison, table_find(&comparison->matching->rebuilt, &path)
							   ? NO_SYMBOLS
							   : renamed);
	}
	AUTO_FREE char *parent = xstrndup(key->symbol, clone_parent_length(key->symbol));
	AUTO_FREE char *name = demangle(parent, profile->request.settings->demangle);

	drop_serial_numbers(name);
	return matching_intern(comparison, name);
}

const char *matching_function(const struct comparison *comparison, struct profile *profile,
			      uint32_t function)
{
	__auto_type names = &comparison->matching->names[comparison_side_of(comparison, profile)];

	while (names->count <= function)
		VECTOR_PUSH(names, NULL);
	if (!names->items[function])
		names->items[function] = find_name(comparison, profile, function);
	return names->items[function];
}

struct shared_function matching_shared_function(const struct comparison *comparison,
						struct profile *profile, uint32_t function)
{
	return (struct shared_function){
		matching_image(comparison, profile, profile_function(profile, function)->key.image),
		matching_function(comparison, profile, function)
	};
}

const char *matching_frame_name(const struct comparison *comparison, struct profile *profile,
				uint32_t function)
{
	const struct shared_function shared =
		matching_shared_function(comparison, profile, function);

	if (strcmp(shared.name, NO_SYMBOLS) != 0)
		return shared.name;
	AUTO_FREE char *name = xasprintf("%s " NO_SYMBOLS, text_base_name(shared.image));

	return matching_intern(comparison, name);
}

void matching_build(struct comparison *comparison)
{
	const struct profile_reads *reads = &comparison->sides[NEW_SIDE].profile->request.reads;

	comparison->matching = xcalloc(1, sizeof *comparison->matching);
	comparison->matching->rebuilt = TABLE_SET_OF(const char *);
	match_images(comparison);
	if (reads->samples && reads->symbols)
		match_inlined_functions(comparison);
}

void matching_free(struct matching *matching)
{
	if (!matching)
		return;
	for (size_t side = 0; side < SIDE_COUNT; side++) {
		VECTOR_FREE(&matching->names[side]);
		VECTOR_FREE(&matching->inlined[side]);
	}
	source_matching_free(matching->sources);
	table_free(&matching->rebuilt);
	free(matching->old_paths);
	free(matching);
}
