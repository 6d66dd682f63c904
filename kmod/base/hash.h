/* SPDX-License-Identifier: GPL-2.0 */
/* Two hash functions that need no key. Pure: also built in user space. */
#ifndef IBCM_BASE_HASH_H
#define IBCM_BASE_HASH_H

#include <linux/bitops.h>

/* FNV-1a, then a mix. Fixed and unkeyed: a host must get the same target after a reboot. */
static inline u64 ibcm_stable_hash(const void *bytes, size_t len)
{
	const u8 *next = bytes;
	u64 hash = 0xcbf29ce484222325ULL;

	while (len--)
		hash = (hash ^ *next++) * 0x100000001b3ULL;
	return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15ULL;
}

/*
 * Add @more to a hash. For each @hash this is one to one, and it hides @more only as well as @hash
 * is hidden. So a peer's bytes get one keyed hash, from which all other keys for that peer are made.
 */
static inline u64 ibcm_hash_with(u64 hash, u64 more)
{
	hash = (hash ^ more) * 0x9e3779b97f4a7c15ULL;
	hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93ULL;
	return hash ^ hash >> 32;
}

#endif
