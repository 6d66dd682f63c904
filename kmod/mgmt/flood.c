// SPDX-License-Identifier: GPL-2.0
/*
 * An automatic limit is left to server.c. Under any other, each source has a token bucket,
 * and all sources of a class share one more, the total.
 *
 * A source may draw on the total only while the tokens left there outnumber half of those
 * that it has lately taken. As the total runs low, the heaviest sources meet that first, and
 * it settles where each of them gets an equal share. A quiet source needs only one token.
 */
#include <linux/ktime.h>
#include <linux/mm.h>

#include "base/cache.h"
#include "base/rate.h"
#include "base/shared.h"
#include "host/bans.h"
#include "host/source.h"
#include "mad/address.h"
#include "mgmt/dedup.h"
#include "mgmt/flood.h"
#include "mgmt/limits.h"
#include "mgmt/server.h"
#include "port/event.h"

#define LOAD_UNIT	256	/* one request */
#define LOAD_STEPS	64	/* in the total's period; at each, a load loses this fraction */
#define REPORT_GAP	(5ULL * NSEC_PER_SEC)

/* One that is pushed out starts afresh, so pressure starves nobody. */
struct flood_source {
	struct ibcm_slot slot;	/* value: its bucket, or when it last asked */
	struct ibcm_server_demand demand;
	u64 load_time;
	u64 next_report;
	u32 load;
	u32 unreported;
};

struct flood_class {
	u64 identity;		/* of the limit that @total belongs to */
	u64 total;
	u64 reports;		/* a bucket too */
	atomic64_t limited;
};

static DEFINE_SPINLOCK(flood_lock);	/* process context */
static struct {
	struct flood_source sources[32768];
	struct flood_class classes[IBCM_CLASSES];
} *flood;
static unsigned long last_drop;	/* in jiffies; 0 is never */

/* RMPP's control packets and later segments belong to a transfer that has been judged. */
static bool is_charged(const struct ib_mad_hdr *mad)
{
	const struct ib_rmpp_hdr *rmpp = ibcm_mad_rmpp(mad);

	if (mad->mgmt_class == IB_MGMT_CLASS_CM)
		return ibcm_cm_is_request(mad);
	if (ibcm_mad_classify(mad) == IBCM_MAD_RESPONSE)
		return false;
	return !rmpp || (rmpp->rmpp_type == IB_MGMT_RMPP_TYPE_DATA && be32_to_cpu(rmpp->seg_num) <= 1);
}

static bool stop_at_any(const struct ibcm_member *member, void *unused)
{
	return true;
}

static bool limit_names_source(const struct ibcm_config *config, struct ibcm_mad_limit *limit,
			       const struct ibcm_rx *rx)
{
	unsigned int i;

	for (i = 0; i < limit->host_count; i++)
		if (ibcm_member_has_source(&limit->hosts[i], &rx->source))
			return true;
	for (i = 0; i < limit->group_count; i++)
		if (ibcm_set_visit_host(&ibcm_groups(config)->set, &rx->source,
					&(struct ibcm_visitor){ stop_at_any, .group = &limit->groups[i] }))
			return true;
	return false;
}

static bool take_from_total(const struct ibcm_mad_rate *limit, struct flood_source *source, u64 now)
{
	struct ibcm_rate rate = ibcm_rate_of(limit->total, limit->total_period, limit->total);
	u64 step = (u64)limit->total_period * (NSEC_PER_SEC / LOAD_STEPS);
	u64 steps = div64_u64(now - source->load_time, step);
	struct flood_class *class = &flood->classes[limit->mgmt_class];

	if (class->identity != limit->identity)
		class->total = 0;
	class->identity = limit->identity;
	source->load -= (u64)source->load * min_t(u64, steps, LOAD_STEPS) / LOAD_STEPS;
	source->load_time += steps * step;
	if (!ibcm_bucket_has(class->total, rate, now, source->load / LOAD_UNIT / 2))
		return false;
	ibcm_bucket_charge(&class->total, rate, now);
	source->load += LOAD_UNIT;
	return true;
}

