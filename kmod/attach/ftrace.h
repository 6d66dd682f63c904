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
	char function[32];	/* ftrace_set_filter() wants it writable */
	struct ftrace_ops ops;	/* the caller sets ops.func, and any flags of its own */
};

/* These are inline because two modules use them. */
static inline int ibcm_ftrace_start(struct ibcm_ftrace *ftrace)
{
	int err;

	ftrace->ops.flags |= FTRACE_OPS_FL_PERMANENT | IBCM_FTRACE_FLAGS;
	err = ftrace_set_filter(&ftrace->ops, ftrace->function, strlen(ftrace->function), 1) ?:
	      register_ftrace_function(&ftrace->ops);
	if (err)
		ibcm_ftrace_free_filter(&ftrace->ops);
	return err;
}

/* Returns once no CPU is in the callback any more. */
static inline void ibcm_ftrace_stop(struct ibcm_ftrace *ftrace)
{
	unregister_ftrace_function(&ftrace->ops);
	ibcm_ftrace_free_filter(&ftrace->ops);
}

#endif
