// SPDX-License-Identifier: GPL-2.0
/*
 * With the parameter mlx5, programs can open the test adapter through the real libmlx5. For one that
 * asks for DEVX, it calls mlx5_ib's own function as that driver does. The function is shown an
 * adapter without capabilities, and so returns at once. No firmware takes part.
 */
#include <linux/module.h>
#include <linux/vmalloc.h>
#include <rdma/mlx5-abi.h>

#include "sim.h"

#define FAKE_WORDS 32768

struct sim_context {
	struct ib_ucontext ibcontext;
	bool devx;
};

static bool mlx5;
module_param(mlx5, bool, 0444);
MODULE_PARM_DESC(mlx5, "Be taken for mlx5, and let programs open the devices");

static unsigned long devx_create;
module_param(devx_create, ulong, 0400);
MODULE_PARM_DESC(devx_create, "The address of mlx5_ib_devx_create(), or 0");

static atomic_t contexts[2];

static int show_contexts(char *text, const struct kernel_param *param)
{
	return sprintf(text, "%d plain, %d devx\n", atomic_read(&contexts[0]), atomic_read(&contexts[1]));
}
module_param_call(contexts, NULL, show_contexts, NULL, 0444);

/* Each word of the device leads to the core's device, and from Linux 5.15 on, each of that to the capabilities. */
static int call_mlx5_ib(void)
{
	int (*function)(void *device, bool is_user, u64 caps) = (void *)devx_create;
	void **fake = vzalloc(3 * FAKE_WORDS * sizeof(*fake));
	unsigned int i;

	if (!fake)
		return -ENOMEM;
	for (i = 0; i < FAKE_WORDS; i++) {
		fake[i] = fake + FAKE_WORDS;
#ifdef IBCM_HAVE_CORE_QP
		fake[FAKE_WORDS + i] = fake + 2 * FAKE_WORDS;
#endif
	}
	WARN_ON(function(fake, true, 0) != -EINVAL);
	vfree(fake);
	return 0;
}

static int alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct sim_context *context = container_of(ibcontext, struct sim_context, ibcontext);
	struct mlx5_ib_alloc_ucontext_resp response = { .qp_tab_size = 1 << 16, .num_ports = 1, .cache_line_size = 64 };
	struct mlx5_ib_alloc_ucontext_req_v2 request = {};

	if (udata->inlen < offsetof(typeof(request), max_cqe_version) ||
	    ib_copy_from_udata(&request, udata, min(udata->inlen, sizeof(request))) ||
	    request.comp_mask || request.num_low_latency_bfregs >= request.total_num_bfregs)
		return -EINVAL;
	context->devx = request.flags & MLX5_IB_ALLOC_UCTX_DEVX;
	if (context->devx && devx_create && call_mlx5_ib())
		return -ENOMEM;
	if (ib_copy_to_udata(udata, &response, min(udata->outlen, sizeof(response))))
		return -EFAULT;
	atomic_inc(&contexts[context->devx]);
	return 0;
}

static void dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	WARN_ON(atomic_dec_return(&contexts[container_of(ibcontext, struct sim_context, ibcontext)->devx]) < 0);
}

static int no_mmap(struct ib_ucontext *context, struct vm_area_struct *area)
{
	return -EOPNOTSUPP;
}

static const struct ib_device_ops sim_mlx5_ops = {
	.uverbs_abi_ver = MLX5_IB_UVERBS_ABI_VERSION,
	.alloc_ucontext = alloc_ucontext,
	.dealloc_ucontext = dealloc_ucontext,
	.mmap = no_mmap,
	INIT_RDMA_OBJ_SIZE(ib_ucontext, sim_context, ibcontext),
};

void sim_pose_as_mlx5(struct ib_device *ibdev)
{
	if (!mlx5)
		return;
	ib_set_device_ops(ibdev, &sim_mlx5_ops);
	ibdev->ops.driver_id = RDMA_DRIVER_MLX5;
	ibdev->uverbs_cmd_mask = U64_MAX;
#ifndef IBCM_HAVE_CORE_QP
	ibdev->uverbs_ex_cmd_mask = U64_MAX;
#endif
}
