/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The file ibcm_sim in debugfs stands for the rest of the fabric. A packet that is
 * written to it arrives on QP1 of sim0. Reading it gives the next MAD that sim0 has sent,
 * and then its P_Key.
 */
#ifndef SIM_WIRE_H
#define SIM_WIRE_H

#include <linux/types.h>

struct sim_packet {
	__u32 slid;
	__u8 port;
	__u8 has_grh;
	__u16 src_qp;
	__u32 pkey;
	__u8 grh[40];
	__u8 mad[256];	/* a shorter write gives a shorter MAD */
};

#endif
