/* An answer is an error message, or an empty one and then the sites. */
#include "daemon/sources/paths/sites.h"

#include "lib/image/code/probe_points.h"

SANDBOX_QUESTION(sites_question, .about_image = sites_answer)

enum {
	MOST_SITES = 1024,
	MOST_LISTED = 12,
};

bool sites_ask(struct sandbox *sandbox, int fd, const struct path_point *point,
	       file_site_list *sites, struct error *err)
{
	struct buffer *question = sandbox_question(sandbox);
	struct cursor answer;

	buffer_add_varint(question, IMAGE_FILE);
	channel_add_string(question, point->file);
	channel_add_string(question, "");
	channel_add_string(question, point->group ?: "");
	channel_add_string(question, point->name);
	if (!sandbox_may_see(fd))
		return fail(err, "%s is not an ELF program or library", point->file);
	if (!sandbox_ask(sandbox, &sites_question, fd, point->file, &answer))
		return fail(err,
			    "%s could not be read: it is damaged, or the sandbox that reads it "
			    "cannot start here (it needs seccomp)",
			    point->file);
	const char *refusal = cursor_string(&answer);

	while (answer.left && sites->count <= MOST_SITES) {
		struct file_site site = { .offset = cursor_varint(&answer) };

		site.arrival = cursor_varint(&answer) % ARRIVAL_COUNT;
		site.departure = cursor_varint(&answer) % DEPARTURE_COUNT;
		site.semaphore_offset = cursor_varint(&answer);
		site.arguments = cursor_string(&answer);
		VECTOR_PUSH(sites, site);
	}
	if (sites->count > MOST_SITES)
		return fail(err, "%s is in more than %d places", point->name, MOST_SITES);
	return (sites->count && !answer.overrun) || fail(err, "%s", refusal);
}

static bool find_function(struct elf_image *image, const char *name, file_site_list *sites,
			  struct error *err)
{
	AUTO_VECTOR function_probe_list probes = { 0 };
	uint64_t entry;

	if (elf_image_find_function(image, "runtime.mstart", &entry, NULL) ||
	    elf_image_find_function(image, "runtime.main", &entry, NULL))
		return fail(err,
			    "%s is a Go program, which moves its stacks, so a return cannot be "
			    "matched with its call",
			    elf_image_path(image));
	if (!elf_image_find_function(image, name, &entry, err) ||
	    !elf_image_function_probes(image, entry, &probes, err))
		return false;
	VECTOR_EACH(probe, &probes)
		VECTOR_PUSH(sites, { probe->offset, probe->arrival, probe->departure, 0, "" });
	return true;
}

static bool find_usdt(struct elf_image *image, const char *provider, const char *name,
		      file_site_list *sites, struct error *err)
{
	AUTO_VECTOR usdt_site_list all = { 0 };
	AUTO(buffer_free) struct buffer others = { 0 };

	elf_image_usdt_sites(image, &all);
	VECTOR_EACH(site, &all) {
		if (!strcmp(site->provider, provider) && !strcmp(site->name, name))
			VECTOR_PUSH(sites, { .offset = site->offset,
					     .semaphore_offset = site->semaphore_offset,
					     .arguments = site->arguments });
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
	AUTO_VECTOR file_site_list sites = { 0 };
	struct error err;
	const bool found = *provider ? find_usdt(image, provider, name, &sites, &err)
				     : find_function(image, name, &sites, &err);

	channel_add_string(answer, found ? "" : err.message);
	VECTOR_EACH(site, &sites) {
		buffer_add_varint(answer, site->offset);
		buffer_add_varint(answer, site->arrival);
		buffer_add_varint(answer, site->departure);
		buffer_add_varint(answer, site->semaphore_offset);
		channel_add_string(answer, site->arguments);
	}
	return true;
}
