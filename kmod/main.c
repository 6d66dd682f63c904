// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/random.h>

#include "config.h"
#include "device.h"
#include "gate.h"
#include "listen/lap.h"
#include "listen/limit.h"
#include "listen/reject.h"
#include "listen/consumer.h"
#include "main.h"
#include "netlink/family.h"
#include "tap.h"

struct workqueue_struct *ibcm_wq;
siphash_key_t ibcm_secret __read_mostly;

static int common_init(void)
{
	get_random_bytes(&ibcm_secret, sizeof(ibcm_secret));
	ibcm_wq = alloc_workqueue("ibcm", WQ_UNBOUND, 0);
	return ibcm_wq ? 0 : -ENOMEM;
}

static void common_exit(void)
{
	destroy_workqueue(ibcm_wq);
}

/* Each part needs only those above it. The tap outlives the hooks: see hook.c. */
static const struct {
	int (*init)(void);
	void (*exit)(void);
} parts[] = {
	{ common_init, common_exit },
	{ ibcm_table_module_init, ibcm_table_module_exit },
	{ ibcm_config_init, ibcm_config_exit },
	{ ibcm_consumer_init, ibcm_consumer_exit },
	{ ibcm_limit_init, ibcm_limit_exit },
	{ ibcm_reject_init, ibcm_reject_exit },
	{ ibcm_lap_init, ibcm_lap_exit },
	{ ibcm_gate_init, ibcm_gate_exit },
	{ ibcm_tap_init, ibcm_tap_exit },
	{ ibcm_device_init, ibcm_device_exit },
	{ ibcm_nl_init, ibcm_nl_exit },
};

static void stop(unsigned int started)
{
	while (started--)
		parts[started].exit();
}

static int __init ibcm_init(void)
{
	unsigned int i;
	int err;

	for (i = 0; i < ARRAY_SIZE(parts); i++) {
		err = parts[i].init();
		if (err) {
			stop(i);
			return err;
		}
	}
	return 0;
}

static void __exit ibcm_exit(void)
{
	stop(ARRAY_SIZE(parts));
}

module_init(ibcm_init);
module_exit(ibcm_exit);

MODULE_DESCRIPTION("Admission of RDMA connections, duplicate MAD suppression and SA policy");
MODULE_LICENSE("GPL");
MODULE_VERSION(IBCM_VERSION);
