// SPDX-License-Identifier: GPL-2.0
/* Creates and deletes named groups of hosts, and changes their members. */
#include <linux/ctype.h>
#include <linux/errno.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/stringify.h>

#include "base/hash.h"
#include "match/groups.h"
#include "match/spec.h"

u64 ibcm_group_id(const char *name)
{
	char folded[IBCM_NAME_MAX + 1];
	size_t len;

	for (len = 0; len < sizeof(folded) && name[len]; len++)
		folded[len] = tolower(name[len]);
	return ibcm_stable_hash(folded, len) >> 16;
}

static struct ibcm_group *host_group_of(const struct rb_node *node)
{
	return rb_entry_safe(node, struct ibcm_group, node);
}

static bool host_group_less(struct rb_node *a, const struct rb_node *b)
{
	return host_group_of(a)->id < host_group_of(b)->id;
}

struct ibcm_group *ibcm_groups_from(const struct ibcm_groups *groups, u64 id)
{
	struct rb_node *node = groups->by_id.rb_node, *found = NULL;

	while (node) {
		if (id <= host_group_of(node)->id) {
			found = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return host_group_of(found);
}

struct ibcm_group *ibcm_groups_by_id(const struct ibcm_groups *groups, u64 id)
{
	struct ibcm_group *group = ibcm_groups_from(groups, id);

	return group && group->id == id ? group : NULL;
}

struct ibcm_group *ibcm_groups_by_name(const struct ibcm_groups *groups, const char *name)
{
	struct ibcm_group *group = ibcm_groups_by_id(groups, ibcm_group_id(name));

	return group && !strcasecmp(group->name, name) ? group : NULL;
}

static int host_group_create(struct ibcm_groups *groups, const char *name,
			     struct ibcm_group **created, struct ibcm_error *error)
{
	struct ibcm_group *group;

	if (ibcm_name_check(name, error))
		return -EINVAL;
	if (ibcm_groups_by_id(groups, ibcm_group_id(name)))
		return ibcm_refuse(error, -EEXIST, "another group's name has the same hash");
	if (groups->count == IBCM_GROUPS_MAX)
		return ibcm_refuse(error, -ENOSPC,
				   "there are at most " __stringify(IBCM_GROUPS_MAX) " groups");
	group = kzalloc(sizeof(*group), GFP_KERNEL);
	if (!group)
		return -ENOMEM;
	group->id = ibcm_group_id(name);
	memcpy(group->name, name, strlen(name));
	rb_add(&group->node, &groups->by_id, host_group_less);
	groups->count++;
	*created = group;
	return 0;
}

/* A placeholder outlasts the members that it is for. It only makes a request wait for its source. */
static int add_placeholder(struct ibcm_groups *groups, const struct ibcm_member *member)
{
	struct ibcm_member placeholder = {
		.kind = IBCM_MEMBER_KIND_PLACEHOLDER,
		.first.low = member->first.high,
		.last.low = member->first.high,
	};

	ibcm_member_set_group(&placeholder, ibcm_member_group(member));
	WRITE_ONCE(groups->names_ports, true);
	return ibcm_set_find(&groups->set, &placeholder) ? 0 : ibcm_set_add(&groups->set, &placeholder, 1);
}

static int add_members(struct ibcm_groups *groups, struct ibcm_group *group,
		       struct ibcm_member *members, unsigned int count, struct ibcm_error *error)
{
	unsigned int i, fresh = 0;
	u32 before;

	for (i = 0; i < count; i++) {
		ibcm_member_set_group(&members[i], group->id);
		fresh += !ibcm_set_find(&groups->set, &members[i]);
	}
	if (groups->member_count + fresh > IBCM_MEMBERS_MAX)
		return ibcm_refuse(error, -ENOSPC, "the groups would have more than "
				   __stringify(IBCM_MEMBERS_MAX) " members");
	for (i = 0; i < count; i++)
		if (ibcm_member_names_port(&members[i]) && add_placeholder(groups, &members[i]))
			return -ENOMEM;
	before = groups->set.count;
	if (ibcm_set_add(&groups->set, members, count))
		return -ENOMEM;
	group->count += groups->set.count - before;
	groups->member_count += groups->set.count - before;
	return 0;
}

int ibcm_groups_add(struct ibcm_groups *groups, const char *name, struct ibcm_member *members,
		    unsigned int count, struct ibcm_error *error)
{
	struct ibcm_group *group = ibcm_groups_by_name(groups, name), *created = NULL;
	int err;

	*error = (struct ibcm_error){ .text = "out of memory for a group" };
	err = group ? 0 : host_group_create(groups, name, &created, error);
	if (!err)
		err = add_members(groups, group ?: created, members, count, error);
	if (err && created)
		ibcm_groups_delete(groups, created);
	return err;
}

int ibcm_groups_remove(struct ibcm_groups *groups, struct ibcm_group *group,
		       struct ibcm_member *members, unsigned int count, struct ibcm_error *error)
{
	u32 before = groups->set.count;
	unsigned int i;

	for (i = 0; i < count; i++) {
		ibcm_member_set_group(&members[i], group->id);
		if (!ibcm_set_find(&groups->set, &members[i]))
			return ibcm_refuse(error, -ENOENT, "the group has no such member");
	}
	ibcm_set_remove(&groups->set, members, count);
	group->count -= before - groups->set.count;
	groups->member_count -= before - groups->set.count;
	return 0;
}

static bool is_in_group(const struct ibcm_member *member, void *group)
{
	return ibcm_member_group(member) == ((struct ibcm_group *)group)->id;
}

void ibcm_groups_delete(struct ibcm_groups *groups, struct ibcm_group *group)
{
	ibcm_set_remove_if(&groups->set, is_in_group, group);
	groups->member_count -= group->count;
	groups->count--;
	rb_erase(&group->node, &groups->by_id);
	kfree(group);
}

void ibcm_groups_init(struct ibcm_groups *groups, u64 seed)
{
	*groups = (struct ibcm_groups){ .set = { .seed = seed, .grouped = true } };
}

void ibcm_groups_destroy(struct ibcm_groups *groups)
{
	struct ibcm_group *group, *next;

	ibcm_set_destroy(&groups->set);
	rbtree_postorder_for_each_entry_safe(group, next, &groups->by_id, node)
		kfree(group);
}
