/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hosts that are refused whatever the listens say. They are no part of the configuration.
 *
 * A host limit is kept in the same way. It leaves a host's connections alone, and limits its management requests of one
 * class. Its member has that class in place of a VLAN or P_Key.
 */
#ifndef IBCM_HOST_BANS_H
#define IBCM_HOST_BANS_H

#include <linux/mutex.h>

#include "match/set.h"

/* One owner's ban of some hosts. ibcm_bans_lock guards it. */
struct ibcm_owned_ban {
	struct hlist_node node;
	u32 expires;	/* as in a member */
	u32 author;
	char owner[IBCM_BAN_LABEL_MAX + 1];	/* empty for the administrator */
	char name[IBCM_BAN_LABEL_MAX + 1];	/* only the tool knows what it means */
	char note[IBCM_NOTE_MAX + 1];
};

/* The rate of a host limit. It is one word, so that a reader without the lock sees it whole. */
union ibcm_host_rate {
	struct {
		u64 limit:20, burst:20;
		u64 period:12;	/* seconds; 0 while the limit is being made */
		u64 audit:1;
	};
	u64 word;
};

/* Each member of a list is the start of one of these. It expires with the last of its owners' bans. */
struct ibcm_ban {
	struct ibcm_member hosts;
	atomic64_t hits;
	struct hlist_head owners;
	union ibcm_host_rate rate;
};

struct ibcm_ban_list {
	struct ibcm_set set;
	u32 count;	/* of all owners' bans */
	bool names_ports;
};

/* What a request says of a ban, beside its hosts and its end. */
struct ibcm_ban_terms {
	const char *owner;
	const char *note, *name;	/* NULL keeps the one that it has */
	u64 hits;			/* only for hosts that have no ban yet */
	union ibcm_host_rate rate;
	u32 author;
	bool force;			/* it may be shortened */
	/* For ibcm_ban() itself: */
	u32 expires;
	struct ibcm_owned_ban *spare;
};

static inline struct ibcm_ban *ibcm_ban_from(const struct ibcm_member *hosts)
{
	return container_of((struct ibcm_member *)hosts, struct ibcm_ban, hosts);
}

/* Under RCU or ibcm_rules_srcu: @ban has refused something. */
static inline void ibcm_ban_hit(const struct ibcm_member *ban)
{
	atomic64_add(1, &ibcm_ban_from(ban)->hits);
}

/* Guards changes. Process context; it may be taken under ibcm_config_lock. */
extern struct mutex ibcm_bans_lock;
extern struct ibcm_ban_list ibcm_bans, ibcm_host_limits;
/* Under that lock. It grows with every change to either list. */
extern u32 ibcm_bans_serial;

int ibcm_bans_init(void);
void ibcm_bans_exit(void);

/* Give @ban an end, so many milliseconds from now. 0 is never. */
void ibcm_ban_set_left(struct ibcm_member *ban, u64 ms);
/* The milliseconds until a ban expires, or 0 if it never does. */
u64 ibcm_ban_left(u32 expires);

/* These make or lift all of @bans, or none. Of the terms, the second reads only the owner. */
int ibcm_ban(struct ibcm_ban_list *list, struct ibcm_member *bans, struct ibcm_ban_terms *terms, unsigned int count,
	     struct ibcm_error *error);
int ibcm_unban(struct ibcm_ban_list *list, const struct ibcm_member *bans, const struct ibcm_ban_terms *terms,
	       unsigned int count, struct ibcm_error *error);

static inline bool ibcm_bans_exist(void)
{
	return READ_ONCE(ibcm_bans.set.count);
}

/* Under RCU or ibcm_rules_srcu. A ban of @source, or NULL. */
const struct ibcm_member *ibcm_ban_of(const struct ibcm_source *source);
/* Under RCU. The strictest host limit of @source for a class, or NULL; and its rate. */
const struct ibcm_member *ibcm_host_limit_of(const struct ibcm_source *source, u8 mgmt_class,
					     union ibcm_host_rate *rate);

/* True if some ban names a port. */
static inline bool ibcm_bans_name_ports(void)
{
	return READ_ONCE(ibcm_bans.names_ports);
}

#endif
