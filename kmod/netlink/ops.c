// SPDX-License-Identifier: GPL-2.0
/* Code generated from docs/netlink/ibcm.yaml. DO NOT EDIT. */
#include "netlink/ops.h"

static const struct nla_policy ibcm_nl_scope_policy[] = {
	[IBCM_A_SCOPE_DEVICE] = { .type = NLA_NUL_STRING },
	[IBCM_A_SCOPE_PORT] = { .type = NLA_U8 },
};

static const struct nla_policy ibcm_nl_listen_add_policy[] = {
	[IBCM_A_LISTEN_NAME] = { .type = NLA_NUL_STRING },
	[IBCM_A_LISTEN_SERVICE_FIRST] = { .type = NLA_U64 },
	[IBCM_A_LISTEN_SERVICE_LAST] = { .type = NLA_U64 },
	[IBCM_A_LISTEN_FROM] = NLA_POLICY_EXACT_LEN(17),
	[IBCM_A_LISTEN_FROM_LID] = NLA_POLICY_EXACT_LEN(8),
	[IBCM_A_LISTEN_TO] = NLA_POLICY_EXACT_LEN(17),
	[IBCM_A_LISTEN_CLAIMED_FROM] = NLA_POLICY_EXACT_LEN(17),
	[IBCM_A_LISTEN_DATA] = NLA_POLICY_EXACT_LEN(92),
	[IBCM_A_LISTEN_DATA_MASK] = NLA_POLICY_EXACT_LEN(92),
	[IBCM_A_LISTEN_DEVICE] = { .type = NLA_NUL_STRING },
	[IBCM_A_LISTEN_PORT] = { .type = NLA_U8 },
	[IBCM_A_LISTEN_PRIORITY] = { .type = NLA_S32 },
	[IBCM_A_LISTEN_ACTION] = NLA_POLICY_MAX(NLA_U8, __IBCM_ACTION_COUNT - 1),
	[IBCM_A_LISTEN_REJECT_REASON] = { .type = NLA_U16 },
	[IBCM_A_LISTEN_REJECT_DATA] = { .type = NLA_BINARY },
	[IBCM_A_LISTEN_STEER_FIRST] = { .type = NLA_U64 },
	[IBCM_A_LISTEN_STEER_LAST] = { .type = NLA_U64 },
	[IBCM_A_LISTEN_LIMIT] = { .type = NLA_U32 },
	[IBCM_A_LISTEN_LIMIT_PERIOD] = { .type = NLA_U16 },
	[IBCM_A_LISTEN_BURST] = { .type = NLA_U32 },
	[IBCM_A_LISTEN_AUDIT] = { .type = NLA_FLAG },
	[IBCM_A_LISTEN_MORE_SERVICE] = NLA_POLICY_EXACT_LEN(16),
	[IBCM_A_LISTEN_MORE_DEVICE] = NLA_POLICY_NESTED(ibcm_nl_scope_policy),
	[IBCM_A_LISTEN_LIMIT_PREFIX4] = { .type = NLA_U8 },
	[IBCM_A_LISTEN_LIMIT_PREFIX6] = { .type = NLA_U8 },
	[IBCM_A_LISTEN_MAX_CONNECTIONS] = { .type = NLA_U32 },
	[IBCM_A_LISTEN_CLAIMED_SAME] = { .type = NLA_FLAG },
	[IBCM_A_LISTEN_FROM_GUID] = { .type = NLA_U64 },
	[IBCM_A_LISTEN_FROM_GROUP] = { .type = NLA_NUL_STRING },
	[IBCM_A_LISTEN_VIA] = { .type = NLA_U16 },
	[IBCM_A_LISTEN_USER] = NLA_POLICY_EXACT_LEN(8),
	[IBCM_A_LISTEN_OUTGOING] = { .type = NLA_FLAG },
	[IBCM_A_LISTEN_VERBS] = { .type = NLA_FLAG },
};

static const struct nla_policy ibcm_nl_listen_del_policy[] = {
	[IBCM_A_LISTEN_NAME] = { .type = NLA_NUL_STRING },
};

