/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the native benchmarks share. Each prints lines of "NAME LISTENS OURS BASELINE", in
 * picoseconds a request: the medians of rounds in which the two take turns.
 */
#ifndef BENCH_H
#define BENCH_H

#include "baseline.h"
#include "match/groups.h"

#define SERVICE		0x01061144
#define HOSTS		256
#define TAG		36	/* where private data has a listen's ID */

struct bench {
	struct ibcm_table table;
	struct ibcm_groups groups;
	struct rb_root exact;
	struct masked *list;
	u32 count;
	bool by_data;
	/* Of the listens that are added. With @by_guid, the n'th is for the host n % HOSTS, whose GUID is one more. */
	u8 action;
	bool by_guid, limited;
};

/* When a search last let other tasks run, and the longest time for which one did not. */
extern struct slices {
	u64 since, longest;
} slices;

/* A round: the time of one of @n requests, in picoseconds. */
typedef u64 round_fn(struct bench *bench, u32 n);

/* Each of two threads has its own; otherwise it is 0. */
extern __thread unsigned int thread_index;

/* One to one, so that IDs are distinct and in no order. */
static inline u64 scatter(u64 i)
{
	i *= 0x9e3779b97f4a7c15ULL;
	return (i ^ i >> 31) * 0xd6e8feb86659fd93ULL;
}

u64 now(void);
void reset(struct bench *bench);
void add(struct bench *bench, u64 first, u64 last, const u8 *value, const u8 *mask, const char *group);
/* So many listens, each with its own service or its own data; and the same IDs for the baselines. */
void fill(struct bench *bench, u32 count, bool by_data);
/* @b may be NULL. */
void measure(const char *name, struct bench *bench, u32 n, round_fn *a, round_fn *b);
/* Two threads that each run @round, against one. */
void measure_threads(const char *name, struct bench *bench, u32 n, round_fn *round);

/*
 * Two threads against two processes, which share nothing and so show what the machine allows.
 * fork_twin() comes before any table is built, and is true in the second process. That one then serves until the first exits.
 */
bool fork_twin(void);
void serve_as_twin(struct bench *bench, u32 n, round_fn *round);
void measure_twins(const char *name, struct bench *bench, u32 n, round_fn *round);

#endif
