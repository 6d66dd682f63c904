// SPDX-License-Identifier: GPL-2.0
#include "attach/ftrace.h"

int ibcm_ftrace_start(struct ibcm_ftrace *ftrace)
{
	int err;

	ftrace->ops.flags = FTRACE_OPS_FL_PERMANENT | IBCM_FTRACE_FLAGS;
	err = ftrace_set_filter(&ftrace->ops, ftrace->function, strlen(ftrace->function), 1) ?:
	      register_ftrace_function(&ftrace->ops);
	if (err)
		ibcm_ftrace_free_filter(&ftrace->ops);
	return err;
}

void ibcm_ftrace_stop(struct ibcm_ftrace *ftrace)
{
	unregister_ftrace_function(&ftrace->ops);
	ibcm_ftrace_free_filter(&ftrace->ops);
}
