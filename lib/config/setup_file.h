/* A setup as daemonrc keys, which are opcontrol's wherever it has the setting. */
#pragma once

#include "lib/config/daemonrc.h"
#include "lib/config/setup.h"

/*
 * Unknown keys add to `warnings`. Both fail on a bad line but still apply the good ones, so that a
 * running daemon can be found and stopped.
 */
bool setup_decode(struct setup *setup, const struct daemonrc *rc, text_list *warnings,
		  struct error *err);
bool setup_load(struct setup *setup, text_list *warnings, struct error *err);

void setup_encode(const struct setup *setup, struct daemonrc *rc);
bool setup_save(const struct setup *setup, struct error *err);
