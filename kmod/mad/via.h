/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A via is the network that a packet travels on: its VLAN on RoCE, and its partition on InfiniBand
 * and OPA. The netlink spec has the numbers. Pure: also built in user space.
 */
#ifndef IBCM_MAD_VIA_H
#define IBCM_MAD_VIA_H

#include <linux/types.h>
#include <uapi/rdma/ibcm_netlink.h>

#define IBCM_VIA_UNKNOWN 0

/* A tag with the ID 0 only carries a priority. The core writes 0xffff for no tag. */
static inline u16 ibcm_via_of_vlan(u16 id)
{
	return id && id <= IBCM_VLAN_MAX ? id : IBCM_VIA_UNTAGGED;
}

/* Full and limited members are in one partition. */
static inline u16 ibcm_via_of_pkey(u16 pkey)
{
	return pkey | IBCM_VIA_PKEY;
}

static inline bool ibcm_via_is_valid(u16 via)
{
	return via > IBCM_VIA_PKEY || via == ibcm_via_of_vlan(via);
}

/* True only if both are known. */
static inline bool ibcm_vias_differ(u16 a, u16 b)
{
	return a != b && a && b;
}

#endif
