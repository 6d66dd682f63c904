/* SPDX-License-Identifier: GPL-2.0 */
/* The policy that hides or claims features of the SA. */
#ifndef IBCM_MGMT_SA_POLICY_H
#define IBCM_MGMT_SA_POLICY_H

#include "policy/config.h"
#include "port/rx.h"

struct ibcm_sa_rule {
	char device[IBCM_DEVICE_MAX + 1];	/* empty: every device */
	u64 device_id;				/* 0: every device */
	u8 port;				/* 0: every port */
	u8 feature;
	u8 policy;
};

/* Never changed once published. The narrowest rule for a port and feature holds. */
struct ibcm_sa_rules {
	struct rcu_head rcu;
	unsigned int count;
	struct ibcm_sa_rule rules[];
};

extern const struct ibcm_section_ops ibcm_sa_policy_section;

/* The running rules, or NULL if all is auto. Under rcu_read_lock() or ibcm_config_lock. */
const struct ibcm_sa_rules *ibcm_sa_running_rules(void);

/*
 * Add @rule, in place of one with the same scope. With @override it also takes
 * the place of narrower ones. The caller has @config to itself, or locked.
 */
int ibcm_sa_rule_set(struct ibcm_config *config, const struct ibcm_sa_rule *rule, bool override,
		     struct ibcm_error *error);

enum ibcm_sa_policy ibcm_sa_policy_of(const struct ibcm_port *port, enum ibcm_feature feature);

/* From the hook, for an SA response: hide denied features from other software. */
void ibcm_sa_apply_policy(const struct ibcm_rx *rx);

#endif
