/* SPDX-License-Identifier: GPL-2.0 */
/* Code generated from docs/netlink/ibcm.yaml. DO NOT EDIT. */
#ifndef IBCM_NETLINK_OPS_H
#define IBCM_NETLINK_OPS_H

#include <net/genetlink.h>
#include <uapi/rdma/ibcm_netlink.h>

int ibcm_nl_status_get_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_port_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int ibcm_nl_port_get_start(struct netlink_callback *cb);
int ibcm_nl_listen_add_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_listen_del_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_listen_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int ibcm_nl_listen_get_start(struct netlink_callback *cb);
int ibcm_nl_listen_get_done(struct netlink_callback *cb);
int ibcm_nl_listen_flush_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_explain_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_dedup_set_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_dedup_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int ibcm_nl_policy_set_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_policy_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int ibcm_nl_config_begin_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_config_add_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_config_commit_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_config_confirm_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_sa_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int ibcm_nl_sa_refresh_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_path_query_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_talker_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int ibcm_nl_subscribe_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_config_rollback_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_conn_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int ibcm_nl_conn_end_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_history_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int ibcm_nl_ban_add_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_ban_del_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_ban_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int ibcm_nl_group_add_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_group_del_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_group_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int ibcm_nl_node_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int ibcm_nl_node_refresh_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_mad_limit_set_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_mad_limit_del_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_mad_limit_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int ibcm_nl_mad_limit_get_start(struct netlink_callback *cb);
int ibcm_nl_config_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int ibcm_nl_config_get_start(struct netlink_callback *cb);
int ibcm_nl_config_get_done(struct netlink_callback *cb);
int ibcm_nl_selftest_start_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_selftest_get_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_unhooked_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int ibcm_nl_swap_pause_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_swap_inherit_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_swap_resume_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_server_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int ibcm_nl_group_has_doit(struct sk_buff *skb, struct genl_info *info);
int ibcm_nl_bypass_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int ibcm_nl_listen_find_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int ibcm_nl_listen_find_start(struct netlink_callback *cb);
int ibcm_nl_listen_get_done(struct netlink_callback *cb);
int ibcm_nl_network_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);

extern const struct genl_ops ibcm_nl_ops[47];

#endif
