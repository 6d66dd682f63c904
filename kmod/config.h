/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_CONFIG_H
#define IBCM_CONFIG_H

#include <linux/mutex.h>
#include <linux/rcupdate.h>

#include "device.h"
#include "listen/table.h"

/* Everything that the administrator sets. A request reads one of these, once. */
struct ibcm_config {
	struct ibcm_table listens;
	u32 hold_ms[IBCM_CLASSES];		/* 0: duplicates are not suppressed */
	struct ibcm_sa_rules __rcu *sa_rules;	/* NULL: all is auto */
	bool closed;				/* drop every connection request */
};

struct ibcm_config_state {
	u32 generation;
	u32 epoch;
	bool unconfirmed;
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

int ibcm_config_init(void);
void ibcm_config_exit(void);

struct ibcm_config *ibcm_config_alloc(void);
void ibcm_config_free(struct ibcm_config *config);

/*
 * Bracket a change in place: begin takes the lock unless it fails, and end drops
 * it. @err is the change's result, and is returned.
 */
int ibcm_config_begin(struct ibcm_error *error);
int ibcm_config_end(int err, enum ibcm_change change, const char *listen);

int ibcm_config_flush(struct ibcm_error *error);
/* Takes @config over, unless it fails. A @generation of 0 stands for any. */
int ibcm_config_commit(struct ibcm_config *config, u32 generation, u32 confirm_ms,
		       struct ibcm_error *error);
int ibcm_config_confirm(struct ibcm_error *error);

/* Count the rules that have stopped and started to apply to @port with its device's new name. */
void ibcm_config_count_renamed(const struct ibcm_port *port, u64 old_id, u32 *lost, u32 *gained);

/* Under ibcm_config_lock. */
struct ibcm_config_state ibcm_config_state(void);
/* Under ibcm_config_lock: a bit for each section that is not empty. */
u32 ibcm_config_sections(void);

#endif
