#include "daemon/warnings.h"

#include <stdarg.h>
#include <stdio.h>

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
	pthread_mutex_lock(&warnings->lock);
	if (run_add_warning(&warnings->seen, text) && warnings->listener)
		warnings->listener(warnings->context, text);
	pthread_mutex_unlock(&warnings->lock);
}

bool warnings_copy_to(struct warnings *warnings, struct run *run)
{
	bool gained = false;

	pthread_mutex_lock(&warnings->lock);
	VECTOR_EACH(text, &warnings->seen.warnings)
		gained |= run_add_warning(run, *text);
	pthread_mutex_unlock(&warnings->lock);
	return gained;
}
