// SPDX-License-Identifier: GPL-2.0
/* Sends an admitted request to the anchor of the consumer that wants it. See consumer.c. */
#include "api/consumer.h"

struct ibcm_table ibcm_consumers;

/* A consumer follows its device through a rename, so here the ID is the device's index. */
struct ibcm_listen *ibcm_consumer_match(const struct ibcm_device *device, u64 service,
					union ibcm_key *key)
{
	static const struct ibcm_source anybody;
	struct ibcm_match match;

	key->where = ibcm_where(device->ibdev->index, 0);
	ibcm_table_query(&ibcm_consumers, &(struct ibcm_query){ service, key, &anybody, NULL, true }, &match);
	return match.winner.listen;
}

void ibcm_consumer_readdress(const struct ibcm_rx *rx, u64 service, union ibcm_key *key)
{
	struct ibcm_listen *listen;

	listen = ibcm_consumer_count() ? ibcm_consumer_match(rx->port->device, service, key) : NULL;
	if (listen) {
		atomic64_inc(&listen->hits);
		ibcm_count(rx->port, IBCM_COUNTER_CM_CONSUMER);
		ibcm_cm_stash_service(rx->mad, service);
		ibcm_cm_set_service(rx->mad, listen->spec.steer_first);
	} else if (ibcm_service_is_own(service)) {
		/*
		 * A peer that asks for an anchor directly would skip the match, and could
		 * forge the stashed ID. So it is sent to an anchor on which nobody listens.
		 */
		ibcm_cm_set_service(rx->mad, IBCM_OWN_SERVICES);
	}
}
