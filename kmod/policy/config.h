/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_POLICY_CONFIG_H
#define IBCM_POLICY_CONFIG_H

#include <linux/mutex.h>
#include <linux/rcupdate.h>
#include <linux/workqueue.h>

#include "match/groups.h"
#include "port/port.h"

/* Everything that the administrator sets. A request reads one of these, once. */
struct ibcm_config {
	void *sections[__IBCM_SECTION_COUNT];	/* each belongs to one part of the module */
	bool closed;				/* drop every connection request */
	struct rcu_work freeing;
};

/* A port whose device has a new name, and how many rules that stops and starts applying. */
struct ibcm_rename {
	const struct ibcm_port *port;
	u64 old_id;
	u32 lost, gained;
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
	void (*count_renamed)(const void *section, struct ibcm_rename *rename);
};

struct ibcm_config_state {
	u32 generation;
	u32 epoch;
	bool unconfirmed;
	bool evict_due;
	u32 confirm_ms;
};

/*
 * Guards changes to the running configuration and to the consumers' table.
 * Process context. It ranks below the staging lock and above every spinlock.
 */
extern struct mutex ibcm_config_lock;
extern struct ibcm_config __rcu *ibcm_running;

/* Under rcu_read_lock() or ibcm_config_lock. */
static inline struct ibcm_config *ibcm_config(void)
{
	return rcu_dereference_check(ibcm_running, lockdep_is_held(&ibcm_config_lock));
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
 * it. @err is the change's result, and is returned. @name is that of its listen or group.
 */
int ibcm_config_begin(struct ibcm_error *error);
int ibcm_config_end(int err, enum ibcm_change change, const char *name);

/* Empty one section of the running configuration. */
int ibcm_config_flush(enum ibcm_section id, struct ibcm_error *error);
/* Takes @config over, unless it fails. A @generation of 0 stands for any. */
int ibcm_config_commit(struct ibcm_config *config, u32 generation, u32 confirm_ms, bool evict,
		       struct ibcm_error *error);
/* @evict is set to what the commit had. */
int ibcm_config_confirm(bool *evict, struct ibcm_error *error);
int ibcm_config_roll_back(struct ibcm_error *error);

/* Count the rules that have stopped and started to apply to @port with its device's new name. */
struct ibcm_rename ibcm_config_count_renamed(const struct ibcm_port *port, u64 old_id);

/* Under ibcm_config_lock. */
struct ibcm_config_state ibcm_config_state(void);
/* Under ibcm_config_lock: a bit for each section that is not empty. */
u32 ibcm_config_sections(void);

#endif
