/* SPDX-License-Identifier: GPL-2.0 */
/* Hosts that are refused whatever the listens say. They are no part of the configuration. */
#ifndef IBCM_HOST_BANS_H
#define IBCM_HOST_BANS_H

#include <linux/mutex.h>

#include "match/set.h"

/* Guards changes. Process context; it may be taken under ibcm_config_lock. */
extern struct mutex ibcm_bans_lock;
extern struct ibcm_set ibcm_bans;
/* Under that lock: grows with every change. */
extern u32 ibcm_bans_serial;

int ibcm_bans_init(void);
void ibcm_bans_exit(void);

/* Give @ban an end, so many milliseconds from now; and the other way round. 0 is never. */
void ibcm_ban_set_left(struct ibcm_member *ban, u64 ms);
u64 ibcm_ban_left(const struct ibcm_member *ban);

int ibcm_ban(const struct ibcm_member *bans, unsigned int count, struct ibcm_error *error);
int ibcm_unban(const struct ibcm_member *bans, unsigned int count, struct ibcm_error *error);

static inline bool ibcm_bans_exist(void)
{
	return READ_ONCE(ibcm_bans.count);
}

/* Under rcu_read_lock(). A ban of @source, or NULL. */
const struct ibcm_member *ibcm_ban_of(const struct ibcm_source *source);
/* True if some ban names a port. */
bool ibcm_bans_name_ports(void);

#endif
