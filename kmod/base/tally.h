/* SPDX-License-Identifier: GPL-2.0 */
/* Exact counts, by key. Only those above 0 take memory. The owner serializes the calls. */
#ifndef IBCM_BASE_TALLY_H
#define IBCM_BASE_TALLY_H

#include <linux/rbtree.h>

u32 ibcm_tally(const struct rb_root *tallies, u64 key);
/* Does not sleep. False if there is no memory. */
bool ibcm_tally_up(struct rb_root *tallies, u64 key);
void ibcm_tally_down(struct rb_root *tallies, u64 key);

#endif
