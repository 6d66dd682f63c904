/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A trial is one connection of a selftest, with a listen of its own. A port has one at a time,
 * which belongs to a socket. It holds a reference on that.
 */
#ifndef IBCM_CM_TRIAL_H
#define IBCM_CM_TRIAL_H

#include "cm/loop.h"
#include "port/rx.h"

struct sock;

struct ibcm_trial_report {
	u64 service, target;
	bool arrived;
	struct ibcm_loop_progress progress;
};

extern struct ibcm_port_part ibcm_trial_part;

/* These may sleep, and need a reference on @port. A new trial replaces the last one of @owner. */
int ibcm_trial_start(struct ibcm_port *port, struct sock *owner, enum ibcm_action action,
		     struct ibcm_error *error);
int ibcm_trial_poll(struct ibcm_port *port, const struct sock *owner, struct ibcm_trial_report *report,
		    struct ibcm_error *error);
/* End the port's trial, if it has one and @is_over says so of its owner. NULL stands for always. */
void ibcm_trial_end_if(struct ibcm_port *port, bool (*is_over)(const struct sock *owner));

const struct ibcm_config *__ibcm_trial_rules(const struct ibcm_rx *rx);

/* Under rcu_read_lock(), for a CM message. If it is the request of a trial, that one's rules. */
static inline const struct ibcm_config *ibcm_trial_rules(const struct ibcm_rx *rx)
{
	return unlikely(ibcm_service_is_own(rx->cm.service)) ? __ibcm_trial_rules(rx) : NULL;
}

#endif
