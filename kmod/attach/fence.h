/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_ATTACH_FENCE_H
#define IBCM_ATTACH_FENCE_H

#include <rdma/ib_mad.h>

/* Is called under rcu_read_lock(), in any context. */
typedef bool (*ibcm_fenced_fn)(const struct ib_device *ibdev);

/*
 * Start to turn away the directed-route SMPs that are sent on the devices for which @fenced is
 * true. False if that cannot be done. Both may sleep, and the caller serializes them.
 */
bool ibcm_fence_raise(ibcm_fenced_fn fenced);
void ibcm_fence_lower(void);

/* For the tap, with the first argument of ib_post_send_mad(). */
void ibcm_fence_check(struct ib_mad_send_buf *buf);

#endif
