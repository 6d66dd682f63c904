// SPDX-License-Identifier: GPL-2.0
/*
 * Times the module's matcher beside its baselines. Each line is
 * "NAME LISTENS OURS BASELINE", in picoseconds a lookup: the medians of rounds in
 * which the two take turns.
 */
#include <pthread.h>
#include <sys/mman.h>
#include <time.h>

#include "baseline.h"
#include "match/groups.h"

#define ROUNDS		9
#define ARENA		(2ULL << 30)
#define SLAB		(64 << 10)
#define SERVICE		0x01061144
#define NETWORK		(0x20010db8ULL << 32)
#define TAG		36

struct bench {
	struct ibcm_table table;
	struct ibcm_groups groups;
	struct rb_root exact;
	struct masked *list;
	u32 count;
	bool by_data;
};

/* A round: the time of one of @n lookups, in picoseconds. */
typedef u64 round_fn(struct bench *bench, u32 n);

static char *arena, *arena_next;
static struct {
	char *next, *end;
} slabs[1024 / 8 + 1];

/* As in the kernel: objects of one size lie together, in memory that is mapped with huge pages. */
void *shim_alloc(size_t size)
{
	size = size > 128 && size <= 192 ? 192 : ALIGN(size, 8);
	if (size > 1024) {
		arena_next += ALIGN(size, SLAB);
		return arena_next - ALIGN(size, SLAB);
	}
	if (slabs[size / 8].end - slabs[size / 8].next < (long)size) {
		slabs[size / 8].next = arena_next;
		arena_next += SLAB;
		slabs[size / 8].end = arena_next;
	}
	slabs[size / 8].next += size;
	return slabs[size / 8].next - size;
}

void shim_free(void *memory)
{
}

static void reset(struct bench *bench)
{
	if (arena)
		munmap(arena, ARENA);
	arena = mmap(NULL, ARENA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert(arena != MAP_FAILED);
	madvise(arena, ARENA, MADV_HUGEPAGE);
	arena_next = arena;
	memset(slabs, 0, sizeof(slabs));
	memset(bench, 0, sizeof(*bench));
	ibcm_table_init(&bench->table);
	ibcm_groups_init(&bench->groups, 1);
}

static u64 now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

/* One to one, so that IDs are distinct and in no order. */
static u64 scatter(u64 i)
{
	i *= 0x9e3779b97f4a7c15ULL;
	return (i ^ i >> 31) * 0xd6e8feb86659fd93ULL;
}

static void add(struct bench *bench, u64 first, u64 last, const u8 *value, const u8 *mask)
{
	struct ibcm_term terms[IBCM_TERMS_FIXED] = {};
	char name[16];
	struct ibcm_draft draft = {
		.terms = terms,
		.name = name,
		.spec = { .service_first = first, .service_last = last, .action = IBCM_ACTION_DROP },
	};
	struct ibcm_error error;

	snprintf(name, sizeof(name), "listen-%u", bench->table.listen_count);
	ibcm_draft_add_data(&draft, value, mask);
	if (IS_ERR(ibcm_table_add(&bench->table, &draft, &error)))
		abort();
}

static void fill(struct bench *bench, u32 count, bool by_data)
{
	reset(bench);
	bench->count = count;
	bench->by_data = by_data;
	for (u32 i = 0; i < count; i++) {
		u64 id = scatter(i), service = by_data ? SERVICE : id;
		struct masked *masked = shim_alloc(sizeof(*masked));

		if (by_data) {
			put_unaligned_be64(id, (u8 *)masked->value + TAG);
			memset((u8 *)masked->mask + TAG, 0xff, 8);
		}
		add(bench, service, service, (u8 *)masked->value, (u8 *)masked->mask);
		exact_insert(&bench->exact, id);
		masked->service = service;
		masked->next = bench->list;
		bench->list = masked;
	}
}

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
	struct ibcm_who who = { .peer.has_gid = true };
	struct ibcm_match match;
	union ibcm_key key;

	put_unaligned_be64(NETWORK, who.peer.gid);
	memcpy(who.peer.gid + 8, ibcm_cm_data(mad) + TAG, 8);
	ibcm_key_init(&key, ibcm_cm_data(mad), &who.peer, ibcm_where(1, 1));
	ibcm_table_query(&bench->table,
			 &(struct ibcm_query){ ibcm_cm_service(mad), &key, &who, &bench->groups.set },
			 &match);
	return match.winner.listen && match.winner.listen->spec.action == IBCM_ACTION_DROP;
}

