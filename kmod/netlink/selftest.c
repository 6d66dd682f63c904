// SPDX-License-Identifier: GPL-2.0
/* The commands with which "ibcmctl selftest" has a port connect to itself. */
#include "cm/selftest.h"
#include "netlink/family.h"
#include "netlink/selftest.h"

/* The one port that a request names, with a reference; or an ERR_PTR(). */
static struct ibcm_port *selftest_port(struct genl_info *info)
{
	struct nlattr **tb = info->attrs;
	struct ibcm_port *port;
	u64 device_id, cursor = 0;
	u8 num;
	int err;

	err = ibcm_nl_get_scope(tb[IBCM_A_SELFTEST_DEVICE], tb[IBCM_A_SELFTEST_PORT], &device_id, &num,
				info->extack);
	if (err)
		return ERR_PTR(err);
	if (!num)
		return ERR_PTR(ibcm_nl_invalid(info->extack, NULL, "name a device and one of its ports"));
	port = ibcm_port_next_in(&cursor, device_id, num);
	if (port)
		return port;
	GENL_SET_ERR_MSG(info, "there is no such port");
	return ERR_PTR(-ENODEV);
}

int ibcm_nl_selftest_start_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct nlattr *action = info->attrs[IBCM_A_SELFTEST_ACTION];
	struct ibcm_error error = {};
	struct ibcm_port *port;
	int err;

	if (!action || nla_get_u8(action) > IBCM_ACTION_REJECT)
		return ibcm_nl_invalid(info->extack, action, "a selftest accepts, steers or rejects");
	port = selftest_port(info);
	if (IS_ERR(port))
		return PTR_ERR(port);
	/* The work that does so may not have run yet. */
	ibcm_selftest_end_if(port, ibcm_nl_closed);
	err = ibcm_selftest_start(port, NETLINK_CB(skb).sk, nla_get_u8(action), &error);
	ibcm_port_put(port);
	return ibcm_nl_result(info->extack, err, &error);
}

static int fill_selftest(struct sk_buff *skb, const void *object)
{
	const struct ibcm_selftest_report *report = object;

	return ibcm_nl_put_u64(skb, IBCM_A_SELFTEST_SERVICE, report->service) ||
	       ibcm_nl_put_u64(skb, IBCM_A_SELFTEST_TARGET, report->target) ||
	       ibcm_nl_put_flag(skb, IBCM_A_SELFTEST_ARRIVED, report->arrived) ||
	       nla_put_u8(skb, IBCM_A_SELFTEST_CLIENT, report->progress.client) ||
	       nla_put_u8(skb, IBCM_A_SELFTEST_SERVER, report->progress.server) ||
	       nla_put_u16(skb, IBCM_A_SELFTEST_REASON, report->progress.reason) ||
	       ibcm_nl_put_flag(skb, IBCM_A_SELFTEST_STOPPED, report->progress.stopped) ||
	       nla_put_u8(skb, IBCM_A_SELFTEST_DATA, report->progress.data);
}

int ibcm_nl_selftest_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct ibcm_port *port = selftest_port(info);
	struct ibcm_selftest_report report;
	struct ibcm_error error = {};
	int err;

	if (IS_ERR(port))
		return PTR_ERR(port);
	err = ibcm_selftest_poll(port, NETLINK_CB(skb).sk, &report, &error);
	ibcm_port_put(port);
	return ibcm_nl_result(info->extack, err, &error) ?: ibcm_nl_reply(info, 128, fill_selftest, &report);
}

void ibcm_nl_selftest_release(bool all)
{
	struct ibcm_port *port;
	u64 cursor;

	for (cursor = 0; (port = ibcm_port_next(&cursor)); cursor++) {
		ibcm_selftest_end_if(port, all ? NULL : ibcm_nl_closed);
		ibcm_port_put(port);
	}
}
