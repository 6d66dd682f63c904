// SPDX-License-Identifier: GPL-2.0
/* Commands on bans. */
#include "conn/select.h"
#include "conn/survey.h"
#include "host/bans.h"
#include "netlink/ban.h"
#include "netlink/family.h"

#define BAN_MAX_MS ((u64)IBCM_BAN_MAX_DAYS * 24 * 60 * 60 * MSEC_PER_SEC)

typedef int bans_change_fn(const struct ibcm_member *bans, unsigned int count,
			   struct ibcm_error *error);

static int get_ban(const struct nlattr *nest, struct ibcm_member *ban,
		   struct netlink_ext_ack *extack)
{
	const struct nlattr *member = nla_find_nested(nest, IBCM_A_BAN_MEMBER);
	const struct nlattr *left = nla_find_nested(nest, IBCM_A_BAN_LEFT_MS);

	if (!member)
		return ibcm_nl_invalid(extack, nest, "a ban needs a host");
	if (left && (!nla_get_u64(left) || nla_get_u64(left) > BAN_MAX_MS))
		return ibcm_nl_invalid(extack, left, "a ban with an end lasts 1 ms to "
				       __stringify(IBCM_BAN_MAX_DAYS) " days");
	if (ibcm_nl_get_member(member, ban, extack))
		return -EINVAL;
	ibcm_ban_set_left(ban, left ? nla_get_u64(left) : 0);
	return 0;
}

/* The policy lets nothing but bans through. */
static int change_bans(struct genl_info *info, bans_change_fn *change)
{
	const struct nlattr *attrs = genlmsg_data(info->genlhdr), *attr;
	int len = genlmsg_len(info->genlhdr), rem, err = 0;
	struct ibcm_error error = {};
	struct ibcm_member *bans;
	unsigned int count = 0;

	nla_for_each_attr(attr, attrs, len, rem)
		count++;
	if (!count || count > IBCM_BANS_MAX)
		return ibcm_nl_invalid(info->extack, NULL,
				       "name 1 to " __stringify(IBCM_BANS_MAX) " hosts");
	bans = kvmalloc_array(count, sizeof(*bans), GFP_KERNEL);
	if (!bans)
		return ibcm_nl_no_memory(info->extack);
	count = 0;
	nla_for_each_attr(attr, attrs, len, rem)
		if (!err)
			err = get_ban(attr, &bans[count++], info->extack);
	if (!err)
		err = ibcm_nl_result(info->extack, change(bans, count, &error), &error);
	kvfree(bans);
	return err;
}

struct banning {
	struct genl_info *info;
	int *err;
};

static int fill_banning(struct sk_buff *skb, const void *object)
{
	const struct ibcm_selection banned = { .banned = true };
	const struct banning *banning = object;

	*banning->err = change_bans(banning->info, ibcm_ban);
	ibcm_survey_await();
	return *banning->err ?: nla_put_u32(skb, IBCM_A_BANS_COUNT, ibcm_end_selected(&banned));
}

/* The work is done while the answer is filled in, so a lack of memory for that bans nobody. */
int ibcm_nl_ban_add_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct sk_buff *answer;
	int err = 0;

	answer = ibcm_nl_message(info->snd_portid, info->snd_seq, IBCM_CMD_BAN_ADD,
				 nla_total_size(sizeof(u32)), GFP_KERNEL, fill_banning,
				 &(struct banning){ info, &err });
	if (!answer)
		return err ?: ibcm_nl_no_memory(info->extack);
	return genlmsg_reply(answer, info);
}

int ibcm_nl_ban_del_doit(struct sk_buff *skb, struct genl_info *info)
{
	return change_bans(info, ibcm_unban);
}

int ibcm_nl_fill_ban(struct sk_buff *skb, const void *ban)
{
	u64 left = ibcm_ban_left(ban);

	return ibcm_nl_put_member(skb, IBCM_A_BAN_MEMBER, ban) ||
	       (left && ibcm_nl_put_u64(skb, IBCM_A_BAN_LEFT_MS, left));
}

int ibcm_nl_ban_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	unsigned long *cursor = (unsigned long *)&cb->args[0];
	const struct ibcm_member *ban;
	int err = 0;

	mutex_lock(&ibcm_bans_lock);
	for (; !err && (ban = ibcm_set_next(&ibcm_bans, cursor)); *cursor += !err)
		err = ibcm_nl_dump_one(skb, cb, ibcm_nl_fill_ban, ban);
	mutex_unlock(&ibcm_bans_lock);
	return ibcm_nl_dump_result(skb, err);
}
