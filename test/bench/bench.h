/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The frame of the matcher's benchmark, which prints lines of "NAME LISTENS OURS BASELINE", in
 * picoseconds a request: the medians of rounds in which the two take turns.
 */
#ifndef BENCH_H
#define BENCH_H

#include "baseline.h"
#include "match/groups.h"

#define SERVICE		0x01061144
#define TAG		36	/* where private data has a listen's ID */

struct bench {
	struct ibcm_table table;
	struct ibcm_groups groups;
	struct rb_root exact;
	struct masked *list;
	u32 count;
	bool by_data;
	u8 action;	/* of the listens that are added */
};

/* A round: the time of one of @n requests, in picoseconds. */
typedef u64 round_fn(struct bench *bench, u32 n);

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

#endif
