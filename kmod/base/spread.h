/* SPDX-License-Identifier: GPL-2.0 */
/* How recent durations are spread, to within an eighth. The owner serializes the calls. */
#ifndef IBCM_BASE_SPREAD_H
#define IBCM_BASE_SPREAD_H

#include <linux/bitops.h>
#include <linux/math64.h>
#include <linux/time64.h>

#define IBCM_SPREAD_PERIOD	(5ULL * NSEC_PER_SEC)
/* Four for each power of two, up to 33 seconds. */
#define IBCM_SPREAD_BINS	96

/* It holds the present period and the one before it. Zeroed, with @since set, it is empty. */
struct ibcm_spread {
	u64 since;	/* the start of the older period */
	u32 totals[2];
	u32 bins[2][IBCM_SPREAD_BINS];
};

static inline void ibcm_spread_advance(struct ibcm_spread *spread, u64 now)
{
	if (now - spread->since >= 3 * IBCM_SPREAD_PERIOD) {
		*spread = (struct ibcm_spread){ now - IBCM_SPREAD_PERIOD };
	} else if (now - spread->since >= 2 * IBCM_SPREAD_PERIOD) {
		spread->since += IBCM_SPREAD_PERIOD;
		spread->totals[0] = spread->totals[1];
		spread->totals[1] = 0;
		memcpy(spread->bins[0], spread->bins[1], sizeof(spread->bins[0]));
		memset(spread->bins[1], 0, sizeof(spread->bins[1]));
	}
}

static inline void ibcm_spread_add(struct ibcm_spread *spread, u64 now, u64 ns)
{
	u32 us = clamp_t(u64, div_u64(ns, NSEC_PER_USEC), 4, (1 << 25) - 1), shift = fls(us) - 3;
	bool present;

	ibcm_spread_advance(spread, now);
	present = now - spread->since >= IBCM_SPREAD_PERIOD;
	spread->totals[present]++;
	spread->bins[present][4 * shift + (us >> shift) - 4]++;
}

static inline u32 ibcm_spread_rate(const struct ibcm_spread *spread, u64 now)
{
	return div64_u64(((u64)spread->totals[0] + spread->totals[1]) * NSEC_PER_SEC,
			 max_t(u64, now - spread->since, NSEC_PER_SEC));
}

/* In microseconds: so many of a hundred have taken no longer. 0 if there were none. */
static inline u32 ibcm_spread_percentile(const struct ibcm_spread *spread, unsigned int percent)
{
	u64 wanted = ((u64)spread->totals[0] + spread->totals[1]) * percent, seen = 0;
	unsigned int i;

	for (i = 0; wanted && i < IBCM_SPREAD_BINS; i++) {
		seen += 100ULL * (spread->bins[0][i] + spread->bins[1][i]);
		if (seen >= wanted)
			return (2 * (i % 4) + 9) << (i / 4) >> 1;
	}
	return 0;
}

#endif
