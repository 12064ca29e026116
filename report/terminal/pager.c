#include "report/terminal/pager.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	STATUS_NOT_FOUND = 127
};

void pager_open(struct pager *pager, const struct terminal_style *style)
{
	*pager = (struct pager){ .height = style->height };
	/* A pager in the background would be stopped as soon as it read a key. */
	if (style->height && tcgetpgrp(STDOUT_FILENO) == getpgrp())
		pager->stream = open_memstream(&pager->text, &pager->size);
	if (!pager->stream)
		pager->stream = stdout;
}

static bool is_long(const struct pager *pager)
{
	size_t lines = 0;

	for (size_t i = 0; i < pager->size && lines < pager->height; i++)
		lines += pager->text[i] == '\n';
	return lines >= pager->height;
}

/* False if there is no pager to run. */
static bool run_pager(const struct pager *pager)
{
	const char *command = getenv("PAGER") ?: "exec less 2>/dev/null";

	setenv("LESS", "FRX", false);
	/* NOLINTNEXTLINE(cert-env33-c): by convention, PAGER is a command for the shell. */
	FILE *input = *command ? popen(command, "we") : NULL;

	if (!input)
		return false;
	/* Ctrl-C is the pager's to handle, and the reader may quit before the end. */
	const sighandler_t interrupt = signal(SIGINT, SIG_IGN), broken = signal(SIGPIPE, SIG_IGN);

	fwrite(pager->text, 1, pager->size, input);
	const int status = pclose(input);

	signal(SIGINT, interrupt);
	signal(SIGPIPE, broken);
	return !WIFEXITED(status) || WEXITSTATUS(status) != STATUS_NOT_FOUND;
}

bool pager_show(struct pager *pager, struct error *err)
{
	fflush(pager->stream);
	if (pager->size && !(is_long(pager) && run_pager(pager)))
		fwrite(pager->text, 1, pager->size, stdout);
	return (!fflush(stdout) && !ferror(stdout)) || fail_errno(err, "cannot write the output");
}

void pager_close(struct pager *pager)
{
	if (pager->stream != stdout)
		fclose(pager->stream);
	free(pager->text);
}
