#include "daemon/records/warnings.h"

#include <stdarg.h>
#include <stdio.h>

#include "lib/base/thread.h"

void warnings_init(struct warnings *warnings, void (*listener)(void *context, const char *text),
		   void *context)
{
	*warnings = (struct warnings){ .lock = PTHREAD_MUTEX_INITIALIZER,
				       .listener = listener,
				       .context = context };
}

void warnings_free(struct warnings *warnings)
{
	run_free(&warnings->seen);
	run_free(&warnings->standing);
}

void warnings_add(struct warnings *warnings, const char *format, ...)
{
	char text[1024];
	va_list args;

	if (!warnings)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	HOLD(&warnings->lock);

	if (warnings->setting_up)
		run_add_warning(&warnings->standing, text);
	if (run_add_warning(&warnings->seen, text) && warnings->listener)
		warnings->listener(warnings->context, text);
}

void warnings_set_up(struct warnings *warnings, bool setting_up)
{
	HOLD(&warnings->lock);

	warnings->setting_up = setting_up;
}

static bool add_all(struct run *to, const struct run *from)
{
	bool gained = false;

	VECTOR_EACH(text, &from->warnings)
		gained |= run_add_warning(to, *text);
	return gained;
}

void warnings_renew(struct warnings *warnings, struct run *run)
{
	HOLD(&warnings->lock);

	text_list_free(&warnings->seen.warnings);
	text_list_free(&run->warnings);
	add_all(&warnings->seen, &warnings->standing);
	add_all(run, &warnings->standing);
}

bool warnings_copy_to(struct warnings *warnings, struct run *run)
{
	HOLD(&warnings->lock);

	return add_all(run, &warnings->seen);
}
