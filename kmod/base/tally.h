/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Exact counts of things and of their bytes, by key. Only counts above 0 take memory.
 * The owner serializes the calls.
 */
#ifndef IBCM_BASE_TALLY_H
#define IBCM_BASE_TALLY_H

#include "base/forest.h"

/* The memory that a key takes. */
#define IBCM_TALLY_BYTES 64

struct ibcm_sum {
	u64 bytes;
	u32 count;
};

struct ibcm_sum ibcm_tally(const struct ibcm_forest *tallies, u64 key);
/* Does not sleep. False if there is no memory. */
bool ibcm_tally_up(struct ibcm_forest *tallies, u64 key, u32 bytes);
void ibcm_tally_down(struct ibcm_forest *tallies, u64 key, u32 bytes);

#endif
