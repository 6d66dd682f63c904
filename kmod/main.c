// SPDX-License-Identifier: GPL-2.0
/* Starts the parts of the module in order, and stops them in the reverse order. */
#include <linux/module.h>

#include "api/consumer.h"
#include "attach/device.h"
#include "attach/devx.h"
#include "attach/health.h"
#include "attach/probes.h"
#include "attach/scan.h"
#include "attach/tally.h"
#include "base/deferred_free.h"
#include "base/shared.h"
#include "cm/identity.h"
#include "cm/reject.h"
#include "conn/end.h"
#include "conn/expire.h"
#include "host/bans.h"
#include "host/history.h"
#include "mgmt/flood.h"
#include "netlink/netlink.h"
#include "netlink/sections.h"
#include "policy/config.h"
#include "policy/limit.h"
#include "qp/stop.h"

/*
 * The parts start in this order, and stop in the reverse. MADs begin to arrive when
 * the devices are attached, so all that handles them starts earlier. The probes find
 * no port until then. They must stop after the devices, because unhooking one can
 * use a probe: see attach/hook.c. Commands are taken last.
 */
static const struct {
	int (*init)(void);
	void (*exit)(void);
} parts[] = {
	{ ibcm_shared_init, ibcm_shared_exit },
	{ ibcm_table_module_init, ibcm_table_module_exit },
	{ ibcm_set_module_init, ibcm_set_module_exit },
	{ NULL, ibcm_deferred_free_exit },
	{ NULL, ibcm_flood_exit },
	{ ibcm_sections_init, ibcm_config_exit },
	{ ibcm_consumer_init, ibcm_consumer_exit },
	{ ibcm_limit_init, ibcm_limit_exit },
	{ ibcm_reject_init, ibcm_reject_exit },
	{ ibcm_bans_init, ibcm_bans_exit },
	{ ibcm_history_init, ibcm_history_exit },
	{ ibcm_conn_table_init, ibcm_conn_table_exit },
	{ ibcm_end_init, ibcm_end_exit },
	{ ibcm_expire_init, ibcm_expire_exit },
	{ ibcm_identity_init, NULL },
	{ NULL, ibcm_health_exit },
	{ ibcm_probes_init, ibcm_probes_exit },
	{ ibcm_devx_init, ibcm_devx_exit },
	{ ibcm_device_init, ibcm_device_exit },
	{ NULL, ibcm_stop_exit },
	{ ibcm_scan_init, ibcm_scan_exit },
	{ ibcm_tally_init, ibcm_tally_exit },
	{ ibcm_nl_init, ibcm_nl_exit },
};

static void stop(unsigned int started)
{
	while (started--)
		if (parts[started].exit)
			parts[started].exit();
}

static int __init ibcm_init(void)
{
	unsigned int i;
	int err;

	for (i = 0; i < ARRAY_SIZE(parts); i++) {
		err = parts[i].init ? parts[i].init() : 0;
		if (err) {
			stop(i);
			return err;
		}
	}
	pr_info("version " IBCM_VERSION " is loaded\n");
	return 0;
}

static void __exit ibcm_exit(void)
{
	stop(ARRAY_SIZE(parts));
	pr_notice("unloaded; no RDMA connection is filtered until the module is loaded again\n");
}

module_init(ibcm_init);
module_exit(ibcm_exit);

MODULE_DESCRIPTION("Admission of RDMA connections, duplicate MAD suppression and SA policy");
MODULE_LICENSE("GPL");
MODULE_VERSION(IBCM_VERSION);
