// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <time.h>

#include "bench.h"

#define ROUNDS		9
#define ARENA		(2ULL << 30)
#define SLAB		(64 << 10)

static char *arena, *arena_next, *arena_end;
static u16 slab_sizes[ARENA / SLAB];
static struct {
	char *next, *end;
	void **free;
} slabs[1024 / 8 + 1];

/* As in the kernel: objects of one size lie together, in memory that is mapped with huge pages. */
void *shim_alloc(size_t size)
{
	typeof(&slabs[0]) slab;
	void **reused;

	size = ALIGN(size, 8);
	if (size > 1024)
		return arena_end -= ALIGN(size, 64);
	slab = &slabs[size / 8];
	reused = slab->free;
	if (reused) {
		slab->free = *reused;
		return memset(reused, 0, size);
	}
	if (slab->end - slab->next < (long)size) {
		slab->next = arena_next;
		arena_next += SLAB;
		slab->end = slab->next + SLAB;
		slab_sizes[(slab->next - arena) / SLAB] = size;
	}
	slab->next += size;
	return slab->next - size;
}

void shim_free(void *memory)
{
	size_t size = memory ? slab_sizes[((char *)memory - arena) / SLAB] : 0;

	if (!size)
		return;
	*(void **)memory = slabs[size / 8].free;
	slabs[size / 8].free = memory;
}

void reset(struct bench *bench)
{
	if (arena)
		munmap(arena, ARENA);
	arena = mmap(NULL, ARENA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert(arena != MAP_FAILED);
	madvise(arena, ARENA, MADV_HUGEPAGE);
	arena_next = arena;
	arena_end = arena + ARENA;
	memset(slabs, 0, sizeof(slabs));
	memset(slab_sizes, 0, sizeof(slab_sizes));
	*bench = (struct bench){ .action = bench->action };
	ibcm_table_init(&bench->table);
	ibcm_groups_init(&bench->groups, 1);
}

u64 now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

void shim_yield(void)
{
}

void add(struct bench *bench, u64 first, u64 last, const u8 *value, const u8 *mask, const char *group)
{
	struct ibcm_term terms[1 + IBCM_TERMS_FIXED] = {};
	char name[20];
	struct ibcm_draft draft = {
		.terms = terms,
		.name = name,
		.spec = { .service_first = first, .service_last = last, .action = bench->action },
	};
	struct ibcm_error error;

	snprintf(name, sizeof(name), "listen-%u", bench->table.listen_count);
	ibcm_draft_add_data(&draft, value, mask);
	if (group)
		ibcm_draft_add_number(&draft, IBCM_TERM_FROM_GROUP, ibcm_group_id(group));
	if (IS_ERR(ibcm_table_add(&bench->table, &draft, &error)))
		abort();
}

void fill(struct bench *bench, u32 count, bool by_data)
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
		add(bench, service, service, (u8 *)masked->value, (u8 *)masked->mask, NULL);
		exact_insert(&bench->exact, id);
		masked->service = service;
		masked->next = bench->list;
		bench->list = masked;
	}
}

static int by_value(const void *a, const void *b)
{
	return *(const u64 *)a < *(const u64 *)b ? -1 : 1;
}

void measure(const char *name, struct bench *bench, u32 n, round_fn *a, round_fn *b)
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