static const struct nla_policy ibcm_nl_explain_policy[] = {
	[IBCM_A_EXPLAIN_SERVICE] = { .type = NLA_U64 },
	[IBCM_A_EXPLAIN_ADDRESS] = NLA_POLICY_EXACT_LEN(16),
	[IBCM_A_EXPLAIN_LID] = { .type = NLA_U32 },
	[IBCM_A_EXPLAIN_DATA] = NLA_POLICY_EXACT_LEN(92),
	[IBCM_A_EXPLAIN_DEVICE] = { .type = NLA_NUL_STRING },
	[IBCM_A_EXPLAIN_PORT] = { .type = NLA_U8 },
	[IBCM_A_EXPLAIN_GUID] = { .type = NLA_U64 },
	[IBCM_A_EXPLAIN_VIA] = { .type = NLA_U16 },
	[IBCM_A_EXPLAIN_OUTGOING] = { .type = NLA_FLAG },
	[IBCM_A_EXPLAIN_VERBS] = { .type = NLA_FLAG },
	[IBCM_A_EXPLAIN_UID] = { .type = NLA_U32 },
};

static const struct nla_policy ibcm_nl_dedup_set_policy[] = {
	[IBCM_A_DEDUP_CLASS] = { .type = NLA_U8 },
	[IBCM_A_DEDUP_HOLD_MS] = { .type = NLA_U32 },
};

static const struct nla_policy ibcm_nl_policy_set_policy[] = {
	[IBCM_A_POLICY_DEVICE] = { .type = NLA_NUL_STRING },
	[IBCM_A_POLICY_PORT] = { .type = NLA_U8 },
	[IBCM_A_POLICY_FEATURE] = NLA_POLICY_MAX(NLA_U8, __IBCM_FEATURE_COUNT - 1),
	[IBCM_A_POLICY_POLICY] = NLA_POLICY_MAX(NLA_U8, __IBCM_SA_POLICY_COUNT - 1),
};

static const struct nla_policy ibcm_nl_group_add_policy[] = {
	[IBCM_A_GROUP_NAME] = { .type = NLA_NUL_STRING },
	[IBCM_A_GROUP_MEMBERS] = { .type = NLA_BINARY },
};

static const struct nla_policy ibcm_nl_mad_limit_set_policy[] = {
	[IBCM_A_MAD_LIMIT_CLASS] = { .type = NLA_U8 },
	[IBCM_A_MAD_LIMIT_LIMIT] = { .type = NLA_U32 },
	[IBCM_A_MAD_LIMIT_LIMIT_PERIOD] = { .type = NLA_U16 },
	[IBCM_A_MAD_LIMIT_BURST] = { .type = NLA_U32 },
	[IBCM_A_MAD_LIMIT_TOTAL] = { .type = NLA_U32 },
	[IBCM_A_MAD_LIMIT_TOTAL_PERIOD] = { .type = NLA_U16 },
	[IBCM_A_MAD_LIMIT_AUDIT] = { .type = NLA_FLAG },
	[IBCM_A_MAD_LIMIT_EXEMPT] = NLA_POLICY_EXACT_LEN(33),
	[IBCM_A_MAD_LIMIT_EXEMPT_GROUP] = { .type = NLA_NUL_STRING },
	[IBCM_A_MAD_LIMIT_AUTO] = { .type = NLA_FLAG },
	[IBCM_A_MAD_LIMIT_FROM] = NLA_POLICY_EXACT_LEN(33),
	[IBCM_A_MAD_LIMIT_FROM_GROUP] = { .type = NLA_NUL_STRING },
};

static const struct nla_policy ibcm_nl_bypass_policy[] = {
	[IBCM_A_BYPASS_DEVX] = NLA_POLICY_MAX(NLA_U8, __IBCM_DEVX_COUNT - 1),
};

