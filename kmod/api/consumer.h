/* SPDX-License-Identifier: GPL-2.0 */
/* The listens of other kernel modules, and how a request gets to one. */
#ifndef IBCM_API_CONSUMER_H
#define IBCM_API_CONSUMER_H

#include <rdma/ibcm.h>

#include "match/table.h"
#include "port/rx.h"

struct ibcm_consumer {
	struct ibcm_device *device;	/* with a reference */
	struct ibcm_listen *listen;
	struct ib_cm_id *anchor;
	ib_cm_handler handler;
	void *context;
	u32 serial;
	char owner[MODULE_NAME_LEN];
};

/* The consumers' listens. Changed and walked under ibcm_config_lock. */
extern struct ibcm_table ibcm_consumers;

static inline u32 ibcm_consumer_count(void)
{
	return READ_ONCE(ibcm_consumers.listen_count);
}

int ibcm_consumer_init(void);
void ibcm_consumer_exit(void);

/* Under ibcm_config_lock. */
const struct ibcm_consumer *ibcm_consumer_of(const struct ibcm_listen *listen);

/* In a section of base/srcu.h. These two overwrite the device in @key. */
struct ibcm_listen *ibcm_consumer_match(const struct ibcm_device *device, u64 service,
					union ibcm_key *key);
/* Readdress an admitted request for @service to the consumer that wants it, if one does. */
void ibcm_consumer_readdress(const struct ibcm_rx *rx, u64 service, union ibcm_key *key);

#endif
