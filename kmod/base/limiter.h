/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A rate limiter with a bucket for each key. It has a fixed size. A key that is
 * pushed out of it starts afresh, so pressure never starves anyone.
 */
#ifndef IBCM_BASE_LIMITER_H
#define IBCM_BASE_LIMITER_H

#include <linux/math64.h>
#include <linux/time64.h>

#include "base/cache.h"

struct ibcm_rate {
	u32 count;	/* in each period; not 0 */
	u32 period;	/* seconds */
	u32 burst;	/* not 0 */
};

/* Starts zeroed. Its owner serializes the calls. */
struct ibcm_limiter {
	struct ibcm_slot buckets[32768];	/* value: when the bucket is full again */
};

/* Take one token from the bucket of @key, at @now nanoseconds. False if it is empty. */
static inline bool ibcm_limiter_take(struct ibcm_limiter *limiter, u64 key,
				     const struct ibcm_rate *rate, u64 now)
{
	u64 interval = div_u64((u64)rate->period * NSEC_PER_SEC, rate->count);
	struct ibcm_slot *bucket = ibcm_cache_find(limiter->buckets, key);
	u64 full_at = bucket->key == key ? max(bucket->value, now) : now;

	if (full_at - now > (rate->burst - 1) * interval)
		return false;
	*bucket = (struct ibcm_slot){ key, full_at + interval };
	return true;
}

#endif
