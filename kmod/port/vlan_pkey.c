// SPDX-License-Identifier: GPL-2.0
/* Finds the VLAN or the P_Key of a packet or a path, in the RDMA core's caches. */
#include <rdma/ib_cache.h>

#include "port/vlan_pkey.h"

/* A completion without a VLAN means "untagged" only with a driver that ever reports one. erdma and mana do not. */
bool ibcm_port_hides_vlans(const struct ibcm_port *port)
{
	switch ((unsigned int)port->device->ibdev->ops.driver_id) {
	case RDMA_DRIVER_MLX5:
	case RDMA_DRIVER_MLX4:
	case RDMA_DRIVER_BNXT_RE:
	case RDMA_DRIVER_QEDR:
	case RDMA_DRIVER_HNS:
	case RDMA_DRIVER_RXE:
	case IBCM_DRIVER_IRDMA:
		return false;
	default:
		return !ibcm_port_subnet_id(port);
	}
}

static u16 pkey_at_index(const struct ibcm_port *port, u16 index)
{
	u16 pkey;

	if (ib_get_cached_pkey(port->device->ibdev, port->num, index, &pkey))
		return IBCM_VLAN_PKEY_UNKNOWN;
	return ibcm_vlan_pkey_of_pkey(pkey);
}

u16 ibcm_vlan_pkey_of_packet(const struct ibcm_port *port, const struct ib_wc *wc)
{
	if (ibcm_port_subnet_id(port))
		return pkey_at_index(port, wc->pkey_index);
	if (ibcm_port_hides_vlans(port))
		return IBCM_VLAN_PKEY_UNKNOWN;
	return wc->wc_flags & IB_WC_WITH_VLAN ? ibcm_vlan_pkey_of_vlan(wc->vlan_id) : IBCM_VIA_UNTAGGED;
}

u16 ibcm_vlan_pkey_of_address(const struct ibcm_port *port, const struct ib_gid_attr *source)
{
	u16 vlan;

	if (!source || ibcm_port_subnet_id(port) || ibcm_port_hides_vlans(port) ||
	    rdma_read_gid_l2_fields(source, &vlan, NULL))
		return IBCM_VLAN_PKEY_UNKNOWN;
	return ibcm_vlan_pkey_of_vlan(vlan);
}

u16 ibcm_vlan_pkey_of_path(const struct ibcm_port *port, const struct ib_gid_attr *source, u16 pkey_index)
{
	return ibcm_port_subnet_id(port) ? pkey_at_index(port, pkey_index) : ibcm_vlan_pkey_of_address(port, source);
}
