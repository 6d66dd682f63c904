// SPDX-License-Identifier: GPL-2.0
/* The IP addresses of a RoCE port, and MADs that would leave from one that has been deleted. */
#include <net/ipv6.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "port/address.h"

/*
 * The first GID of an IP address, of RoCE v2 if there is one. A link-local one will not do: the
 * default GID looks the same without being an address, and a send from it stops rxe's QP1 for good.
 */
const struct ib_gid_attr *ibcm_own_address(struct ib_device *ibdev, u32 port_num)
{
	const struct ib_gid_attr *attr, *best = NULL;
	int index;

	for (index = 0; index < ibdev->port_data[port_num].immutable.gid_tbl_len; index++) {
		attr = rdma_get_gid_attr(ibdev, port_num, index);
		if (IS_ERR(attr))
			continue;
		if (!rdma_link_local_addr((struct in6_addr *)attr->gid.raw) &&
		    (!best || (attr->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP && best->gid_type != attr->gid_type)))
			swap(best, attr);
		if (attr)
			rdma_put_gid_attr(attr);
	}
	return best;
}

/*
 * A connection keeps its entry of the GID table when its address is deleted, and even if the address is
 * added again. On rxe, one MAD from such an entry stops QP1 for good, and so locks every host out. An
 * application sends one as soon as we end its connection. A probe cannot fail the call, and the entry no
 * longer says which VLAN it was on. So the MAD goes to our own port, where it finds no connection.
 */
void ibcm_divert_if_address_is_gone(const struct ib_mad_send_buf *buf)
{
	struct rdma_ah_attr attr = { .type = RDMA_AH_ATTR_TYPE_ROCE, .port_num = buf->mad_agent->port_num };
	struct ib_device *ibdev = buf->mad_agent->device;
	const struct ib_gid_attr *own;
	union ib_gid gid;

	if (ibdev->ops.driver_id != RDMA_DRIVER_RXE || !buf->ah || !buf->ah->sgid_attr ||
	    !IS_ERR(rdma_read_gid_attr_ndev_rcu(buf->ah->sgid_attr)))
		return;
	own = ibcm_own_address(ibdev, attr.port_num);
	if (!own)
		return;
	gid = own->gid;
	rdma_move_grh_sgid_attr(&attr, &gid, 0, 1, 0, own);
	if (!rdma_read_gid_l2_fields(own, NULL, attr.roce.dmac))
		rdma_modify_ah(buf->ah, &attr);
	rdma_destroy_ah_attr(&attr);
}
