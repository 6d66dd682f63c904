// SPDX-License-Identifier: GPL-2.0
/* Stands in for mlx5_ib on the debug kernel, which lacks that driver. It has only the function that ibcm probes. */
#include <linux/module.h>

static __used noinline int mlx5_ib_devx_create(void *device, bool is_user)
{
	barrier();
	return -EINVAL;
}

MODULE_DESCRIPTION("A stand-in for mlx5_ib, for testing ibcm");
MODULE_LICENSE("GPL");