static const struct nla_policy ibcm_nl_config_add_policy[] = {
	[IBCM_A_CONFIG_LISTEN] = NLA_POLICY_NESTED(ibcm_nl_listen_add_policy),
	[IBCM_A_CONFIG_DEDUP] = NLA_POLICY_NESTED(ibcm_nl_dedup_set_policy),
	[IBCM_A_CONFIG_POLICY] = NLA_POLICY_NESTED(ibcm_nl_policy_set_policy),
	[IBCM_A_CONFIG_GROUP] = NLA_POLICY_NESTED(ibcm_nl_group_add_policy),
	[IBCM_A_CONFIG_MAD_LIMIT] = NLA_POLICY_NESTED(ibcm_nl_mad_limit_set_policy),
	[IBCM_A_CONFIG_DEVX] = NLA_POLICY_NESTED(ibcm_nl_bypass_policy),
};

static const struct nla_policy ibcm_nl_config_commit_policy[] = {
	[IBCM_A_CONFIG_GENERATION] = { .type = NLA_U32 },
	[IBCM_A_CONFIG_CONFIRM_MS] = { .type = NLA_U32 },
	[IBCM_A_CONFIG_EVICT] = { .type = NLA_FLAG },
};

static const struct nla_policy ibcm_nl_sa_refresh_policy[] = {
	[IBCM_A_SA_DEVICE] = { .type = NLA_NUL_STRING },
	[IBCM_A_SA_PORT] = { .type = NLA_U8 },
};

static const struct nla_policy ibcm_nl_path_query_policy[] = {
	[IBCM_A_PATH_DEVICE] = { .type = NLA_NUL_STRING },
	[IBCM_A_PATH_PORT] = { .type = NLA_U8 },
	[IBCM_A_PATH_DGID] = NLA_POLICY_EXACT_LEN(16),
	[IBCM_A_PATH_PKEY] = { .type = NLA_U16 },
	[IBCM_A_PATH_ALL] = { .type = NLA_FLAG },
	[IBCM_A_PATH_TIMEOUT_MS] = { .type = NLA_U32 },
};

static const struct nla_policy ibcm_nl_subscribe_policy[] = {
	[IBCM_A_FILTER_EVENTS] = { .type = NLA_U32 },
	[IBCM_A_FILTER_DEVICE] = { .type = NLA_NUL_STRING },
	[IBCM_A_FILTER_PORT] = { .type = NLA_U8 },
	[IBCM_A_FILTER_SERVICE_FIRST] = { .type = NLA_U64 },
	[IBCM_A_FILTER_SERVICE_LAST] = { .type = NLA_U64 },
	[IBCM_A_FILTER_LISTEN] = { .type = NLA_NUL_STRING },
	[IBCM_A_FILTER_ACTION] = NLA_POLICY_MAX(NLA_U8, __IBCM_ACTION_COUNT - 1),
	[IBCM_A_FILTER_NOTABLE] = { .type = NLA_FLAG },
	[IBCM_A_FILTER_MEMBER] = NLA_POLICY_EXACT_LEN(33),
	[IBCM_A_FILTER_CONNECTIONS] = { .type = NLA_FLAG },
};

static const struct nla_policy ibcm_nl_conn_get_policy[] = {
	[IBCM_A_SELECTION_FROM] = NLA_POLICY_EXACT_LEN(33),
	[IBCM_A_SELECTION_SERVICE_FIRST] = { .type = NLA_U64 },
	[IBCM_A_SELECTION_SERVICE_LAST] = { .type = NLA_U64 },
	[IBCM_A_SELECTION_REFUSED] = { .type = NLA_FLAG },
	[IBCM_A_SELECTION_STAGED] = { .type = NLA_FLAG },
	[IBCM_A_SELECTION_BANNED] = { .type = NLA_FLAG },
	[IBCM_A_SELECTION_ENDED] = { .type = NLA_FLAG },
	[IBCM_A_SELECTION_TO] = NLA_POLICY_EXACT_LEN(33),
	[IBCM_A_SELECTION_DEVICE] = { .type = NLA_NUL_STRING },
	[IBCM_A_SELECTION_PORT] = { .type = NLA_U8 },
	[IBCM_A_SELECTION_HANDLE] = { .type = NLA_U64 },
	[IBCM_A_SELECTION_VERBS] = { .type = NLA_FLAG },
	[IBCM_A_SELECTION_UNSURE] = { .type = NLA_FLAG },
	[IBCM_A_SELECTION_VIA] = { .type = NLA_U16 },
	[IBCM_A_SELECTION_LISTEN] = { .type = NLA_NUL_STRING },
	[IBCM_A_SELECTION_UID_FIRST] = { .type = NLA_U32 },
	[IBCM_A_SELECTION_UID_LAST] = { .type = NLA_U32 },
};

