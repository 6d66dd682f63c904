// SPDX-License-Identifier: GPL-2.0
/* Times the module's matcher beside its baselines. */
#include "bench.h"

#define NETWORK		(0x20010db8ULL << 32)

/* One listen, for a group of so many IPv6 hosts. The baseline has the same IDs. */
static void fill_group(struct bench *bench, u32 count)
{
	struct ibcm_term term = {};
	struct ibcm_draft draft = {
		.terms = &term,
		.name = "listen",
		.spec = { .service_first = SERVICE, .service_last = SERVICE, .action = IBCM_ACTION_DROP },
	};
	struct ibcm_member members[1000];
	struct ibcm_error error;

	reset(bench);
	bench->count = count;
	bench->by_data = true;
	for (u32 i = 0; i < count; i++) {
		struct ibcm_u128 host = { NETWORK, scatter(i) };

		members[i % 1000] = (struct ibcm_member){ .first = host, .last = host };
		if (i % 1000 == 999 && ibcm_groups_add(&bench->groups, "hosts", members, 1000, &error))
			abort();
		exact_insert(&bench->exact, host.low);
	}
	ibcm_draft_add_number(&draft, IBCM_TERM_FROM_GROUP, ibcm_group_id("hosts"));
	if (IS_ERR(ibcm_table_add(&bench->table, &draft, &error)))
		abort();
}

/* The source's address is taken from where the other benchmarks have their ID. */
static noinline bool in_group(struct bench *bench, const struct ib_mad_hdr *mad)
{
	struct ibcm_source source = { .peer.has_gid = true };
	struct ibcm_match match;
	union ibcm_key key;

	put_unaligned_be64(NETWORK, source.peer.gid);
	memcpy(source.peer.gid + 8, (const u8 *)mad + IBCM_REQ_DATA + TAG, 8);
	ibcm_key_init(&key, (const u8 *)mad + IBCM_REQ_DATA, &source.peer, ibcm_where(1, 1));
	ibcm_table_query(&bench->table,
			 &(struct ibcm_query){ ibcm_cm_service(mad), &key, &source, &bench->groups.set, true },
			 &match);
	return match.winner.listen && match.winner.listen->spec.action == IBCM_ACTION_DROP;
}

/* As ibcm_admit() does it, up to the listen's action. */
static noinline bool ours(struct bench *bench, const struct ib_mad_hdr *mad)
{
	static const struct ibcm_source source = { .peer.has_gid = true };
	struct ibcm_match match;
	union ibcm_key key;

	if (!ibcm_cm_is_request(mad))
		return false;
	ibcm_key_init(&key, (const u8 *)mad + IBCM_REQ_DATA, &source.peer, ibcm_where(1, 1));
	ibcm_table_query(&bench->table,
			 &(struct ibcm_query){ ibcm_cm_service(mad), &key, &source, &bench->groups.set, true }, &match);
	return match.winner.listen && match.winner.listen->spec.action == IBCM_ACTION_DROP;
}

static bool exact(struct bench *bench, const struct ib_mad_hdr *mad)
{
	return exact_find(&bench->exact, bench->by_data ? get_unaligned_be64((const u8 *)mad + IBCM_REQ_DATA + TAG) :
							  ibcm_cm_service(mad));
}

static bool linear(struct bench *bench, const struct ib_mad_hdr *mad)
{
	union ibcm_key key;

	ibcm_key_init(&key, (const u8 *)mad + IBCM_REQ_DATA, &(struct ibcm_peer){}, 0);
	return linear_find(bench->list, ibcm_cm_service(mad), &key);
}

/*
 * Half hit, half miss, and every answer is checked. Each MAD is written some
 * lookups before it is read, as a real one is written by the adapter.
 */
static __always_inline u64 lookups(struct bench *bench, u32 n,
				   bool (*find)(struct bench *, const struct ib_mad_hdr *))
{
	union {
		struct ib_mad_hdr hdr;
		u8 bytes[IBCM_MAD_LEN];
	} mads[8] = {};
	u64 start = now(), state = start;
	bool hit[8] = {};

	for (u32 i = 0; i < n + 8; i++) {
		typeof(&mads[0]) mad = &mads[i % 8];
		u32 index;

		if (i >= 8 && find(bench, &mad->hdr) != hit[i % 8])
			abort();
		state = state * 6364136223846793005ULL + 1442695040888963407ULL;
		index = (state >> 32) * bench->count * 2 >> 32;
		hit[i % 8] = !bench->count || index < bench->count;
		mad->hdr.mgmt_class = IB_MGMT_CLASS_CM;
		mad->hdr.attr_id = cpu_to_be16(IBCM_CM_REQ);
		ibcm_cm_set_service(&mad->hdr, bench->by_data ? SERVICE : scatter(index));
		put_unaligned_be64(scatter(index), mad->bytes + IBCM_REQ_DATA + TAG);
	}
	return (now() - start) * 1000 / n;
}

static u64 round_ours(struct bench *bench, u32 n)
{
	return lookups(bench, n, ours);
}