/* As ibcm_admit() does it, up to the listen's action. */
static noinline bool ours(struct bench *bench, const struct ib_mad_hdr *mad)
{
	static const struct ibcm_who who = { .peer.has_gid = true };
	struct ibcm_match match;
	union ibcm_key key;

	if (!ibcm_cm_is_request(mad))
		return false;
	ibcm_key_init(&key, ibcm_cm_data(mad), &who.peer, ibcm_where(1, 1));
	ibcm_table_query(&bench->table, &(struct ibcm_query){ ibcm_cm_service(mad), &key, &who }, &match);
	return match.winner.listen && match.winner.listen->spec.action == IBCM_ACTION_DROP;
}

static bool exact(struct bench *bench, const struct ib_mad_hdr *mad)
{
	return exact_find(&bench->exact, bench->by_data ? get_unaligned_be64(ibcm_cm_data(mad) + TAG) :
							  ibcm_cm_service(mad));
}

static bool linear(struct bench *bench, const struct ib_mad_hdr *mad)
{
	union ibcm_key key;

	ibcm_key_init(&key, ibcm_cm_data(mad), &(struct ibcm_peer){}, 0);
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

static void *reader(void *bench)
{
	return (void *)round_ours(bench, 1000000);
}

static u64 round_threads(struct bench *bench, int count)
{
	pthread_t threads[2];
	u64 start = now();

	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, reader, bench);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return (now() - start) / 1000 / count;
}

static u64 round_two(struct bench *bench, u32 n)
{
	return round_threads(bench, 2);
}

static u64 round_one(struct bench *bench, u32 n)
{
	return round_threads(bench, 1);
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

static int by_value(const void *a, const void *b)
{
	return *(const u64 *)a < *(const u64 *)b ? -1 : 1;
}

static void measure(const char *name, struct bench *bench, u32 n, round_fn *a, round_fn *b)
{
	u64 times[2][ROUNDS] = {};

	for (int i = 0; i < ROUNDS; i++) {
		times[0][i] = a(bench, n);
		times[1][i] = b ? b(bench, n) : 0;
	}
	qsort(times[0], ROUNDS, sizeof(u64), by_value);
	qsort(times[1], ROUNDS, sizeof(u64), by_value);
	printf("%s %u %llu %llu\n", name, bench->table.listen_count, times[0][ROUNDS / 2],
	       times[1][ROUNDS / 2]);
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
			add(bench, 0, free < 64 ? (1ULL << free) - 1 : -1ULL, value, mask);
		}
	}
	measure(name, bench, 2000000 / depth / masks, round_ours, NULL);
}

int main(void)
{
	static struct bench bench;

	ibcm_table_module_init();
	ibcm_set_module_init();
	for (int by_data = 0; by_data < 2; by_data++) {
		for (u32 count = 100; count <= 1000000; count *= 10) {
			fill(&bench, count, by_data);
			measure(by_data ? "data" : "service", &bench, 400000, round_ours, round_exact);
			if (count == 10000)
				measure(by_data ? "linear-data" : "linear-service", &bench, 400000,
					round_ours, round_linear);
			if (count == 100000 && !by_data)
				measure("threads", &bench, 0, round_two, round_one);
		}
	}
	fill_group(&bench, 1000000);
	measure("group", &bench, 400000, round_group, round_exact);
	reset(&bench);
	measure("compare", &bench, 2000000, round_words, round_bytes);
	worst_case("worst-masks", &bench, 1, IBCM_MASKS_MAX);
	worst_case("worst-nesting", &bench, 65, 1);
	worst_case("worst-both", &bench, 65, IBCM_MASKS_MAX);
	return 0;
}
