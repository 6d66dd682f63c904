/* SPDX-License-Identifier: GPL-2.0 */
/* The IP addresses of a RoCE port. Nothing here sleeps. */
#ifndef IBCM_PORT_ADDRESS_H
#define IBCM_PORT_ADDRESS_H

#include <rdma/ib_mad.h>

/* An address at which the port can reach itself, or NULL. The caller must put it. */
const struct ib_gid_attr *ibcm_own_address(struct ib_device *ibdev, u32 port_num);
/* Under rcu_read_lock(), for a MAD that is being posted. */
void ibcm_divert_if_address_is_gone(const struct ib_mad_send_buf *buf);

#endif
