// SPDX-License-Identifier: GPL-2.0
/* Registers the family, and releases what a socket owns when it closes. */
#include "base/shared.h"
#include "netlink/family.h"
#include "netlink/monitor.h"
#include "netlink/netlink.h"
#include "netlink/sa.h"
#include "netlink/selftest.h"
#include "netlink/stage.h"
#include "netlink/swap.h"

static void release(bool all)
{
	ibcm_nl_monitor_release(all);
	ibcm_nl_path_release(all);
	ibcm_nl_stage_release(all);
	ibcm_nl_selftest_release(all);
}

static void release_closed(struct work_struct *work)
{
	release(false);
}

static DECLARE_WORK(release_work, release_closed);

/* This runs in each program that closes a generic netlink socket, and must not hold it up. */
static int on_netlink_event(struct notifier_block *block, unsigned long event, void *data)
{
	const struct netlink_notify *socket = data;

	if (event == NETLINK_URELEASE && socket->protocol == NETLINK_GENERIC &&
	    net_eq(socket->net, &init_net))
		queue_work(ibcm_wq, &release_work);
	return NOTIFY_DONE;
}

static struct notifier_block notifier = { .notifier_call = on_netlink_event };

int ibcm_nl_init(void)
{
	int err = netlink_register_notifier(&notifier);

	if (err)
		return err;
	ibcm_nl_family.pre_doit = ibcm_nl_command_begin;
	ibcm_nl_family.post_doit = ibcm_nl_command_end;
	err = genl_register_family(&ibcm_nl_family);
	if (err) {
		netlink_unregister_notifier(&notifier);
		cancel_work_sync(&release_work);
	}
	return err;
}

void ibcm_nl_exit(void)
{
	genl_unregister_family(&ibcm_nl_family);
	netlink_unregister_notifier(&notifier);
	cancel_work_sync(&release_work);
	release(true);
	ibcm_nl_swap_exit();
}