static const struct nla_policy ibcm_nl_conn_end_policy[] = {
	[IBCM_A_SELECTION_FROM] = NLA_POLICY_EXACT_LEN(33),
	[IBCM_A_SELECTION_SERVICE_FIRST] = { .type = NLA_U64 },
	[IBCM_A_SELECTION_SERVICE_LAST] = { .type = NLA_U64 },
	[IBCM_A_SELECTION_REFUSED] = { .type = NLA_FLAG },
	[IBCM_A_SELECTION_BANNED] = { .type = NLA_FLAG },
	[IBCM_A_SELECTION_TO] = NLA_POLICY_EXACT_LEN(33),
	[IBCM_A_SELECTION_DEVICE] = { .type = NLA_NUL_STRING },
	[IBCM_A_SELECTION_PORT] = { .type = NLA_U8 },
	[IBCM_A_SELECTION_HANDLE] = { .type = NLA_U64 },
	[IBCM_A_SELECTION_VERBS] = { .type = NLA_FLAG },
	[IBCM_A_SELECTION_VIA] = { .type = NLA_U16 },
	[IBCM_A_SELECTION_LISTEN] = { .type = NLA_NUL_STRING },
	[IBCM_A_SELECTION_UID_FIRST] = { .type = NLA_U32 },
	[IBCM_A_SELECTION_UID_LAST] = { .type = NLA_U32 },
};

static const struct nla_policy ibcm_nl_history_get_policy[] = {
	[IBCM_A_SELECTION_FROM] = NLA_POLICY_EXACT_LEN(33),
	[IBCM_A_SELECTION_OWN] = { .type = NLA_FLAG },
	[IBCM_A_SELECTION_VERDICTS] = { .type = NLA_FLAG },
};

static const struct nla_policy ibcm_nl_ban_policy[] = {
	[IBCM_A_BAN_MEMBER] = NLA_POLICY_EXACT_LEN(33),
	[IBCM_A_BAN_LEFT_MS] = { .type = NLA_U64 },
	[IBCM_A_BAN_NOTE] = { .type = NLA_NUL_STRING },
	[IBCM_A_BAN_AUTHOR] = { .type = NLA_U32 },
	[IBCM_A_BAN_HITS] = { .type = NLA_U64 },
	[IBCM_A_BAN_FORCE] = { .type = NLA_FLAG },
	[IBCM_A_BAN_VIA] = { .type = NLA_U16 },
	[IBCM_A_BAN_OWNER] = { .type = NLA_NUL_STRING },
	[IBCM_A_BAN_NAME] = { .type = NLA_NUL_STRING },
	[IBCM_A_BAN_CLASS] = { .type = NLA_U8 },
	[IBCM_A_BAN_LIMIT] = { .type = NLA_U32 },
	[IBCM_A_BAN_LIMIT_PERIOD] = { .type = NLA_U16 },
	[IBCM_A_BAN_BURST] = { .type = NLA_U32 },
	[IBCM_A_BAN_AUDIT] = { .type = NLA_FLAG },
};

static const struct nla_policy ibcm_nl_ban_add_policy[] = {
	[IBCM_A_BANS_BAN] = NLA_POLICY_NESTED(ibcm_nl_ban_policy),
};

static const struct nla_policy ibcm_nl_ban_del_policy[] = {
	[IBCM_A_BANS_BAN] = NLA_POLICY_NESTED(ibcm_nl_ban_policy),
};

static const struct nla_policy ibcm_nl_ban_get_policy[] = {
	[IBCM_A_BAN_MEMBER] = NLA_POLICY_EXACT_LEN(33),
	[IBCM_A_BAN_VIA] = { .type = NLA_U16 },
	[IBCM_A_BAN_CLASS] = { .type = NLA_U8 },
};

static const struct nla_policy ibcm_nl_group_del_policy[] = {
	[IBCM_A_GROUP_NAME] = { .type = NLA_NUL_STRING },
	[IBCM_A_GROUP_MEMBERS] = { .type = NLA_BINARY },
};

