// SPDX-License-Identifier: GPL-2.0
/*
 * An entry fits in BYTES_FOR_EACH with a little to spare, which pays for the bundles. But a
 * peer can give each request a bundle of its own, by changing its address or its service.
 * Counting entries alone would let it take up to three times the memory.
 */
#include <linux/math64.h>
#include <linux/module.h>

#include "conn/room.h"

#define BYTES_FOR_EACH	256
/* So that a small limit is not used up by the first few bundles. */
#define BYTES_TO_SPARE	65536

static unsigned int table_size = 1000000;
module_param(table_size, uint, 0644);
MODULE_PARM_DESC(table_size, "Connections in the table, at most; it gets 256 bytes for each (default 1000000)");

static unsigned int table_source_size = 131072;
module_param(table_source_size, uint, 0644);
MODULE_PARM_DESC(table_source_size, "The same for one source (default 131072)");

static u64 bytes_for(u64 entries)
{
	return entries * BYTES_FOR_EACH + BYTES_TO_SPARE;
}

u32 ibcm_room_entries_max(void)
{
	return READ_ONCE(table_size);
}

u64 ibcm_room_bytes_max(void)
{
	return bytes_for(ibcm_room_entries_max());
}

/* Each shard may be about to add an entry. Since none takes less than IBCM_ENTRY_BYTES, their number fits too. */
static bool fits_amply(u64 bytes, u64 entries)
{
	return bytes + IBCM_SHARDS * IBCM_ENTRY_BYTES_MAX <= entries * IBCM_ENTRY_BYTES;
}

bool ibcm_room_is_ample(const struct ibcm_bundle_key *key)
{
	u32 share = READ_ONCE(table_source_size);
	u64 bytes = ibcm_bundles_bytes_at_most();

	return fits_amply(bytes, ibcm_room_entries_max()) &&
	       (fits_amply(bytes, share) || fits_amply(ibcm_bundles_of(key->source).bytes, share));
}

static bool fits_limit(struct ibcm_sum used, u32 more_bytes, u64 entries)
{
	return used.count < entries && used.bytes + more_bytes <= bytes_for(entries);
}

bool ibcm_room_is_left(const struct ibcm_bundle_key *key, u32 beyond)
{
	ibcm_assert_locked(IBCM_ALL_SHARDS);
	return fits_limit(ibcm_bundles_in_all(), ibcm_bundle_first_bytes(key), (u64)ibcm_room_entries_max() + beyond);
}

bool ibcm_room_is_left_for_source(const struct ibcm_bundle_key *key)
{
	u32 bytes = ibcm_bundle_first_bytes(key), entries = READ_ONCE(table_source_size);

	/* No source has more than all of them together, so most requests need no lookup. */
	return fits_limit(ibcm_bundles_in_all(), bytes, entries) ||
	       fits_limit(ibcm_bundles_of(key->source), bytes, entries);
}

/* The entries that are left out are taken to have their share of the bytes. */
u32 ibcm_room_fill(u32 left_out)
{
	struct ibcm_sum used_in_all = ibcm_bundles_in_all();
	u64 count = used_in_all.count - left_out, entries = ibcm_room_entries_max();
	u64 bytes = count ? div_u64(used_in_all.bytes, used_in_all.count) * count : 0;

	if (count >= entries)
		return 100;
	return min_t(u64, 100, max(div64_u64(100 * count, entries),
				   div64_u64(100 * bytes, bytes_for(entries))));
}
