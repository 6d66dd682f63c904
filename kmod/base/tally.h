/* SPDX-License-Identifier: GPL-2.0 */
/* Exact counts, by key. Only those above 0 take memory. The owner serializes the calls. */
#ifndef IBCM_BASE_TALLY_H
#define IBCM_BASE_TALLY_H

#include "base/forest.h"

u32 ibcm_tally(const struct ibcm_forest *tallies, u64 key);
/* Does not sleep. False if there is no memory. */
bool ibcm_tally_up(struct ibcm_forest *tallies, u64 key);
void ibcm_tally_down(struct ibcm_forest *tallies, u64 key);

#endif