static const struct nla_policy ibcm_nl_group_get_policy[] = {
	[IBCM_A_GROUP_NAME] = { .type = NLA_NUL_STRING },
	[IBCM_A_GROUP_WITH_MEMBERS] = { .type = NLA_FLAG },
};

static const struct nla_policy ibcm_nl_node_refresh_policy[] = {
	[IBCM_A_NODE_DEVICE] = { .type = NLA_NUL_STRING },
	[IBCM_A_NODE_PORT] = { .type = NLA_U8 },
	[IBCM_A_NODE_WANTED] = { .type = NLA_U32 },
};

static const struct nla_policy ibcm_nl_mad_limit_del_policy[] = {
	[IBCM_A_MAD_LIMIT_CLASS] = { .type = NLA_U8 },
	[IBCM_A_MAD_LIMIT_FROM] = NLA_POLICY_EXACT_LEN(33),
	[IBCM_A_MAD_LIMIT_FROM_GROUP] = { .type = NLA_NUL_STRING },
};

static const struct nla_policy ibcm_nl_selftest_start_policy[] = {
	[IBCM_A_SELFTEST_DEVICE] = { .type = NLA_NUL_STRING },
	[IBCM_A_SELFTEST_PORT] = { .type = NLA_U8 },
	[IBCM_A_SELFTEST_ACTION] = NLA_POLICY_MAX(NLA_U8, __IBCM_ACTION_COUNT - 1),
};

static const struct nla_policy ibcm_nl_selftest_get_policy[] = {
	[IBCM_A_SELFTEST_DEVICE] = { .type = NLA_NUL_STRING },
	[IBCM_A_SELFTEST_PORT] = { .type = NLA_U8 },
};

static const struct nla_policy ibcm_nl_end_policy[] = {
	[IBCM_A_END_ADDRESS] = NLA_POLICY_EXACT_LEN(16),
	[IBCM_A_END_LID] = { .type = NLA_U32 },
	[IBCM_A_END_PORT] = { .type = NLA_U8 },
	[IBCM_A_END_VIA] = { .type = NLA_U16 },
};

static const struct nla_policy ibcm_nl_conn_policy[] = {
	[IBCM_A_CONN_DEVICE] = { .type = NLA_NUL_STRING },
	[IBCM_A_CONN_PORT] = { .type = NLA_U8 },
	[IBCM_A_CONN_ADDRESS] = NLA_POLICY_EXACT_LEN(16),
	[IBCM_A_CONN_LID] = { .type = NLA_U32 },
	[IBCM_A_CONN_SERVICE] = { .type = NLA_U64 },
	[IBCM_A_CONN_TARGET] = { .type = NLA_U64 },
	[IBCM_A_CONN_LISTEN] = { .type = NLA_NUL_STRING },
	[IBCM_A_CONN_INITIATED] = { .type = NLA_FLAG },
	[IBCM_A_CONN_STATE] = NLA_POLICY_MAX(NLA_U8, __IBCM_CONN_STATE_COUNT - 1),
	[IBCM_A_CONN_SINCE_NS] = { .type = NLA_U64 },
	[IBCM_A_CONN_ID] = { .type = NLA_U32 },
	[IBCM_A_CONN_QPN] = { .type = NLA_U32 },
	[IBCM_A_CONN_PEER_ID] = { .type = NLA_U32 },
	[IBCM_A_CONN_PEER_QPN] = { .type = NLA_U32 },
	[IBCM_A_CONN_PEER_SILENT] = { .type = NLA_FLAG },
	[IBCM_A_CONN_GUID] = { .type = NLA_U64 },
	[IBCM_A_CONN_HANDLE] = { .type = NLA_U64 },
	[IBCM_A_CONN_KIND] = NLA_POLICY_MAX(NLA_U8, __IBCM_CONN_KIND_COUNT - 1),
	[IBCM_A_CONN_LOCAL_ADDRESS] = NLA_POLICY_EXACT_LEN(16),
	[IBCM_A_CONN_LOCAL_LID] = { .type = NLA_U32 },
	[IBCM_A_CONN_OWNER] = { .type = NLA_NUL_STRING },
	[IBCM_A_CONN_PID] = { .type = NLA_U32 },
	[IBCM_A_CONN_UID] = { .type = NLA_U32 },
	[IBCM_A_CONN_OLDER] = { .type = NLA_FLAG },
	[IBCM_A_CONN_END] = NLA_POLICY_NESTED(ibcm_nl_end_policy),
	[IBCM_A_CONN_SL] = { .type = NLA_U8 },
	[IBCM_A_CONN_GID_TYPE] = { .type = NLA_U8 },
	[IBCM_A_CONN_PEER_GUID] = { .type = NLA_U64 },
	[IBCM_A_CONN_DATA] = NLA_POLICY_EXACT_LEN(92),
	[IBCM_A_CONN_VIA] = { .type = NLA_U16 },
	[IBCM_A_CONN_ALIAS_KEY] = NLA_POLICY_EXACT_LEN(16),
	[IBCM_A_CONN_LAST_NS] = { .type = NLA_U64 },
	[IBCM_A_CONN_COUNT] = { .type = NLA_U32 },
	[IBCM_A_CONN_CLOSER] = NLA_POLICY_MAX(NLA_U8, __IBCM_CLOSER_COUNT - 1),
	[IBCM_A_CONN_ACTION] = NLA_POLICY_MAX(NLA_U8, __IBCM_ACTION_COUNT - 1),
	[IBCM_A_CONN_CAUSE] = NLA_POLICY_MAX(NLA_U8, __IBCM_CAUSE_COUNT - 1),
	[IBCM_A_CONN_AUDIT] = { .type = NLA_FLAG },
};

