// SPDX-License-Identifier: GPL-2.0
/*
 * An entry fits in BYTES_FOR_EACH with a little to spare, which pays for the bundles. But a
 * peer can give each request a bundle of its own, by changing its address or its service.
 * Counting entries alone would let it take more than three times the memory.
 */
#include <linux/log2.h>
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

static struct ibcm_forest used_by_source;
static struct ibcm_sum used_in_all;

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

struct ibcm_sum ibcm_room_used(void)
{
	return used_in_all;
}

/* The first entry of a route brings its bundle, and at most a tally for its source and one for its listen. */
static u32 bytes_of_first(const struct ibcm_route *route)
{
	return IBCM_ENTRY_BYTES + 2 * IBCM_TALLY_BYTES +
	       roundup_pow_of_two(sizeof(struct ibcm_bundle) + ibcm_route_size(route));
}

static u32 bytes_of_entry(const struct ibcm_bundle *bundle)
{
	return bundle->users == 1 ? bytes_of_first(ibcm_bundle_route(bundle)) : IBCM_ENTRY_BYTES;
}

static bool fits_limit(struct ibcm_sum used, u32 more_bytes, u64 entries)
{
	return used.count < entries && used.bytes + more_bytes <= bytes_for(entries);
}

bool ibcm_room_is_left(const struct ibcm_route *route, u32 beyond)
{
	return fits_limit(used_in_all, bytes_of_first(route), (u64)ibcm_room_entries_max() + beyond);
}

bool ibcm_room_is_left_for_source(const struct ibcm_route *route)
{
	u32 bytes = bytes_of_first(route), entries = READ_ONCE(table_source_size);

	/* No source has more than all of them together, so most requests need no lookup. */
	return fits_limit(used_in_all, bytes, entries) ||
	       fits_limit(ibcm_tally(&used_by_source, ibcm_route_source_key(route)), bytes, entries);
}

/* The entries that are left out are taken to have their share of the bytes. */
u32 ibcm_room_fill(u32 left_out)
{
	u64 count = used_in_all.count - left_out, entries = ibcm_room_entries_max();
	u64 bytes = count ? div_u64(used_in_all.bytes, used_in_all.count) * count : 0;

	if (count >= entries)
		return 100;
	return min_t(u64, 100, max(div64_u64(100 * count, entries),
				   div64_u64(100 * bytes, bytes_for(entries))));
}

u32 ibcm_room_pending(u64 source_key, int step)
{
	return step ? ibcm_tally_mark(&used_by_source, source_key, step) :
		      ibcm_tally(&used_by_source, source_key).marked;
}

bool ibcm_room_take(const struct ibcm_bundle *bundle)
{
	u32 bytes = bytes_of_entry(bundle);

	if (!ibcm_tally_up(&used_by_source, bundle->source_key, bytes))
		return false;
	used_in_all.count++;
	used_in_all.bytes += bytes;
	return true;
}

void ibcm_room_give_back(const struct ibcm_bundle *bundle)
{
	u32 bytes = bytes_of_entry(bundle);

	ibcm_tally_down(&used_by_source, bundle->source_key, bytes);
	used_in_all.count--;
	used_in_all.bytes -= bytes;
}
