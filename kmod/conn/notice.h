/* SPDX-License-Identifier: GPL-2.0 */
/* The messages that tell each end of a connection that the other has gone. */
#ifndef IBCM_CONN_NOTICE_H
#define IBCM_CONN_NOTICE_H

#include "conn/table.h"

/* These sleep. The second may wait a second for a MAC address, and then gives -ETIMEDOUT or so. */
int ibcm_notice_local(const struct ibcm_conn_view *view);
int ibcm_notice_peer(const struct ibcm_conn_view *view);

/* False if our address on @route is gone, or its link is down. Those two then send nothing. */
bool ibcm_notice_can_leave(const struct ibcm_route *route);
/* True if a message that has arrived is from ibcm_notice_local(). */
bool ibcm_notice_is_ours(const struct ib_mad_hdr *mad);

#endif
