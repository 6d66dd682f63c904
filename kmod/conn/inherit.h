/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_CONN_INHERIT_H
#define IBCM_CONN_INHERIT_H

#include "conn/table.h"

/* What an earlier module knew of a connection. */
struct ibcm_legacy {
	struct ibcm_route route;
	char listen[IBCM_NAME_MAX + 1];
	struct ibcm_cm_side own, peer;
	u64 since;
	enum ibcm_conn_kind kind;
	enum ibcm_conn_state state;
	const u8 *data;		/* of its request; NULL if that and @peer_guid are not known */
	u64 peer_guid;
};

/* After the survey, and with no lock. This changes @legacy. Gives 0 or -ENOMEM. */
int ibcm_inherit(struct ibcm_legacy *legacy);

#endif
