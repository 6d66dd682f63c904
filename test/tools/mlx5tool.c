// SPDX-License-Identifier: GPL-2.0
/* A program that uses the real libmlx5 as UCX does, for the test adapter in its guise as mlx5. */
#include <errno.h>
#include <infiniband/mlx5dv.h>
#include <signal.h>

#include "tool.h"

char **options;

static struct ibv_context *open_device(void)
{
	struct mlx5dv_context_attr devx = { MLX5DV_CONTEXT_FLAGS_DEVX };

	for (struct ibv_device **device = ibv_get_device_list(NULL); device && *device; device++)
		if (!strcmp(ibv_get_device_name(*device), text("device", "sim0")))
			return number("devx", 0) ? mlx5dv_open_device(*device, &devx) : ibv_open_device(*device);
	errx(1, "no such device");
}

static struct ibv_qp *make_dc_target(struct ibv_context *context)
{
	struct ibv_cq *cq = ibv_create_cq(context, 1, NULL, NULL, 0);
	struct ibv_qp_init_attr_ex kind = {
		.send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_DRIVER, .comp_mask = IBV_QP_INIT_ATTR_PD, .pd = ibv_alloc_pd(context),
	};
	struct mlx5dv_qp_init_attr dc = { .comp_mask = MLX5DV_QP_INIT_ATTR_MASK_DC, .dc_init_attr.dc_type = MLX5DV_DCTYPE_DCT };
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = 1 };
	struct ibv_qp *qp = cq && kind.pd ? mlx5dv_create_qp(context, &kind, &dc) : NULL;

	if (!qp)
		err(1, "making a DC target");
	errno = ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
	printf("dc: %s\n", strerror(errno));
	return qp;
}

/*
 * [device=] [devx=1]: open the device, and keep it open. libmlx5 always asks for DEVX, and without devx=1 can do
 * without. The first SIGUSR1 has it make a DC target, the second destroy that, and so on.
 */
static int hold(void)
{
	struct ibv_context *context;
	sigset_t signals;
	int signal;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	context = open_device();
	printf("open: %s\n", strerror(context ? 0 : errno));
	for (struct ibv_qp *qp = NULL; context && !sigwait(&signals, &signal);) {
		if (qp && !ibv_destroy_qp(qp))
			puts("destroyed");
		qp = qp ? NULL : make_dc_target(context);
	}
	return 1;
}

/* [device=]: open and close the device without a pause. */
static int churn(void)
{
	puts("ready");
	for (;;) {
		struct ibv_context *context = open_device();

		if (!context)
			err(1, "open");
		ibv_close_device(context);
	}
}

int main(int argc, char **argv)
{
	return dispatch((struct command[]){ { "hold", hold }, { "churn", churn }, {} }, argv);
}
