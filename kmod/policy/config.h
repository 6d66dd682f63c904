/* SPDX-License-Identifier: GPL-2.0 */
/* The running configuration, and the ways to change it. */
#ifndef IBCM_POLICY_CONFIG_H
#define IBCM_POLICY_CONFIG_H

#include <linux/mutex.h>
#include <linux/rcupdate.h>
#include <linux/workqueue.h>

#include "base/srcu.h"
#include "match/groups.h"
#include "port/event.h"

/* Everything that the administrator sets. A request reads one of these, once. */
struct ibcm_config {
	void *sections[__IBCM_SECTION_COUNT];	/* each belongs to one part of the module */
	bool closed;				/* drop every connection request */
	struct rcu_work freeing;
};

/* How to handle one section. netlink/sections.c lists them. Only @is_empty is required. */
struct ibcm_section_ops {
	size_t size;	/* a section starts zeroed */
	void (*init)(void *section);
	void (*destroy)(void *section);
	bool (*is_empty)(const void *section);
	/* @section has replaced @old, which no verdict uses any more. */
	void (*inherit)(void *section, void *old);
	/* The running configuration has changed, in this section or in another. */
	void (*changed)(void);
	/* How many rules name this device and can apply to this port; with 0, to any. */
	u32 (*count_naming)(const void *section, u64 device_id, u8 port);
};

struct ibcm_config_state {
	u32 generation;
	u32 epoch;
	bool unconfirmed;
	bool evict_due;
	u32 confirm_ms;
	enum ibcm_outcome outcome;
};

/*
 * Guards changes to the running configuration and to the consumers' table.
 * Process context. It ranks below the staging lock and above every spinlock.
 */
extern struct mutex ibcm_config_lock;
extern struct ibcm_config __rcu *ibcm_running;

/* Call this in a read-side section (see base/srcu.h), or under ibcm_config_lock. */
static inline struct ibcm_config *ibcm_config(void)
{
	return rcu_dereference_check(ibcm_running, ibcm_rules_held() || lockdep_is_held(&ibcm_config_lock));
}

/* Several parts have rules that use groups. */
static inline struct ibcm_groups *ibcm_groups(const struct ibcm_config *config)
{
	return config->sections[IBCM_SECTION_GROUP];
}

/* Every section is registered before ibcm_config_init(). */
void ibcm_config_register(enum ibcm_section id, const struct ibcm_section_ops *ops);
int ibcm_config_init(void);
void ibcm_config_exit(void);

struct ibcm_config *ibcm_config_alloc(void);
/* Returns at once. The work follows a grace period. */
void ibcm_config_free(struct ibcm_config *config);

/*
 * Bracket a change in place: begin takes the lock unless it fails, and end drops
 * it. @err is the change's result, and is returned. @name is that of its listen or group,
 * and @detail says more for its event.
 */
int ibcm_config_begin(struct ibcm_error *error);
int ibcm_config_end_with(int err, enum ibcm_change change, const char *name, struct ibcm_detail detail);
/* In between, for a change that is too large for one event. */
void ibcm_config_note(enum ibcm_change change, const char *name, struct ibcm_detail detail);

static inline int ibcm_config_end(int err, enum ibcm_change change, const char *name)
{
	return ibcm_config_end_with(err, change, name, (struct ibcm_detail){});
}

/* Empty one section of the running configuration. */
int ibcm_config_flush(enum ibcm_section id, struct ibcm_error *error);
/* Takes @config over, unless it fails. A @generation of 0 stands for any. */
int ibcm_config_commit(struct ibcm_config *config, u32 generation, u32 confirm_ms, bool evict,
		       struct ibcm_error *error);
/* @evict is set to what the commit had. */
int ibcm_config_confirm(bool *evict, struct ibcm_error *error);
int ibcm_config_roll_back(struct ibcm_error *error);

/* The rest are under ibcm_config_lock. */

u32 ibcm_config_count_naming(u64 device_id, u8 port);
/* @device has had @name. If a rule has that, it goes on applying. */
void ibcm_config_keep_name(struct ibcm_device *device, const char *name);
struct ibcm_config_state ibcm_config_state(void);
/* Go on from where an earlier module stopped. */
void ibcm_config_inherit(u32 generation, enum ibcm_outcome outcome);
/* A bit for each section that is not empty. */
u32 ibcm_config_sections(void);

#endif