static const struct nla_policy ibcm_nl_former_policy[] = {
	[IBCM_A_FORMER_DEVICE] = { .type = NLA_NUL_STRING },
	[IBCM_A_FORMER_NAME] = { .type = NLA_NUL_STRING },
};

static const struct nla_policy ibcm_nl_swap_inherit_policy[] = {
	[IBCM_A_SWAP_CONN] = NLA_POLICY_NESTED(ibcm_nl_conn_policy),
	[IBCM_A_SWAP_VISIT] = NLA_POLICY_NESTED(ibcm_nl_conn_policy),
	[IBCM_A_SWAP_FORMER] = NLA_POLICY_NESTED(ibcm_nl_former_policy),
	[IBCM_A_SWAP_GENERATION] = { .type = NLA_U32 },
	[IBCM_A_SWAP_OUTCOME] = NLA_POLICY_MAX(NLA_U8, __IBCM_OUTCOME_COUNT - 1),
	[IBCM_A_SWAP_FORGOTTEN] = { .type = NLA_U64 },
	[IBCM_A_SWAP_CONTEXT] = NLA_POLICY_NESTED(ibcm_nl_conn_policy),
};

static const struct nla_policy ibcm_nl_group_has_policy[] = {
	[IBCM_A_GROUP_NAME] = { .type = NLA_NUL_STRING },
	[IBCM_A_GROUP_MEMBERS] = { .type = NLA_BINARY },
};

static const struct nla_policy ibcm_nl_listen_find_policy[] = {
	[IBCM_A_LISTEN_FILTER_NAME] = { .type = NLA_NUL_STRING },
	[IBCM_A_LISTEN_FILTER_SERVICE] = { .type = NLA_U64 },
	[IBCM_A_LISTEN_FILTER_FOR_ANYONE] = { .type = NLA_FLAG },
	[IBCM_A_LISTEN_FILTER_MOST] = { .type = NLA_U32 },
};

