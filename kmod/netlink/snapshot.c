// SPDX-License-Identifier: GPL-2.0
/* Copies the configuration into netlink messages, so that a dump shows one moment. */
#include "netlink/snapshot.h"

#define COPY_BUFFER SKB_WITH_OVERHEAD(16384)

static bool object_fits(struct sk_buff *skb, int type, ibcm_nl_fill_fn *fill, const void *object)
{
	unsigned int len = skb->len;

	if (!ibcm_nl_put_nest(skb, type, fill, object))
		return true;
	skb_trim(skb, len);
	return false;
}

int ibcm_nl_copy_object(struct sk_buff_head *copy, int type, ibcm_nl_fill_fn *fill,
			const void *object)
{
	static const unsigned int sizes[] = { COPY_BUFFER, IBCM_OBJECT_SIZE_MAX };
	struct sk_buff *skb = skb_peek_tail(copy);
	unsigned int i;

	cond_resched();
	/* A buffer that was made for one large object takes no other. */
	if (skb && !skb->mark && object_fits(skb, type, fill, object))
		return 0;
	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		skb = alloc_skb(sizes[i], GFP_KERNEL | __GFP_NOWARN);
		if (skb && object_fits(skb, type, fill, object)) {
			skb->mark = i;
			__skb_queue_tail(copy, skb);
			return 0;
		}
		kfree_skb(skb);
	}
	return -ENOMEM;
}

static int fill_copy(struct sk_buff *skb, const void *object)
{
	const struct sk_buff *buffer = object;

	return nla_append(skb, buffer->len, buffer->data);
}

int ibcm_nl_dump_copy(struct sk_buff *skb, struct netlink_callback *cb, struct sk_buff_head *copy)
{
	int err = 0;

	while (!err && !skb_queue_empty(copy)) {
		err = ibcm_nl_dump_one(skb, cb, fill_copy, skb_peek(copy));
		if (!err)
			consume_skb(__skb_dequeue(copy));
	}
	return ibcm_nl_dump_result(skb, err);
}
