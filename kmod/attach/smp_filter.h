/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps directed-route SMPs away from a hook that is being removed. */
#ifndef IBCM_ATTACH_SMP_FILTER_H
#define IBCM_ATTACH_SMP_FILTER_H

#include <rdma/ib_mad.h>

/* Is called under rcu_read_lock(), in any context. */
typedef bool (*ibcm_filtered_fn)(const struct ib_device *ibdev);

/*
 * Start to turn away the directed-tuple SMPs that are sent on the devices for which @filtered is
 * true. False if that cannot be done. Both may sleep, and the caller serializes them.
 */
bool ibcm_smp_filter_start(ibcm_filtered_fn filtered);
void ibcm_smp_filter_stop(void);

/* For the probe, with the first argument of ib_post_send_mad(). */
void ibcm_smp_filter(struct ib_mad_send_buf *buf);

#endif