/* How many requests of @source to report now: 0, or all that were over since its last event. */
static u32 take_report(struct flood_class *class, struct flood_source *source, u64 now)
{
	u32 count = ++source->unreported;

	if (now < source->next_report || !ibcm_event_wants(IBCM_EVENT_MAD_LIMIT) ||
	    !ibcm_bucket_take(&class->reports, ibcm_rate_of(10, 1, 100), now))
		return 0;
	source->next_report = now + REPORT_GAP;
	source->unreported = 0;
	return count;
}

static void report_flood(const struct ibcm_rx *rx, bool audit, bool by_total, u32 count)
{
	const struct ibcm_detail details[] = {
		IBCM_DETAIL(IBCM_A_EVENT_COUNT, u32, count),
		IBCM_DETAIL(IBCM_A_EVENT_CAUSE, u8, by_total ? IBCM_CAUSE_TOTAL : IBCM_CAUSE_LIMIT),
		{}
	};

	ibcm_count(rx->port, audit ? IBCM_COUNTER_MAD_LIMIT_AUDITED :
			     by_total ? IBCM_COUNTER_MAD_OVER_TOTAL : IBCM_COUNTER_MAD_LIMITED);
	if (count)
		ibcm_event_emit(&(struct ibcm_report){
			.kind = IBCM_EVENT_MAD_LIMIT,
			.port = rx->port,
			.peer = &rx->source.peer,
			.mad = rx->mad,
			.has_service = rx->cm.is_request,
			.service = rx->cm.service,
			.target = rx->cm.service,
			.audit = audit,
			.details = details,
		});
}

/* With the lock held. */
static enum ibcm_cause draw_token(const struct ibcm_mad_rate *limit, struct flood_source *source, u64 now)
{
	struct ibcm_rate rate;

	if (!limit->limit)
		return IBCM_CAUSE_LIMIT;
	rate = ibcm_rate_of(limit->limit, limit->period, limit->burst);
	if (!ibcm_bucket_has(source->slot.value, rate, now, 0))
		return IBCM_CAUSE_LIMIT;
	if (limit->total && !take_from_total(limit, source, now))
		return IBCM_CAUSE_TOTAL;
	ibcm_bucket_charge(&source->slot.value, rate, now);
	return IBCM_CAUSE_NONE;
}

static bool awaits_answer(const struct ib_mad_hdr *mad)
{
	return ibcm_mad_classify(mad) == IBCM_MAD_REQUEST && mad->method != IB_MGMT_METHOD_SEND;
}

/* @over counts the requests that do not pass, or would not. */
static bool passes_limit(const struct ibcm_mad_rate *limit, atomic64_t *over, const struct ibcm_rx *rx)
{
	struct flood_class *class = &flood->classes[limit->mgmt_class];
	u64 key = ibcm_hash_with(ibcm_rx_source_key(rx), limit->identity);
	enum ibcm_turn turn = IBCM_TURN_TAKEN;
	struct flood_source *source;
	enum ibcm_cause cause;
	u32 count = 0;
	u64 now;

	spin_lock(&flood_lock);
	now = ktime_get_ns();
	source = ibcm_cache_find(flood->sources, key);
	if (source->slot.key != key)
		*source = (struct flood_source){ .slot.key = key };
	if (limit->automatic) {
		source->slot.value = now;
		turn = ibcm_server_offer(rx, &source->demand, !limit->audit);
		cause = turn == IBCM_TURN_DENIED ? IBCM_CAUSE_LIMIT : IBCM_CAUSE_NONE;
	} else {
		cause = draw_token(limit, source, now);
	}
	if (cause && !limit->audit)
		WRITE_ONCE(last_drop, jiffies ?: 1);
	if (cause)
		count = take_report(class, source, now);
	spin_unlock(&flood_lock);

	if (cause) {
		atomic64_inc(over);
		report_flood(rx, limit->audit, cause == IBCM_CAUSE_TOTAL, count);
	} else if (turn == IBCM_TURN_COPY && !limit->audit) {
		ibcm_dedup_report(rx);
	}
	return limit->audit || (!cause && turn == IBCM_TURN_TAKEN);
}

