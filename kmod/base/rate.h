/* SPDX-License-Identifier: GPL-2.0 */
/* Token buckets. A bucket is one number: when it is full again, in nanoseconds. It starts at 0. */
#ifndef IBCM_BASE_RATE_H
#define IBCM_BASE_RATE_H

#include <linux/math64.h>
#include <linux/time64.h>

struct ibcm_rate {
	u64 interval;	/* between two tokens */
	u32 burst;	/* not 0 */
};

/* @count in each @period of seconds. */
static inline struct ibcm_rate ibcm_rate_of(u32 count, u32 period, u32 burst)
{
	return (struct ibcm_rate){ div_u64((u64)period * NSEC_PER_SEC, count), burst };
}

/* True if the bucket has more than @spare tokens. */
static inline bool ibcm_bucket_has(u64 full_at, struct ibcm_rate rate, u64 now, u32 spare)
{
	return spare < rate.burst && full_at <= now + (rate.burst - 1 - spare) * rate.interval;
}

/* Take a token. Beyond its burst, the bucket keeps those that it has gained after @since. */
static inline void ibcm_bucket_charge(u64 *full_at, struct ibcm_rate rate, u64 since)
{
	*full_at = max(*full_at, since) + rate.interval;
}

/* Take a token, if there is one. */
static inline bool ibcm_bucket_take(u64 *full_at, struct ibcm_rate rate, u64 now)
{
	if (!ibcm_bucket_has(*full_at, rate, now, 0))
		return false;
	ibcm_bucket_charge(full_at, rate, now);
	return true;
}

#endif
