/* SPDX-License-Identifier: GPL-2.0 */
/* A listen as its author gave it, and what that expands to. Pure: also built in user space. */
#ifndef IBCM_LISTEN_SPEC_H
#define IBCM_LISTEN_SPEC_H

#include "listen/key.h"

/* Terms are sorted by kind. Lists are alternatives; the last two kinds must all hold. */
enum ibcm_term_kind {
	IBCM_TERM_FROM,
	IBCM_TERM_FROM_LID,
	IBCM_TERM_TO,
	IBCM_TERM_CLAIMED_FROM,
	IBCM_TERM_DATA,
	IBCM_TERM_DEVICE,
};

#define IBCM_TERM_DATA_LEN 8
/* Room that a draft needs past its lists, for its data and its device. */
#define IBCM_TERMS_FIXED (IBCM_DATA_LEN / IBCM_TERM_DATA_LEN + 2)

/* Terms are compared with memcmp(): start from zeroed memory. */
struct ibcm_term {
	u8 kind;
	union {
		u8 prefix_len;
		u8 offset;
		u8 port;
	};
	union {
		u8 address[16];
		struct {
			u32 first, last;
		} lid;
		struct {
			u8 value[IBCM_TERM_DATA_LEN], mask[IBCM_TERM_DATA_LEN];
		} data;
		u8 device_id[8];
	};
};

/*
 * Its terms are followed in memory by its name and its device's name, each with a
 * NUL, and its reject data. Equal listens have equal bytes.
 */
struct ibcm_spec {
	u64 service_first;
	u64 service_last;
	u64 steer_first;
	s32 priority;
	u32 limit;
	u32 burst;
	u16 limit_period;	/* seconds */
	union {
		u16 steer_span;	/* last target less first */
		u16 reject_reason;
	};
	u16 term_count;
	u8 action;
	bool audit;
	u8 name_len;
	u8 device_len;
	u8 reject_len;
	u8 unused;
	struct ibcm_term terms[];
};

/* A spec in loose parts, not yet checked. The three lengths in @spec are not used. */
struct ibcm_draft {
	struct ibcm_term *terms;
	const char *name;
	const char *device;
	const u8 *reject_data;
	size_t reject_len;
	struct ibcm_spec spec;
};

/* Why something was refused. */
struct ibcm_error {
	const char *text;
	const char *conflict;	/* the other listen's name, valid while its table is locked */
};

static inline int ibcm_refuse(struct ibcm_error *error, int err, const char *text)
{
	error->text = text;
	return err;
}

/* One service prefix with one masked value: what the table indexes. */
struct ibcm_pattern {
	u64 service;
	unsigned int free_bits;	/* trailing bits of the service that do not count */
	unsigned int bits;
	union ibcm_key mask;
	union ibcm_key value;
};

typedef int ibcm_pattern_fn(const struct ibcm_pattern *pattern, void *context);

static inline const char *ibcm_spec_name(const struct ibcm_spec *spec)
{
	return (const char *)(spec->terms + spec->term_count);
}

static inline const char *ibcm_spec_device(const struct ibcm_spec *spec)
{
	return ibcm_spec_name(spec) + spec->name_len + 1;
}

static inline const u8 *ibcm_spec_reject_data(const struct ibcm_spec *spec)
{
	return (const u8 *)ibcm_spec_device(spec) + spec->device_len + 1;
}

static inline size_t ibcm_spec_size(const struct ibcm_spec *spec)
{
	return ibcm_spec_reject_data(spec) + spec->reject_len - (const u8 *)spec;
}

u64 ibcm_device_id(const char *name);
int ibcm_device_name_check(const char *name, struct ibcm_error *error);
int ibcm_term_check(const struct ibcm_term *term, struct ibcm_error *error);
bool ibcm_term_has_source(const struct ibcm_term *term, const struct ibcm_peer *source);

void ibcm_draft_add_data(struct ibcm_draft *draft, const u8 *value, const u8 *mask);
void ibcm_draft_add_device(struct ibcm_draft *draft, u64 device_id, u8 port);
int ibcm_draft_finish(struct ibcm_draft *draft, size_t *size, struct ibcm_error *error);
void ibcm_draft_pack(const struct ibcm_draft *draft, struct ibcm_spec *spec);

bool ibcm_spec_same_match(const struct ibcm_spec *a, const struct ibcm_spec *b);
u64 ibcm_spec_target(const struct ibcm_spec *spec, const struct ibcm_peer *source);

/* Call @fn for each pattern, always in the same order, until it returns non-zero. */
int ibcm_spec_expand(const struct ibcm_spec *spec, const struct ibcm_term *terms,
		     ibcm_pattern_fn *fn, void *context);

#endif
