/* SPDX-License-Identifier: GPL-2.0 */
/* Hosts that are refused whatever the listens say. They are no part of the configuration. */
#ifndef IBCM_CONN_BANS_H
#define IBCM_CONN_BANS_H

#include <linux/mutex.h>

#include "conn/route.h"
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

/* Under rcu_read_lock(). A ban of @who, whose port has 1 << @lmc LIDs; or NULL. */
const struct ibcm_member *ibcm_ban_of(const struct ibcm_who *who, u8 lmc);
/* The same: the first end of @route that is banned, or NULL. */
const struct ibcm_peer *ibcm_banned_end(const struct ibcm_route *route);

/* True if some ban names a port. */
bool ibcm_bans_name_ports(void);
/*
 * True if that may be an end of @route, whose port is not known. The SA is then asked,
 * and @rx must be dropped. @claim is the node GUID that @rx gives, or NULL.
 */
bool ibcm_bans_must_wait(const struct ibcm_route *route, const struct ibcm_rx *rx, const u64 *claim);

#endif
