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
	u32 marked;	/* how many of the things the owner has marked */
};

struct ibcm_sum ibcm_tally(const struct ibcm_forest *tallies, u64 key);
/* Does not sleep. False if there is no memory. */
bool ibcm_tally_up(struct ibcm_forest *tallies, u64 key, u32 bytes);
void ibcm_tally_down(struct ibcm_forest *tallies, u64 key, u32 bytes);
/* Add @step to the marked things of a key whose count is above 0. Returns how many they are. */
u32 ibcm_tally_mark(struct ibcm_forest *tallies, u64 key, int step);

#endif
