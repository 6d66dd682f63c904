/* SPDX-License-Identifier: GPL-2.0 */
/* Takes over what the module before a swap knew of a connection. */
#ifndef IBCM_CONN_INHERIT_H
#define IBCM_CONN_INHERIT_H

#include <linux/siphash.h>

#include "conn/conn.h"

struct ibcm_swap_conn {
	struct ibcm_tuple tuple;
	char listen[IBCM_NAME_MAX + 1];
	struct ibcm_cm_side own, peer;
	u64 since;
	enum ibcm_conn_kind kind;
	enum ibcm_conn_state state;
	const u8 *data;		/* of its request; NULL if that and @peer_guid are not known */
	u64 peer_guid;
	const void *alias_key;	/* a siphash_key_t, or NULL */
};

/* Call this after the scan at load, and with no lock. It changes @old. Gives 0 or -ENOMEM. */
int ibcm_inherit(struct ibcm_swap_conn *old);

#endif
