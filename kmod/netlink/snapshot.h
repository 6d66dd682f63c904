/* SPDX-License-Identifier: GPL-2.0 */
/* A copy of the configuration at one moment, as the nests that config-add takes. */
#ifndef IBCM_NETLINK_SNAPSHOT_H
#define IBCM_NETLINK_SNAPSHOT_H

#include "netlink/family.h"

/* The most that one of those takes. */
#define IBCM_OBJECT_SIZE_MAX 40960

/* Add a nest of @type to @copy, whose buffers have no headers. Returns 0 or -ENOMEM. */
int ibcm_nl_copy_object(struct sk_buff_head *copy, int type, ibcm_nl_fill_fn *fill,
			const void *object);
/* Move its first buffer into a message of a dump, as a dumpit does. */
int ibcm_nl_dump_copy(struct sk_buff *skb, struct netlink_callback *cb, struct sk_buff_head *copy);

#endif
