/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the repeats of a management request from its server, while that works on the first. */
#ifndef IBCM_MGMT_DEDUP_H
#define IBCM_MGMT_DEDUP_H

#include "base/error.h"
#include "port/rx.h"

extern struct ibcm_port_part ibcm_dedup_part;

/* Any context may call these, but for ibcm_dedup_expire(), which may sleep. */

int ibcm_dedup_check_class(u8 mgmt_class, struct ibcm_error *error);
/* True for a MAD whose copies may be suppressed. */
bool ibcm_dedup_eligible(const struct ib_mad_hdr *mad);

/* From the hook, for a request. False if it is a copy to suppress. */
bool ibcm_dedup_receive(const struct ibcm_rx *rx);
/* The first half of that: true if it is such a copy, which is then counted. No entry opens. */
bool ibcm_dedup_suppress(const struct ibcm_rx *rx);
/* From the probe, for a response. */
void ibcm_dedup_posted(struct ibcm_port *port, const struct ibcm_peer *peer,
		       const struct ib_mad_send_buf *buf);
/* Keep a request's entry open until ibcm_dedup_finish(@owner), or until its response. */
int ibcm_dedup_pin(struct ibcm_port *port, const struct ib_mad_recv_wc *wc, const void *owner);
/* End the entry that @owner holds, if any. @owner is only compared, never followed. */
void ibcm_dedup_finish(const void *owner);

void ibcm_dedup_expire(void);
unsigned int ibcm_dedup_entries(void);
u64 ibcm_dedup_suppressed(u8 mgmt_class);
/* Count and report a copy that has been suppressed. */
void ibcm_dedup_report(const struct ibcm_rx *rx);

#endif
