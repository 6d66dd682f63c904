// SPDX-License-Identifier: GPL-2.0
/* Rate limits on connection requests, for each listen and source. */
#include <linux/ktime.h>
#include <net/ipv6.h>

#include "base/limiter.h"
#include "base/shared.h"
#include "cm/limit.h"
#include "mad/address.h"

/* The CM sends a request 16 times at most. */
#define ATTEMPT_REPEATS		15

struct attempt {
	struct ibcm_slot slot;		/* value: when it was admitted */
	u32 repeats;
};

static struct {
	struct ibcm_limiter limiter;
	struct attempt attempts[32768];
} *state;

static DEFINE_SPINLOCK(state_lock);	/* a leaf; process context */

/*
 * A repeat must pass: it is what draws the MRA from a slow server. The key covers
 * every byte, so a new request cannot ride on the IDs of an admitted one.
 */
static bool take_repeat(u64 key, u64 now, u64 lifetime)
{
	struct attempt *attempt = ibcm_cache_find(state->attempts, key);

	if (attempt->slot.key != key || now > attempt->slot.value + lifetime ||
	    attempt->repeats == ATTEMPT_REPEATS)
		return false;
	attempt->repeats++;
	return true;
}

/* Whose allowance a request draws on. A sender must not be able to pick a fresh one. */
static u64 source_hash(const struct ibcm_spec *spec, const struct ibcm_rx *rx)
{
	struct ibcm_peer source = ibcm_peer_vouched(&rx->source, &rx->subnet);
	struct in6_addr address, network;
	unsigned int bits;

	memcpy(&address, source.gid, sizeof(address));
	if (ipv6_addr_v4mapped(&address))
		bits = 96 + (spec->limit_prefix4 ?: 32);
	else
		bits = spec->limit_prefix6 ?: 128;
	ipv6_addr_prefix(&network, &address, bits);
	memcpy(source.gid, &network, sizeof(source.gid));
	return siphash(&source, sizeof(source), &ibcm_secret);
}

bool ibcm_limit_allows(const struct ibcm_spec *spec, const struct ibcm_rx *rx)
{
	/* By content, not by address: a listen that an apply leaves alone keeps its state. */
	u64 listen = siphash_2u64(siphash(spec, sizeof(*spec), &ibcm_secret),
				  siphash(ibcm_spec_name(spec), spec->name_len, &ibcm_secret),
				  &ibcm_secret);
	u64 bucket = siphash_2u64(listen, source_hash(spec, rx), &ibcm_secret);
	u64 attempt = siphash_2u64(bucket, siphash(rx->mad, IBCM_MAD_LEN, &ibcm_secret),
				   &ibcm_secret);
	u64 lifetime = (u64)ibcm_cm_lifetime_ms(rx->mad) * NSEC_PER_MSEC;
	struct ibcm_rate rate = { spec->limit, spec->limit_period, spec->burst };
	u64 now = ktime_get_ns();
	bool allowed;

	spin_lock(&state_lock);
	allowed = take_repeat(attempt, now, lifetime);
	if (!allowed && ibcm_limiter_take(&state->limiter, bucket, &rate, now)) {
		*ibcm_cache_find(state->attempts, attempt) = (struct attempt){
			.slot = { attempt, now },
		};
		allowed = true;
	}
	spin_unlock(&state_lock);
	return allowed;
}

int ibcm_limit_init(void)
{
	state = kvzalloc(sizeof(*state), GFP_KERNEL);
	return state ? 0 : -ENOMEM;
}

void ibcm_limit_exit(void)
{
	kvfree(state);
}
