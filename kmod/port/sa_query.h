/* SPDX-License-Identifier: GPL-2.0 */
/* Sends one query to the SA, and waits for the answer. */
#ifndef IBCM_PORT_SA_QUERY_H
#define IBCM_PORT_SA_QUERY_H

#include <rdma/ibcm.h>

#include "mad/sa_record.h"
#include "port/port.h"

/* These two block. Their errors are those of ibcm_sa_query_path(). */
struct ibcm_response *ibcm_sa_ask(const struct ibcm_port *port, struct ibcm_client *client,
				  const u8 *mad, u32 timeout_ms, u16 *mad_status);
int ibcm_sa_fetch_caps(struct ibcm_port *port, struct ibcm_sa_caps *caps, u16 *mad_status);

enum ibcm_sa_fault ibcm_sa_fault(int err);

#endif
