/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A selftest is a connection of a port to itself, under a listen of its own. A port has one at a time. It belongs to
 * the netlink socket that has started it, and holds a reference on that socket.
 */
#ifndef IBCM_CM_SELFTEST_H
#define IBCM_CM_SELFTEST_H

#include "cm/loop.h"
#include "port/rx.h"

struct sock;

struct ibcm_selftest_report {
	u64 service, target;
	bool arrived;
	struct ibcm_loop_progress progress;
};

extern struct ibcm_port_part ibcm_selftest_part;

/* These may sleep, and need a reference on @port. A new selftest replaces the last one of @owner. */
int ibcm_selftest_start(struct ibcm_port *port, struct sock *owner, enum ibcm_action action,
			struct ibcm_error *error);
int ibcm_selftest_poll(struct ibcm_port *port, const struct sock *owner, struct ibcm_selftest_report *report,
		       struct ibcm_error *error);
/* End the port's selftest, if it has one and @is_over says so of its owner. NULL stands for always. */
void ibcm_selftest_end_if(struct ibcm_port *port, bool (*is_over)(const struct sock *owner));

const struct ibcm_config *__ibcm_selftest_rules(const struct ibcm_rx *rx);

/* Under ibcm_rules_srcu, for a CM message. If it is the request of a selftest, that one's rules. */
static inline const struct ibcm_config *ibcm_selftest_rules(const struct ibcm_rx *rx)
{
	return unlikely(ibcm_service_is_own(rx->cm.service)) ? __ibcm_selftest_rules(rx) : NULL;
}

#endif