const struct genl_ops ibcm_nl_ops[] = {
	{
		.cmd = IBCM_CMD_STATUS_GET,
		.doit = ibcm_nl_status_get_doit,
	},
	{
		.cmd = IBCM_CMD_PORT_GET,
		.dumpit = ibcm_nl_port_get_dumpit,
		.start = ibcm_nl_port_get_start,
	},
	{
		.cmd = IBCM_CMD_LISTEN_ADD,
		.doit = ibcm_nl_listen_add_doit,
		.policy = ibcm_nl_listen_add_policy,
		.maxattr = IBCM_A_LISTEN_VERBS,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_LISTEN_DEL,
		.doit = ibcm_nl_listen_del_doit,
		.policy = ibcm_nl_listen_del_policy,
		.maxattr = IBCM_A_LISTEN_NAME,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_LISTEN_GET,
		.dumpit = ibcm_nl_listen_get_dumpit,
		.start = ibcm_nl_listen_get_start,
		.done = ibcm_nl_listen_get_done,
	},
	{
		.cmd = IBCM_CMD_LISTEN_FLUSH,
		.doit = ibcm_nl_listen_flush_doit,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_EXPLAIN,
		.doit = ibcm_nl_explain_doit,
		.policy = ibcm_nl_explain_policy,
		.maxattr = IBCM_A_EXPLAIN_UID,
	},
	{
		.cmd = IBCM_CMD_DEDUP_SET,
		.doit = ibcm_nl_dedup_set_doit,
		.policy = ibcm_nl_dedup_set_policy,
		.maxattr = IBCM_A_DEDUP_HOLD_MS,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_DEDUP_GET,
		.dumpit = ibcm_nl_dedup_get_dumpit,
	},
	{
		.cmd = IBCM_CMD_POLICY_SET,
		.doit = ibcm_nl_policy_set_doit,
		.policy = ibcm_nl_policy_set_policy,
		.maxattr = IBCM_A_POLICY_POLICY,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_POLICY_GET,
		.dumpit = ibcm_nl_policy_get_dumpit,
	},
	{
		.cmd = IBCM_CMD_CONFIG_BEGIN,
		.doit = ibcm_nl_config_begin_doit,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_CONFIG_ADD,
		.doit = ibcm_nl_config_add_doit,
		.policy = ibcm_nl_config_add_policy,
		.maxattr = IBCM_A_CONFIG_DEVX,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_CONFIG_COMMIT,
		.doit = ibcm_nl_config_commit_doit,
		.policy = ibcm_nl_config_commit_policy,
		.maxattr = IBCM_A_CONFIG_EVICT,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_CONFIG_CONFIRM,
		.doit = ibcm_nl_config_confirm_doit,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_SA_GET,
		.dumpit = ibcm_nl_sa_get_dumpit,
	},
	{
		.cmd = IBCM_CMD_SA_REFRESH,
		.doit = ibcm_nl_sa_refresh_doit,
		.policy = ibcm_nl_sa_refresh_policy,
		.maxattr = IBCM_A_SA_PORT,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_PATH_QUERY,
		.doit = ibcm_nl_path_query_doit,
		.policy = ibcm_nl_path_query_policy,
		.maxattr = IBCM_A_PATH_TIMEOUT_MS,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_TALKER_GET,
		.dumpit = ibcm_nl_talker_get_dumpit,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_SUBSCRIBE,
		.doit = ibcm_nl_subscribe_doit,
		.policy = ibcm_nl_subscribe_policy,
		.maxattr = IBCM_A_FILTER_CONNECTIONS,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_CONFIG_ROLLBACK,
		.doit = ibcm_nl_config_rollback_doit,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_CONN_GET,
		.dumpit = ibcm_nl_conn_get_dumpit,
		.policy = ibcm_nl_conn_get_policy,
		.maxattr = IBCM_A_SELECTION_UID_LAST,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_CONN_END,
		.doit = ibcm_nl_conn_end_doit,
		.policy = ibcm_nl_conn_end_policy,
		.maxattr = IBCM_A_SELECTION_UID_LAST,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_HISTORY_GET,
		.dumpit = ibcm_nl_history_get_dumpit,
		.policy = ibcm_nl_history_get_policy,
		.maxattr = IBCM_A_SELECTION_VERDICTS,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_BAN_ADD,
		.doit = ibcm_nl_ban_add_doit,
		.policy = ibcm_nl_ban_add_policy,
		.maxattr = IBCM_A_BANS_BAN,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_BAN_DEL,
		.doit = ibcm_nl_ban_del_doit,
		.policy = ibcm_nl_ban_del_policy,
		.maxattr = IBCM_A_BANS_BAN,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_BAN_GET,
		.dumpit = ibcm_nl_ban_get_dumpit,
		.policy = ibcm_nl_ban_get_policy,
		.maxattr = IBCM_A_BAN_CLASS,
	},
	{
		.cmd = IBCM_CMD_GROUP_ADD,
		.doit = ibcm_nl_group_add_doit,
		.policy = ibcm_nl_group_add_policy,
		.maxattr = IBCM_A_GROUP_MEMBERS,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_GROUP_DEL,
		.doit = ibcm_nl_group_del_doit,
		.policy = ibcm_nl_group_del_policy,
		.maxattr = IBCM_A_GROUP_MEMBERS,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_GROUP_GET,
		.dumpit = ibcm_nl_group_get_dumpit,
		.policy = ibcm_nl_group_get_policy,
		.maxattr = IBCM_A_GROUP_WITH_MEMBERS,
	},
	{
		.cmd = IBCM_CMD_NODE_GET,
		.dumpit = ibcm_nl_node_get_dumpit,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_NODE_REFRESH,
		.doit = ibcm_nl_node_refresh_doit,
		.policy = ibcm_nl_node_refresh_policy,
		.maxattr = IBCM_A_NODE_WANTED,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_MAD_LIMIT_SET,
		.doit = ibcm_nl_mad_limit_set_doit,
		.policy = ibcm_nl_mad_limit_set_policy,
		.maxattr = IBCM_A_MAD_LIMIT_FROM_GROUP,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_MAD_LIMIT_DEL,
		.doit = ibcm_nl_mad_limit_del_doit,
		.policy = ibcm_nl_mad_limit_del_policy,
		.maxattr = IBCM_A_MAD_LIMIT_FROM_GROUP,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_MAD_LIMIT_GET,
		.dumpit = ibcm_nl_mad_limit_get_dumpit,
		.start = ibcm_nl_mad_limit_get_start,
	},
	{
		.cmd = IBCM_CMD_CONFIG_GET,
		.dumpit = ibcm_nl_config_get_dumpit,
		.start = ibcm_nl_config_get_start,
		.done = ibcm_nl_config_get_done,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_SELFTEST_START,
		.doit = ibcm_nl_selftest_start_doit,
		.policy = ibcm_nl_selftest_start_policy,
		.maxattr = IBCM_A_SELFTEST_ACTION,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_SELFTEST_GET,
		.doit = ibcm_nl_selftest_get_doit,
		.policy = ibcm_nl_selftest_get_policy,
		.maxattr = IBCM_A_SELFTEST_PORT,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_UNHOOKED_GET,
		.dumpit = ibcm_nl_unhooked_get_dumpit,
	},
	{
		.cmd = IBCM_CMD_SWAP_PAUSE,
		.doit = ibcm_nl_swap_pause_doit,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_SWAP_INHERIT,
		.doit = ibcm_nl_swap_inherit_doit,
		.policy = ibcm_nl_swap_inherit_policy,
		.maxattr = IBCM_A_SWAP_CONTEXT,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_SWAP_RESUME,
		.doit = ibcm_nl_swap_resume_doit,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_SERVER_GET,
		.dumpit = ibcm_nl_server_get_dumpit,
	},
	{
		.cmd = IBCM_CMD_GROUP_HAS,
		.doit = ibcm_nl_group_has_doit,
		.policy = ibcm_nl_group_has_policy,
		.maxattr = IBCM_A_GROUP_MEMBERS,
	},
	{
		.cmd = IBCM_CMD_BYPASS_GET,
		.dumpit = ibcm_nl_bypass_get_dumpit,
		.flags = GENL_ADMIN_PERM,
	},
	{
		.cmd = IBCM_CMD_LISTEN_FIND,
		.dumpit = ibcm_nl_listen_find_dumpit,
		.start = ibcm_nl_listen_find_start,
		.done = ibcm_nl_listen_get_done,
		.policy = ibcm_nl_listen_find_policy,
		.maxattr = IBCM_A_LISTEN_FILTER_MOST,
	},
	{
		.cmd = IBCM_CMD_NETWORK_GET,
		.dumpit = ibcm_nl_network_get_dumpit,
		.flags = GENL_ADMIN_PERM,
	},
};
