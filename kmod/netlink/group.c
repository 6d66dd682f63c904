// SPDX-License-Identifier: GPL-2.0
/* Groups to and from netlink, and the commands on them. */
#include "mgmt/limits.h"
#include "netlink/family.h"
#include "netlink/group.h"
#include "netlink/snapshot.h"
#include "policy/listens.h"

/* So many members fit into the smallest buffer of a dump. */
#define MEMBERS_AT_ONCE 96

struct group_request {
	const struct nlattr *attrs;
	int len;
	const struct nlattr *name;
	struct ibcm_member *members;	/* for kvfree(), also after a failure */
	unsigned int count;
};

/* An attribute has at most 64 kB, so many members take several. */
#define for_each_packed(attr, request, rem)					\
	nla_for_each_attr(attr, (request)->attrs, (request)->len, rem)		\
		if (nla_type(attr) != IBCM_A_GROUP_MEMBERS) {} else

static int get_group_request(const struct nlattr *attrs, int len, struct group_request *request,
			     struct netlink_ext_ack *extack)
{
	const struct nlattr *packed;
	struct ibcm_error error;
	unsigned int count = 0;
	int rem, at;

	*request = (struct group_request){ attrs, len, nla_find(attrs, len, IBCM_A_GROUP_NAME) };
	if (!request->name)
		return ibcm_nl_invalid(extack, NULL, "a group needs a name");
	if (!nla_find(attrs, len, IBCM_A_GROUP_MEMBERS))
		return 0;
	for_each_packed(packed, request, rem) {
		if (nla_len(packed) % IBCM_MEMBER_LEN)
			return ibcm_nl_invalid(extack, packed,
					       "a member has " __stringify(IBCM_MEMBER_LEN) " bytes");
		count += nla_len(packed) / IBCM_MEMBER_LEN;
	}
	if (count > IBCM_MEMBERS_MAX)
		return ibcm_nl_result(extack, -ENOSPC, &(struct ibcm_error){
			.text = "the groups have at most " __stringify(IBCM_MEMBERS_MAX) " members"
		});
	request->members = kvmalloc_array(count, sizeof(*request->members), GFP_KERNEL);
	if (!request->members)
		return ibcm_nl_no_memory(extack);
	for_each_packed(packed, request, rem) {
		for (at = 0; at < nla_len(packed); at += IBCM_MEMBER_LEN)
			if (ibcm_member_parse(&request->members[request->count++], nla_data(packed) + at, &error))
				return ibcm_nl_invalid(extack, packed, error.text);
		cond_resched();
	}
	return 0;
}

static int get_group_command(struct genl_info *info, struct group_request *request)
{
	return get_group_request(genlmsg_data(info->genlhdr), genlmsg_len(info->genlhdr), request, info->extack);
}

static int add_to_group(struct ibcm_config *config, const struct group_request *request,
			struct netlink_ext_ack *extack)
{
	struct ibcm_error error;

	return ibcm_nl_result(extack, ibcm_groups_add(ibcm_groups(config), nla_data(request->name),
						      request->members, request->count, &error),
			      &error);
}

int ibcm_nl_stage_group(struct ibcm_config *config, const struct nlattr *nest,
			struct netlink_ext_ack *extack)
{
	struct group_request request;
	int err;

	err = get_group_request(nla_data(nest), nla_len(nest), &request, extack) ?:
	      add_to_group(config, &request, extack);
	kvfree(request.members);
	return err;
}

/* What uses a group, by name; or NULL. */
static const char *user_of(const struct ibcm_config *config, u64 group_id)
{
	const struct ibcm_table *table = ibcm_listens(config);
	const struct ibcm_listen *listen = table->group_count ? ibcm_table_after(table, "") : NULL;
	unsigned int i;

	for (; listen; listen = ibcm_table_next(listen), cond_resched())
		if (ibcm_spec_has_group(&listen->spec, group_id))
			return ibcm_spec_name(&listen->spec);
	for (i = 0; i < ibcm_mad_limit_slots(config); i++)
		if (ibcm_mad_limit_of(config, i) &&
		    ibcm_mad_limit_has_group(ibcm_mad_limit_of(config, i), group_id))
			return "a limit on management requests";
	return NULL;
}

static int refuse_unknown_group(const struct group_request *request, struct netlink_ext_ack *extack)
{
	NL_SET_ERR_MSG_ATTR(extack, request->name, "there is no group of this name");
	return -ENOENT;
}

