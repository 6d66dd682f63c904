/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A callback at the entry of another module's function. Unlike a kprobe, a
 * permanent ftrace_ops cannot be switched off behind our back, and is not
 * skipped inside another probe.
 */
#ifndef IBCM_ATTACH_FTRACE_H
#define IBCM_ATTACH_FTRACE_H

#include <linux/ftrace.h>

struct ibcm_ftrace {
	char function[24];	/* ftrace_set_filter() wants it writable */
	struct ftrace_ops ops;	/* the caller sets ops.func */
};

int ibcm_ftrace_start(struct ibcm_ftrace *ftrace);
/* Returns once no CPU is in the callback any more. */
void ibcm_ftrace_stop(struct ibcm_ftrace *ftrace);

#endif