static u64 round_group(struct bench *bench, u32 n)
{
	return lookups(bench, n, in_group);
}

static u64 round_exact(struct bench *bench, u32 n)
{
	return lookups(bench, n, exact);
}

static u64 round_linear(struct bench *bench, u32 n)
{
	return lookups(bench, n / 100, linear);
}

/* All 92 bytes count and are equal, so neither way can stop early. */
static u64 round_compare(u32 n, bool words)
{
	struct ibcm_mask mask = { .count = ALIGN(IBCM_DATA_LEN, sizeof(long)) / sizeof(long) };
	union ibcm_key key = {}, value = {};
	u64 start = now();

	memset(mask.words, 0x7f, IBCM_DATA_LEN);
	for (int i = 0; i < mask.count; i++)
		mask.index[i] = i;
	for (u32 i = 0; i < n; i++)
		if (!(words ? compare_words(&key, &mask, value.words) :
			      compare_bytes(key.data, (u8 *)mask.words, value.data)))
			abort();
	return (now() - start) * 1000 / n;
}

static u64 round_words(struct bench *bench, u32 n)
{
	return round_compare(n, true);
}

static u64 round_bytes(struct bench *bench, u32 n)
{
	return round_compare(n, false);
}

/* @depth nested prefixes with @masks masks each, all of which match. */
static void worst_case(const char *name, struct bench *bench, int depth, int masks)
{
	u8 value[IBCM_DATA_LEN] = {}, mask[IBCM_DATA_LEN];

	reset(bench);
	memset(mask, 0xff, sizeof(mask));
	for (int free = 0; free < depth; free++) {
		for (int i = 0; i < masks; i++) {
			mask[0] = i;
			add(bench, 0, free < 64 ? (1ULL << free) - 1 : -1ULL, value, mask, NULL);
		}
	}
	measure(name, bench, 2000000 / depth / masks, round_ours, NULL);
}

static noinline bool ours_misses(struct bench *bench, const struct ib_mad_hdr *mad)
{
	return !ours(bench, mad);
}

static u64 round_misses(struct bench *bench, u32 n)
{
	return lookups(bench, n, ours_misses);
}

/* Put the source of ours() into a group, or into so many that start with @prefix. */
static void join(struct bench *bench, const char *prefix, u32 count, u8 level)
{
	struct ibcm_member member = { .last.low = (1ULL << level) - 1, .level = level };
	struct ibcm_error error;
	char name[20];

	while (count--) {
		snprintf(name, sizeof(name), "%s%u", prefix, count);
		if (ibcm_groups_add(&bench->groups, name, &member, 1, &error))
			abort();
	}
}

/*
 * Every mask is another, has its share of all the entries that there can be, and must be searched. With
 * @by_group the entries differ only in their groups, and the source is in as many others, at 64 levels.
 */
static void worst_of_all(struct bench *bench, bool by_group)
{
	u8 value[IBCM_DATA_LEN] = {}, mask[IBCM_DATA_LEN];
	char group[20];

	reset(bench);
	memset(mask, 0xff, sizeof(mask));
	for (int free = 0; free <= 64; free++) {
		for (int i = 0; i < IBCM_MASKS_MAX * 60; i++) {
			mask[0] = i % IBCM_MASKS_MAX;
			mask[2] = free;
			memset(mask + TAG, 0, by_group * 8);
			value[IBCM_DATA_LEN - 1] = by_group ? 0 : 1 + i / IBCM_MASKS_MAX;
			snprintf(group, sizeof(group), "named%u", i / IBCM_MASKS_MAX);
			add(bench, 0, free < 64 ? (1ULL << free) - 1 : -1ULL, value, mask, by_group ? group : NULL);
		}
	}
	for (int level = 0; by_group && level < 64; level++)
		join(bench, "other", 2, level);
	measure(by_group ? "worst-groups" : "worst-none", bench, by_group ? 1 : 100, round_misses, NULL);
}

int main(void)
{
	static struct bench bench = { .action = IBCM_ACTION_DROP };

	ibcm_table_module_init();
	ibcm_set_module_init();
	for (int by_data = 0; by_data < 2; by_data++) {
		for (u32 count = 100; count <= 1000000; count *= 10) {
			fill(&bench, count, by_data);
			measure(by_data ? "data" : "service", &bench, 400000, round_ours, round_exact);
			if (count == 10000)
				measure(by_data ? "linear-data" : "linear-service", &bench, 400000,
					round_ours, round_linear);
		}
	}
	fill_group(&bench, 1000000);
	measure("group", &bench, 400000, round_group, round_exact);
	reset(&bench);
	measure("compare", &bench, 2000000, round_words, round_bytes);
	worst_case("worst-masks", &bench, 1, IBCM_MASKS_MAX);
	worst_case("worst-nesting", &bench, 65, 1);
	worst_case("worst-both", &bench, 65, IBCM_MASKS_MAX);
	worst_of_all(&bench, false);
	worst_of_all(&bench, true);
	return 0;
}
