/* SPDX-License-Identifier: GPL-2.0 */
/* What a request is matched by. Pure: also built in user space. */
#ifndef IBCM_MATCH_KEY_H
#define IBCM_MATCH_KEY_H

#include <linux/string.h>
#include <uapi/rdma/ibcm_netlink.h>

#include "base/device_id.h"
#include "mad/wire.h"

#define IBCM_KEY_BYTES 128
#define IBCM_KEY_WORDS (IBCM_KEY_BYTES / sizeof(unsigned long))

/* The fields of ibcm_key.where. */
#define IBCM_WHERE_HAS_GID	0x1ULL
#define IBCM_WHERE_HONEST	0x2ULL	/* the IP CM header names the source */
#define IBCM_WHERE_CLAIMED	0x4ULL	/* the GID is only the sender's word for which port it is */
#define IBCM_WHERE_SCOPE_SHIFT	3
#define IBCM_WHERE_FLAGS	0xffULL
#define IBCM_WHERE_PORT_SHIFT	8
#define IBCM_WHERE_PORT		(0xffULL << IBCM_WHERE_PORT_SHIFT)
#define IBCM_WHERE_DEVICE_SHIFT	(64 - IBCM_DEVICE_ID_BITS)
#define IBCM_WHERE_DEVICE	(~0ULL << IBCM_WHERE_DEVICE_SHIFT)
/* The part of ibcm_key.guid_id that the device leaves free. */
#define IBCM_KEY_VLAN_PKEY		0xffffULL

/* Which connections a listen is for. Listens of different scopes never meet. */
enum ibcm_scope {
	IBCM_SCOPE_IN,		/* the requests that this host receives */
	IBCM_SCOPE_OUT,		/* and those that it sends */
	IBCM_SCOPE_VERBS,	/* queue pairs that are connected without the CM; their service is 0 */
	IBCM_SCOPES
};

/*
 * In every scope, the key's source is the far host. In the last two, its data holds only this
 * host's address, as the destination of an IP CM header, and here the user's ID, big-endian.
 */
#define IBCM_DATA_USER IBCM_CMA_LEN

/* Everything about a request but its service. It has no padding, so one mask covers it all. */
union ibcm_key {
	struct {
		u8 data[IBCM_DATA_LEN];
		u32 lid;
		u8 gid[16];
		u64 where;
		u64 guid_id;	/* the device's other ID, placed as in @where; and the VLAN or P_Key */
	};
	unsigned long words[IBCM_KEY_WORDS];
};

/*
 * What a mask takes the key's GID for. Under each mask, a request is looked up with
 * those names of its source in that place which suit the role.
 */
enum ibcm_role {
	IBCM_ROLE_PLAIN = 0x01,	/* part of the packet's own, or none of it */
	IBCM_ROLE_WHOLE = 0x02,	/* all of it; or the GID that the SA gives its port */
	IBCM_ROLE_GUID = 0x04,
	IBCM_ROLE_GROUP = 0x08,	/* the ID of a group */
	/* Stands beside values that name ports, as IBCM_MEMBER_KIND_PLACEHOLDER does. It never wins. */
	IBCM_ROLE_PLACEHOLDER = 0x10,
};

#define IBCM_ROLES_OF_PACKET (IBCM_ROLE_PLAIN | IBCM_ROLE_WHOLE)

/* A mask over a key, less the words that it leaves out. */
struct ibcm_mask {
	u16 bits;	/* for precedence */
	u8 role;
	u8 scope;
	u8 count;
	u8 index[IBCM_KEY_WORDS];
	unsigned long words[IBCM_KEY_WORDS];
};

static inline u64 ibcm_where(u64 device_id, u8 port)
{
	return device_id << IBCM_WHERE_DEVICE_SHIFT | (u64)port << IBCM_WHERE_PORT_SHIFT;
}

static inline u64 ibcm_where_scope(enum ibcm_scope scope)
{
	return scope << IBCM_WHERE_SCOPE_SHIFT;
}

static inline enum ibcm_scope ibcm_key_scope(const union ibcm_key *key)
{
	return (u8)key->where >> IBCM_WHERE_SCOPE_SHIFT;
}

static inline void ibcm_key_init(union ibcm_key *key, const u8 data[IBCM_DATA_LEN],
				 const struct ibcm_peer *source, u64 where)
{
	memcpy(key->data, data, sizeof(key->data));
	key->lid = source->lid;
	memcpy(key->gid, source->gid, sizeof(key->gid));
	key->where = where | (source->has_gid ? IBCM_WHERE_HAS_GID : 0) |
		     (ibcm_cm_claims_source(data, source) ? IBCM_WHERE_HONEST : 0);
	key->guid_id = source->vlan_pkey;
}

/* Say which device and port the request is for, by both of the device's IDs. */
static inline void ibcm_key_set_device(union ibcm_key *key, u64 name_id, u64 guid_id, u8 port)
{
	key->where = ibcm_where(name_id, port) | (key->where & IBCM_WHERE_FLAGS);
	key->guid_id = ibcm_where(guid_id, 0) | (key->guid_id & IBCM_KEY_VLAN_PKEY);
}

/* Order a key, under a mask, against a value of mask->count words. */
static inline int ibcm_key_compare(const union ibcm_key *key, const struct ibcm_mask *mask,
				   const unsigned long *value)
{
	unsigned int i;

	for (i = 0; i < mask->count; i++) {
		unsigned long word = key->words[mask->index[i]] & mask->words[i];

		if (word != value[i])
			return word < value[i] ? -1 : 1;
	}
	return 0;
}

#endif
