// SPDX-License-Identifier: GPL-2.0
/* Finds the entry of the GID table from which a connection's messages leave. */
#include <rdma/ib_cache.h>

#include "host/local_gid.h"
#include "port/vlan_pkey.h"

static bool link_is_up(const struct ib_gid_attr *source)
{
	struct net_device *netdev;
	bool up;

	if (!rdma_protocol_roce(source->device, source->port_num))
		return true;
	rcu_read_lock();
	netdev = rdma_read_gid_attr_ndev_rcu(source);
	up = !IS_ERR(netdev) && netif_running(netdev) && netif_carrier_ok(netdev);
	rcu_read_unlock();
	return up;
}

/* The entry of our address on the tuple's VLAN. Other VLANs may have the same address. */
static const struct ib_gid_attr *find_source(const struct ibcm_tuple *tuple)
{
	struct ib_device *ibdev = tuple->port->device->ibdev;
	u32 num = tuple->port->num, index;
	const struct ib_gid_attr *source;
	union ib_gid gid;

	memcpy(gid.raw, tuple->local.gid, sizeof(gid.raw));
	source = rdma_find_gid_by_port(ibdev, &gid, tuple->gid_type, num, NULL);
	if (IS_ERR(source))
		return source;
	for (index = source->index;; source = rdma_get_gid_attr(ibdev, num, index)) {
		if (!IS_ERR(source)) {
			if (!memcmp(&source->gid, &gid, sizeof(gid)) && source->gid_type == tuple->gid_type &&
			    !ibcm_vlan_pkeys_differ(ibcm_vlan_pkey_of_address(tuple->port, source),
						    tuple->endpoints[0].peer.vlan_pkey))
				return source;
			rdma_put_gid_attr(source);
		}
		if (++index >= ibdev->port_data[num].immutable.gid_tbl_len)
			return ERR_PTR(-ENOENT);
	}
}

const struct ib_gid_attr *ibcm_tuple_source(const struct ibcm_tuple *tuple)
{
	struct ib_device *ibdev = tuple->port->device->ibdev;
	const struct ib_gid_attr *source = find_source(tuple);
	u32 num = tuple->port->num;

	if (IS_ERR(source) && !rdma_protocol_roce(ibdev, num))
		source = rdma_get_gid_attr(ibdev, num, 0);
	if (IS_ERR(source) || link_is_up(source))
		return source;
	rdma_put_gid_attr(source);
	return ERR_PTR(-ENETDOWN);
}

bool ibcm_tuple_can_send(const struct ibcm_tuple *tuple)
{
	const struct ib_gid_attr *source = ibcm_tuple_source(tuple);

	if (!IS_ERR(source))
		rdma_put_gid_attr(source);
	return !IS_ERR(source);
}
