// SPDX-License-Identifier: GPL-2.0
/*
 * The counters for max-connections: one for each source and listen that has a connection. A listen is known by
 * its name, so its counters outlast an apply.
 *
 * A connection that no listen has admitted, such as one from before the first apply, is counted under its
 * service. It then counts toward the limit of any listen for that service.
 */
#include "base/hash.h"
#include "conn/quota.h"

struct ibcm_quota {
	struct rb_node node;
	u64 key;
	u32 count;
};

static struct rb_root quotas;

static __always_inline int cmp_quota_key(const void *key, const struct rb_node *node)
{
	u64 wanted = *(const u64 *)key, found = rb_entry(node, struct ibcm_quota, node)->key;

	return wanted < found ? -1 : wanted > found;
}

static __always_inline bool quota_less(struct rb_node *a, const struct rb_node *b)
{
	return cmp_quota_key(&rb_entry(a, struct ibcm_quota, node)->key, b) < 0;
}

static u64 quota_key(const struct ibcm_tuple *tuple, const char *listen)
{
	return ibcm_hash_with(ibcm_tuple_source_key(tuple),
			      *listen ? ibcm_stable_hash(listen, strlen(listen)) : tuple->service);
}

static struct ibcm_quota *find_quota(u64 key)
{
	lockdep_assert_held(&ibcm_records_lock);
	return rb_entry_safe(rb_find(&key, &quotas, cmp_quota_key), struct ibcm_quota, node);
}

static u32 count_under(const struct ibcm_tuple *tuple, const char *listen)
{
	const struct ibcm_quota *quota = find_quota(quota_key(tuple, listen));

	return quota ? quota->count : 0;
}

bool ibcm_quota_is_used_up(const struct ibcm_tuple *tuple, const char *listen, u32 max)
{
	return max && count_under(tuple, "") + (*listen ? count_under(tuple, listen) : 0) >= max;
}

int ibcm_quota_charge(struct ibcm_conn *conn)
{
	u64 key = quota_key(&conn->tuple, conn->listen);
	struct ibcm_quota *quota = find_quota(key);

	if (ibcm_quota_is_used_up(&conn->tuple, conn->listen, conn->max_connections))
		return -EDQUOT;
	if (!quota) {
		quota = kzalloc(sizeof(*quota), GFP_ATOMIC | __GFP_NOWARN);
		if (!quota)
			return -ENOMEM;
		quota->key = key;
		rb_add(&quota->node, &quotas, quota_less);
	}
	quota->count++;
	conn->quota = quota;
	return 0;
}

void ibcm_quota_release(struct ibcm_conn *conn)
{
	struct ibcm_quota *quota = conn->quota;

	conn->quota = NULL;
	if (!quota || --quota->count)
		return;
	rb_erase(&quota->node, &quotas);
	kfree(quota);
}