static int delete_from_group(struct ibcm_config *config, const struct group_request *request,
			     struct netlink_ext_ack *extack)
{
	struct ibcm_groups *groups = ibcm_groups(config);
	struct ibcm_group *group;
	struct ibcm_error error = {};
	const char *user;

	group = ibcm_groups_by_name(groups, nla_data(request->name));
	if (!group)
		return refuse_unknown_group(request, extack);
	if (request->members)
		return ibcm_nl_result(extack, ibcm_groups_remove(groups, group, request->members,
								 request->count, &error), &error);
	user = user_of(config, group->id);
	if (user) {
		IBCM_SET_ERR_MSG_FMT(extack, "in use by %s", user);
		NL_SET_BAD_ATTR(extack, request->name);
		return -EBUSY;
	}
	ibcm_groups_delete(groups, group);
	return 0;
}

static int change_group(struct genl_info *info, enum ibcm_change kind, u16 members_as,
			int (*change)(struct ibcm_config *config, const struct group_request *request,
				      struct netlink_ext_ack *extack))
{
	const struct nlattr *packed, *last = info->attrs[IBCM_A_GROUP_MEMBERS];
	struct group_request request;
	struct ibcm_error error = {};
	int err, rem;

	err = get_group_command(info, &request) ?: ibcm_nl_result(info->extack, ibcm_config_begin(&error), &error);
	if (!err) {
		err = change(ibcm_config(), &request, info->extack);
		for_each_packed(packed, &request, rem)
			if (!err && packed != last)
				ibcm_config_note(kind, nla_data(request.name), ibcm_nl_detail(members_as, packed));
		ibcm_config_end_with(err, kind, nla_data(request.name), ibcm_nl_detail(members_as, last));
	}
	kvfree(request.members);
	return err;
}

int ibcm_nl_group_add_doit(struct sk_buff *skb, struct genl_info *info)
{
	return change_group(info, IBCM_CHANGE_GROUP_CHANGED, IBCM_A_EVENT_ADDED_MEMBERS, add_to_group);
}

int ibcm_nl_group_del_doit(struct sk_buff *skb, struct genl_info *info)
{
	return change_group(info, info->attrs[IBCM_A_GROUP_MEMBERS] ? IBCM_CHANGE_GROUP_CHANGED :
			    IBCM_CHANGE_GROUP_DELETED, IBCM_A_EVENT_REMOVED_MEMBERS, delete_from_group);
}

/* Leave in @request only the members that its group has. */
static int keep_those_in_group(struct group_request *request, struct netlink_ext_ack *extack)
{
	const struct ibcm_group *group;
	const struct ibcm_groups *groups;
	unsigned int i, kept = 0;

	mutex_lock(&ibcm_config_lock);
	groups = ibcm_groups(ibcm_config());
	group = ibcm_groups_by_name(groups, nla_data(request->name));
	for (i = 0; group && i < request->count; i++) {
		ibcm_member_set_group(&request->members[i], group->id);
		if (ibcm_set_find(&groups->set, &request->members[i]))
			request->members[kept++] = request->members[i];
	}
	mutex_unlock(&ibcm_config_lock);
	request->count = kept;
	return group ? 0 : refuse_unknown_group(request, extack);
}

static int fill_kept(struct sk_buff *skb, const void *object)
{
	const struct group_request *request = object;
	struct nlattr *packed = nla_reserve(skb, IBCM_A_GROUP_MEMBERS, request->count * IBCM_MEMBER_LEN);
	unsigned int i;

	for (i = 0; packed && i < request->count; i++)
		ibcm_member_format(&request->members[i], (u8 *)nla_data(packed) + i * IBCM_MEMBER_LEN);
	return !packed;
}

int ibcm_nl_group_has_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct group_request request;
	int err = get_group_command(info, &request);

	if (!err && request.count > IBCM_MEMBERS_ASKED_MAX)
		err = ibcm_nl_invalid(info->extack, info->attrs[IBCM_A_GROUP_MEMBERS],
				      "ask about at most " __stringify(IBCM_MEMBERS_ASKED_MAX) " members at once");
	err = err ?: keep_those_in_group(&request, info->extack) ?:
	      ibcm_nl_reply(info, nla_total_size(request.count * IBCM_MEMBER_LEN), fill_kept, &request);
	kvfree(request.members);
	return err;
}

struct group_cursor {
	u64 next_id;
	u64 slot;
};

