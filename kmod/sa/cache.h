/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_SA_CACHE_H
#define IBCM_SA_CACHE_H

#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "sa/record.h"

struct ibcm_port;

struct ibcm_sa_state {
	struct ibcm_sa_caps caps;
	u64 fetched;			/* in jiffies */
	enum ibcm_sa_fault fault;	/* of the last query since the last refresh */
	u16 mad_status;
};

struct ibcm_sa_cache {
	spinlock_t lock;		/* the next three; a leaf, taken with interrupts off */
	struct ibcm_sa_state state;
	u32 refreshes;			/* an answer to an earlier one is out of date */
	unsigned int failures;
	struct delayed_work work;
};

void ibcm_sa_cache_init(struct ibcm_port *port);

/* These do not sleep. */
void ibcm_sa_refresh(struct ibcm_port *port);
struct ibcm_sa_state ibcm_sa_state(struct ibcm_port *port);
enum ibcm_support ibcm_sa_result(struct ibcm_port *port, enum ibcm_feature feature);

#endif
