/* An answer is an error message, or an empty one and then the sites. */
#include "daemon/sources/paths/sites.h"

enum {
	MOST_SITES = 1024,
	MOST_LISTED = 12,
};

bool sites_ask(struct inspector *inspector, int fd, const struct path_point *point,
	       usdt_site_list *sites, struct error *err)
{
	struct buffer *question = inspector_question(inspector);
	struct cursor answer;

	buffer_add_varint(question, IMAGE_FILE);
	channel_add_string(question, point->file);
	channel_add_string(question, "");
	channel_add_string(question, point->group ?: "");
	channel_add_string(question, point->name);
	if (!inspector_may_see(fd) ||
	    !inspector_ask(inspector, MESSAGE_SITES, fd, point->file, &answer))
		return fail(err, "%s is not an ELF program or library that can be read",
			    point->file);
	const char *refusal = cursor_string(&answer);

	while (answer.left && sites->count <= MOST_SITES) {
		struct usdt_site site = { .offset = cursor_varint(&answer) };

		site.semaphore_offset = cursor_varint(&answer);
		site.arguments = cursor_string(&answer);
		VECTOR_PUSH(sites, site);
	}
	if (sites->count > MOST_SITES)
		return fail(err, "%s is in more than %d places", point->name, MOST_SITES);
	return (sites->count && !answer.overrun) || fail(err, "%s", refusal);
}

static bool find_function(struct elf_image *image, const char *name, usdt_site_list *sites,
			  struct error *err)
{
	struct usdt_site site = { .arguments = "" };

	if (elf_image_find_function(image, "runtime.mstart", &site.offset, NULL) ||
	    elf_image_find_function(image, "runtime.main", &site.offset, NULL))
		return fail(err,
			    "%s is a Go program, which moves its stacks, so a return probe would "
			    "crash it",
			    elf_image_path(image));
	if (!elf_image_find_function(image, name, &site.offset, err))
		return false;
	VECTOR_PUSH(sites, site);
	return true;
}

static bool find_usdt(struct elf_image *image, const char *provider, const char *name,
		      usdt_site_list *sites, struct error *err)
{
	AUTO_VECTOR usdt_site_list all = { 0 };
	AUTO(buffer_free) struct buffer others = { 0 };

	elf_image_usdt_sites(image, &all);
	VECTOR_EACH(site, &all) {
		if (!strcmp(site->provider, provider) && !strcmp(site->name, name))
			VECTOR_PUSH(sites, *site);
		else if (site - all.items < MOST_LISTED)
			buffer_printf(&others, "%s%s:%s", others.size ? ", " : "; it has ",
				      site->provider, site->name);
	}
	return sites->count || fail(err, "%s has no USDT probe %s:%s%s%s", elf_image_path(image),
				    provider, name, buffer_text(&others),
				    all.count > MOST_LISTED ? ", ... (readelf -n lists all)" : "");
}

bool sites_answer(struct elf_image *image, struct cursor question, struct buffer *answer)
{
	const char *provider = cursor_string(&question);
	const char *name = cursor_string(&question);
	AUTO_VECTOR usdt_site_list sites = { 0 };
	struct error err;
	const bool found = *provider ? find_usdt(image, provider, name, &sites, &err)
				     : find_function(image, name, &sites, &err);

	channel_add_string(answer, found ? "" : err.message);
	VECTOR_EACH(site, &sites) {
		buffer_add_varint(answer, site->offset);
		buffer_add_varint(answer, site->semaphore_offset);
		channel_add_string(answer, site->arguments);
	}
	return true;
}
