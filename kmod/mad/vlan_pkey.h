/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One number says which network a packet travels on: its VLAN on RoCE, or its P_Key on InfiniBand and OPA. Users
 * know it as "via", and the netlink spec has its values. Pure: also built in user space.
 */
#ifndef IBCM_MAD_VLAN_PKEY_H
#define IBCM_MAD_VLAN_PKEY_H

#include <linux/types.h>
#include <uapi/rdma/ibcm_netlink.h>

#define IBCM_VLAN_PKEY_UNKNOWN 0

/* A tag with the ID 0 only carries a priority. The core writes 0xffff for no tag. */
static inline u16 ibcm_vlan_pkey_of_vlan(u16 id)
{
	return id && id <= IBCM_VLAN_MAX ? id : IBCM_VIA_UNTAGGED;
}

/* Full and limited members are in one partition. */
static inline u16 ibcm_vlan_pkey_of_pkey(u16 pkey)
{
	return pkey | IBCM_VIA_PKEY;
}

static inline bool ibcm_vlan_pkey_is_valid(u16 vlan_pkey)
{
	return vlan_pkey > IBCM_VIA_PKEY || vlan_pkey == ibcm_vlan_pkey_of_vlan(vlan_pkey);
}

/* True only if both are known. */
static inline bool ibcm_vlan_pkeys_differ(u16 a, u16 b)
{
	return a != b && a && b;
}

#endif
