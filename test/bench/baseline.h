/* SPDX-License-Identifier: GPL-2.0 */
/* What the matcher is measured against. In a file of its own, so that neither is inlined. */
#ifndef BASELINE_H
#define BASELINE_H

#include "match/table.h"

#define OPEN_REQUESTS 1000

struct masked {
	u64 service;
	unsigned long mask[IBCM_KEY_WORDS], value[IBCM_KEY_WORDS];
	struct masked *next;
};

void exact_insert(struct rb_root *root, u64 id);
bool exact_find(const struct rb_root *root, u64 id);
/*
 * What ib_cm also does for a REQ: enter it into two more trees, and with @allocates get memory for its ID.
 * The oldest of 1,000 leaves them, and is freed.
 */
bool exact_admit(const struct rb_root *root, u64 id, u64 guid, u32 remote_id, u32 qpn, bool allocates);
bool linear_find(const struct masked *list, u64 service, const union ibcm_key *key);
bool compare_bytes(const u8 *data, const u8 *mask, const u8 *value);
bool compare_words(const union ibcm_key *key, const struct ibcm_mask *mask, const unsigned long *value);

#endif
