// SPDX-License-Identifier: GPL-2.0
/*
 * Rate limits on connection requests, for each listen and source.
 *
 * A client that opens its connections in parallel also repeats them together, every few
 * seconds. A plain token bucket would give each such wave only its burst. So the tokens that
 * come while refused requests wait are kept, beyond the burst, for the repeats of those.
 */
#include <linux/ktime.h>

#include "base/cache.h"
#include "base/prefix.h"
#include "base/rate.h"
#include "base/shared.h"
#include "host/source.h"
#include "policy/limit.h"

/* The CM sends a request 16 times at most. */
#define ATTEMPT_REPEATS		15

struct attempt {
	struct ibcm_slot slot;		/* value: when it was admitted */
	u32 repeats;
};

/* So many seconds' worth of tokens are kept for requests that wait. */
#define WAIT_SECONDS		20
#define WAIT_NS			((u64)WAIT_SECONDS * NSEC_PER_SEC)

/* Buckets, as in base/rate.h. A source that is pushed out starts afresh, so nobody starves. */
struct allowance {
	struct ibcm_slot slot;	/* value: the bucket for new requests */
	u64 all;		/* that for all requests, which keeps tokens for those that wait */
	u64 notes;		/* that for noting refusals, so that a flood pushes no others out */
	u64 awaited_until;
};

static struct {
	struct allowance allowances[32768];
	struct attempt attempts[32768];
	struct ibcm_slot refusals[32768];	/* value: when it was last refused */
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

static bool take_token(const struct ibcm_spec *spec, u64 source, u64 attempt, u64 now)
{
	struct ibcm_rate rate = ibcm_rate_of(spec->limit, spec->limit_period, spec->burst);
	struct ibcm_rate notes = { rate.interval / 2, 1 + spec->limit * WAIT_SECONDS / spec->limit_period };
	struct allowance *allowance = ibcm_cache_find(state->allowances, source);
	struct ibcm_slot *refusal;
	bool waited;

	if (allowance->slot.key != source)
		*allowance = (struct allowance){ .slot.key = source };
	/* Most sources have never been refused. */
	refusal = allowance->awaited_until ? ibcm_cache_find(state->refusals, attempt) : NULL;
	waited = refusal && refusal->key == attempt;
	if (ibcm_bucket_has(allowance->all, rate, now, 0) &&
	    (ibcm_bucket_take(&allowance->slot.value, rate, now) || waited)) {
		ibcm_bucket_charge(&allowance->all, rate,
				   now < allowance->awaited_until ? now - min(now, WAIT_NS) : now);
		if (waited)
			*refusal = (struct ibcm_slot){};
		return true;
	}
	allowance->awaited_until = now + WAIT_NS;
	if (waited || ibcm_bucket_take(&allowance->notes, notes, now))
		*ibcm_cache_find(state->refusals, attempt) = (struct ibcm_slot){ attempt, now };
	return false;
}

/* Whose allowance a request draws on: its host's, or that of the host's network. */
static u64 source_hash(const struct ibcm_spec *spec, const struct ibcm_rx *rx)
{
	struct ibcm_host host = ibcm_source_host(&rx->source);
	unsigned int bits = spec->limit_prefix6 ?: 128;

	if (ibcm_address_is_ipv4(host.address))
		bits = 96 + (spec->limit_prefix4 ?: 32);
	ibcm_prefix_cut(host.address, bits);
	return ibcm_rx_host_key(rx, &host);
}

/* By content, not by address: a listen that an apply leaves alone keeps its state. */
static u64 listen_hash(const struct ibcm_spec *spec)
{
	const char *name = ibcm_spec_name(spec);
	u64 hash = ibcm_stable_hash(name, spec->name_len);
	size_t i;

	for (i = 0; i < sizeof(*spec); i += sizeof(u64))
		hash = ibcm_hash_with(hash, get_unaligned_be64((const u8 *)spec + i));
	return hash;
}

bool ibcm_limit_allows(const struct ibcm_spec *spec, const struct ibcm_rx *rx)
{
	u64 bucket = ibcm_hash_with(source_hash(spec, rx), listen_hash(spec));
	u64 attempt = ibcm_hash_with(bucket, siphash(rx->mad, IBCM_MAD_LEN, &ibcm_secret));
	u64 lifetime = (u64)ibcm_cm_lifetime_ms(rx->mad) * NSEC_PER_MSEC;
	u64 now = ktime_get_ns();
	bool allowed;

	spin_lock(&state_lock);
	allowed = take_repeat(attempt, now, lifetime);
	if (!allowed && take_token(spec, bucket, attempt, now)) {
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
