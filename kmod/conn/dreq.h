/* SPDX-License-Identifier: GPL-2.0 */
/* The DREQs that tell each host of a connection that the other has gone. */
#ifndef IBCM_CONN_DREQ_H
#define IBCM_CONN_DREQ_H

#include "conn/conn.h"

/* These sleep, so @conn is a copy. The second may wait a second for a MAC address, and then fails. */
int ibcm_dreq_to_self(const struct ibcm_conn *conn);
int ibcm_dreq_to_peer(const struct ibcm_conn *conn);

/* True if a message that has arrived is from ibcm_dreq_to_self(). */
bool ibcm_dreq_is_ours(const struct ib_mad_hdr *mad);

#endif
