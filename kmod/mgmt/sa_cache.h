/* SPDX-License-Identifier: GPL-2.0 */
/* What each port knows of its SA's capabilities. */
#ifndef IBCM_MGMT_SA_CACHE_H
#define IBCM_MGMT_SA_CACHE_H

#include "mad/sa_record.h"
#include "port/port.h"

struct ibcm_sa_state {
	struct ibcm_sa_caps caps;
	u64 fetched;			/* in jiffies */
	enum ibcm_sa_fault fault;	/* of the last query since the last refresh */
	u16 mad_status;
};

extern struct ibcm_port_part ibcm_sa_cache_part;

/* These do not sleep. */
void ibcm_sa_refresh(struct ibcm_port *port);
struct ibcm_sa_state ibcm_sa_state(struct ibcm_port *port);
enum ibcm_support ibcm_sa_result(struct ibcm_port *port, enum ibcm_feature feature);

#endif