static bool passes_host_limit(const struct ibcm_rx *rx)
{
	struct ibcm_mad_rate limit = { .mgmt_class = rx->mad->mgmt_class };
	const struct ibcm_member *hosts;
	union ibcm_host_rate rate;

	hosts = ibcm_host_limit_of(&rx->source, limit.mgmt_class, &rate);
	if (!hosts)
		return true;
	limit.identity = siphash_2u64(rate.word, limit.mgmt_class, &ibcm_secret);
	limit.limit = rate.limit;
	limit.burst = rate.burst;
	limit.period = rate.period;
	limit.audit = rate.audit;
	return passes_limit(&limit, &ibcm_ban_from(hosts)->hits, rx);
}

static noinline bool passes_all(const struct ibcm_config *config, const struct ibcm_rx *rx)
{
	const struct ib_rmpp_hdr *rmpp = ibcm_mad_rmpp(rx->mad);
	u8 mgmt_class = rx->mad->mgmt_class;
	struct ibcm_mad_limit *limit;
	unsigned int slot;

	if (rmpp && rmpp->rmpp_type == IB_MGMT_RMPP_TYPE_ACK)
		ibcm_server_acknowledged(rx, be32_to_cpu(rmpp->seg_num));
	if (!is_charged(rx->mad))
		return true;
	if (ibcm_dedup_suppress(rx) || !passes_host_limit(rx))
		return false;
	for (slot = IBCM_CLASSES; slot < ibcm_mad_limit_slots(config); slot++) {
		limit = ibcm_mad_limit_of(config, slot);
		if (limit && limit->rate.mgmt_class == mgmt_class && limit_names_source(config, limit, rx) &&
		    !passes_limit(&limit->rate, &limit->limited, rx))
			return false;
	}
	limit = ibcm_mad_limit_of(config, mgmt_class);
	if (!limit || (limit->rate.automatic && !awaits_answer(rx->mad)))
		return true;
	if (!limit_names_source(config, limit, rx)) {
		if (!passes_limit(&limit->rate, &flood->classes[mgmt_class].limited, rx))
			return false;
		if (limit->rate.automatic)
			return true;
	}
	if (awaits_answer(rx->mad))
		ibcm_server_offer(rx, NULL, false);
	return true;
}

bool ibcm_flood_admit(const struct ibcm_rx *rx)
{
	const struct ibcm_config *config;
	bool pass = true;

	rcu_read_lock();
	config = ibcm_config();
	if (unlikely(ibcm_mad_limit_of(config, rx->mad->mgmt_class) || ibcm_mad_limit_slots(config) > IBCM_CLASSES ||
		     READ_ONCE(ibcm_host_limits.set.count)))
		pass = passes_all(config, rx);
	rcu_read_unlock();
	return pass;
}

u64 ibcm_flood_age_ms(void)
{
	unsigned long then = READ_ONCE(last_drop);

	return then ? div_u64((u64)(jiffies - then) * MSEC_PER_SEC, HZ) + 1 : 0;
}

u64 ibcm_flood_limited(u8 mgmt_class)
{
	return atomic64_read(&flood->classes[mgmt_class].limited);
}

int ibcm_flood_prepare(void)
{
	void *fresh;

	if (READ_ONCE(flood))
		return 0;
	fresh = kvzalloc(sizeof(*flood), GFP_KERNEL);
	if (!fresh)
		return -ENOMEM;
	if (cmpxchg(&flood, NULL, fresh))
		kvfree(fresh);
	return 0;
}

void ibcm_flood_exit(void)
{
	kvfree(flood);
}