/* A run of one group's members. They lie in no order, so where groups mix, runs are short. */
struct member_run {
	const struct ibcm_groups *groups;
	const struct ibcm_group *only;
	u64 *slot;
};

static int fill_group(struct sk_buff *skb, const void *object)
{
	const struct ibcm_group *group = object;

	return nla_put_string(skb, IBCM_A_GROUP_NAME, group->name) ||
	       nla_put_u32(skb, IBCM_A_GROUP_COUNT, group->count);
}

/* The first member to be listed from the run's slot on. */
static const struct ibcm_member *run_peek(const struct member_run *run)
{
	const struct ibcm_member *member;

	for (; (member = ibcm_set_next(&run->groups->set, run->slot)); ++*run->slot)
		if (member->kind != IBCM_MEMBER_KIND_PLACEHOLDER &&
		    (!run->only || ibcm_member_group(member) == run->only->id))
			break;
	return member;
}

static int fill_members(struct sk_buff *skb, const void *object)
{
	const struct member_run *run = object;
	const struct ibcm_member *member = run_peek(run);
	u64 id = ibcm_member_group(member);
	unsigned int count = 0;
	struct nlattr *packed;

	if (nla_put_string(skb, IBCM_A_GROUP_NAME, ibcm_groups_by_id(run->groups, id)->name))
		return -EMSGSIZE;
	packed = nla_reserve(skb, IBCM_A_GROUP_MEMBERS, MEMBERS_AT_ONCE * IBCM_MEMBER_LEN);
	if (!packed)
		return -EMSGSIZE;
	for (; member && ibcm_member_group(member) == id && count < MEMBERS_AT_ONCE; count++) {
		ibcm_member_format(member, (u8 *)nla_data(packed) + count * IBCM_MEMBER_LEN);
		++*run->slot;
		member = run_peek(run);
	}
	/* Reserve it again in its true length, which leaves the members in place. */
	nlmsg_trim(skb, packed);
	return !nla_reserve(skb, IBCM_A_GROUP_MEMBERS, count * IBCM_MEMBER_LEN);
}

static int dump_groups(struct sk_buff *skb, struct netlink_callback *cb, struct nlattr **tb,
		       struct group_cursor *cursor)
{
	struct member_run run = { ibcm_groups(ibcm_config()), NULL, &cursor->slot };
	const struct ibcm_group *group;

	if (tb[IBCM_A_GROUP_NAME]) {
		run.only = ibcm_groups_by_name(run.groups, nla_data(tb[IBCM_A_GROUP_NAME]));
		if (!run.only)
			return 0;
	}
	for (; (group = ibcm_groups_from(run.groups, cursor->next_id)); cursor->next_id = group->id + 1)
		if ((!run.only || group == run.only) && ibcm_nl_dump_one(skb, cb, fill_group, group))
			return -EMSGSIZE;
	while (tb[IBCM_A_GROUP_WITH_MEMBERS] && run_peek(&run))
		if (ibcm_nl_dump_one(skb, cb, fill_members, &run))
			return -EMSGSIZE;
	return 0;
}

int ibcm_nl_group_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct nlattr *tb[IBCM_A_GROUP_MAX + 1];
	struct group_cursor cursor;
	int err;

	err = nlmsg_parse(cb->nlh, GENL_HDRLEN, tb, IBCM_A_GROUP_MAX, NULL, cb->extack);
	if (err)
		return err;
	memcpy(&cursor, cb->ctx, sizeof(cursor));
	mutex_lock(&ibcm_config_lock);
	cb->seq = ibcm_config_state().generation;
	err = dump_groups(skb, cb, tb, &cursor);
	mutex_unlock(&ibcm_config_lock);
	memcpy(cb->ctx, &cursor, sizeof(cursor));
	return ibcm_nl_dump_result(skb, err);
}

int ibcm_nl_copy_groups(struct sk_buff_head *copy)
{
	u64 slot = 0;
	struct member_run run = { ibcm_groups(ibcm_config()), NULL, &slot };
	const struct ibcm_group *group;
	int err = 0;
	u64 id;

	for (id = 0; !err && (group = ibcm_groups_from(run.groups, id)); id = group->id + 1)
		err = ibcm_nl_copy_object(copy, IBCM_A_CONFIG_GROUP, fill_group, group);
	while (!err && run_peek(&run))
		err = ibcm_nl_copy_object(copy, IBCM_A_CONFIG_GROUP, fill_members, &run);
	return err;
}
