/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RDMA_IBCM_PATH_H
#define _RDMA_IBCM_PATH_H

#include <linux/types.h>

/**
 * struct ibcm_path - a PathRecord, from either layout
 * @dgid: destination GID
 * @sgid: source GID
 * @dlid: destination LID; more than 16 bits only in an OPA record
 * @slid: source LID
 * @flow_label: for the GRH
 * @pkey: partition key
 * @hop_limit: for the GRH
 * @traffic_class: for the GRH
 * @sl: service level
 * @mtu: an enum ib_mtu, without its selector
 * @rate: an enum ib_rate, without its selector
 * @lifetime: packet lifetime, without its selector
 * @preference: lower is better
 * @reversible: the path also serves in the other direction
 * @opa: the SA answered with an OPA record
 */
struct ibcm_path {
	u8 dgid[16];
	u8 sgid[16];
	u32 dlid;
	u32 slid;
	u32 flow_label;
	u16 pkey;
	u8 hop_limit;
	u8 traffic_class;
	u8 sl;
	u8 mtu;
	u8 rate;
	u8 lifetime;
	u8 preference;
	bool reversible;
	bool opa;
};

#endif
