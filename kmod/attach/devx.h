/* SPDX-License-Identifier: GPL-2.0 */
/* Finds out whether a context that mlx5 makes has DEVX. */
#ifndef IBCM_ATTACH_DEVX_H
#define IBCM_ATTACH_DEVX_H

#include <rdma/ib_verbs.h>

typedef int (*ibcm_alloc_ucontext_fn)(struct ib_ucontext *context, struct ib_udata *udata);

int ibcm_devx_init(void);
void ibcm_devx_exit(void);

/* False if mlx5_ib is not loaded, or ftrace has refused the probe. */
bool ibcm_devx_probe_is_set(void);
/* Call @driver, and return its result. @devx says whether the probe saw it turn DEVX on. */
int ibcm_devx_watch(ibcm_alloc_ucontext_fn driver, struct ib_ucontext *context, struct ib_udata *udata, bool *devx);

#endif
