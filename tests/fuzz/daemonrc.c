/* daemonrc, which is also the language of the control socket. What is read must survive a save. */
#include "lib/config/setting.h"
#include "lib/config/setup_file.h"
#include "tests/fuzz/support/fuzz.h"

static void format_setup(const struct setup *setup, struct buffer *out)
{
	AUTO(daemonrc_free) struct daemonrc rc = { 0 };

	setup_encode(setup, &rc);
	daemonrc_format(&rc, out);
}

void write_seeds(void)
{
	const struct {
		const struct setting *setting;
		const char *value;
	} changes[] = {
		{ SETTING(directory), "/a \"b\"\n" },
		{ SETTING(events), "CPU_CLOCK:1000:0:1:1" },
		{ SETTING(separate), "all" },
		{ SETTING(processes), "12@34,56" },
		{ SETTING(images), "/a,/b" },
		{ SETTING(paths), "/bin/a:f,bytes=ret" },
		{ SETTING(stack_size), "8k" },
		{ SETTING(unwind), "fp" },
		{ SETTING(vmlinux), "/vmlinux" },
		{ SETTING(cgroup), "/a.slice" },
		{ SETTING(group), "adm" },
		{ SETTING(buffer_size), "100" },
	};
	AUTO(setup_free) struct setup setup = setup_default();

	for (size_t i = 0; i < COUNT_OF(changes); i++) {
		AUTO(buffer_free) struct buffer text = { 0 };

		setup_set(&setup, changes[i].setting, changes[i].value, NULL);
		format_setup(&setup, &text);
		add_seed(text.bytes, text.size);
	}
	add_text_seed("\xef\xbb\xbf# comment\r\n MAX_SIZE = '1.5G' \r\nVMLINUX=none\rXENIMAGE=");
}

/* Appends the setup in the bytes as it would be saved. */
static bool reformat(const void *bytes, size_t size, struct buffer *out)
{
	AUTO(daemonrc_free) struct daemonrc rc = { 0 };
	AUTO(setup_free) struct setup setup = setup_default();
	AUTO(text_list_free) text_list warnings = { 0 };
	struct error err;

	if (!daemonrc_parse(bytes, size, &rc, &err) || !setup_decode(&setup, &rc, &warnings, &err))
		return false;
	format_setup(&setup, out);
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(buffer_free) struct buffer first = { 0 };
	AUTO(buffer_free) struct buffer second = { 0 };

	if (reformat(data, size, &first) &&
	    (!reformat(first.bytes, first.size, &second) ||
	     strcmp(buffer_text(&first), buffer_text(&second)) != 0))
		abort();
	return 0;
}
