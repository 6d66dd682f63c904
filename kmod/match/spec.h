/* SPDX-License-Identifier: GPL-2.0 */
/* A listen as its author gave it, and what that expands to. Pure: also built in user space. */
#ifndef IBCM_MATCH_SPEC_H
#define IBCM_MATCH_SPEC_H

#include "match/key.h"

/*
 * A term is one value of one of a listen's keys. Terms are sorted by kind. Every
 * term of data must hold; of the values of any other key, one is enough.
 */
enum ibcm_term_kind {
	IBCM_TERM_SERVICE,	/* a range beyond the listen's first */
	IBCM_TERM_FROM,
	IBCM_TERM_FROM_LID,
	IBCM_TERM_FROM_GUID,
	IBCM_TERM_FROM_GROUP,
	IBCM_TERM_TO,
	IBCM_TERM_CLAIMED_FROM,
	IBCM_TERM_CLAIMED_SAME,	/* a value of claimed-from too */
	IBCM_TERM_VLAN_PKEY,
	IBCM_TERM_USER,
	IBCM_TERM_DATA,
	IBCM_TERM_DEVICE,
};

#define IBCM_TERM_DATA_LEN 8
/* Room that a draft needs past its lists, for its data, its device and "same". */
#define IBCM_TERMS_FIXED (IBCM_DATA_LEN / IBCM_TERM_DATA_LEN + 3)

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
		} lid, user;
		struct {
			u8 value[IBCM_TERM_DATA_LEN], mask[IBCM_TERM_DATA_LEN];
		} data;
		struct {
			u8 first[8], last[8];	/* big-endian, so that ranges sort upward */
		} service;
		u8 device_id[8];
		u8 number[8];	/* a GUID, a VLAN or P_Key, or the ID of a group; big-endian */
	};
};

/*
 * In memory, the terms are followed by the listen's name, its reject data, and a
 * name for each device term. Names end with a NUL. Equal listens have equal bytes.
 */
struct ibcm_spec {
	u64 service_first;
	u64 service_last;
	u64 steer_first;
	s32 priority;
	u32 limit;
	u32 burst;
	u32 max_connections;	/* for each source; 0: no limit */
	bool outgoing;		/* beside @verbs, this only says how its author wrote it */
	bool verbs;
	u16 unused;
	u16 limit_period;	/* seconds */
	union {
		u16 steer_span;	/* last target less first */
		u16 reject_reason;
	};
	u16 term_count;
	u8 action;
	bool audit;
	u8 name_len;
	u8 reject_len;
	u8 limit_prefix4;	/* sources that share this many bits share a limit; 0: none do */
	u8 limit_prefix6;
	struct ibcm_term terms[];
};

/* A spec in loose parts, not yet checked. The two lengths in @spec are not used. */
struct ibcm_draft {
	struct ibcm_term *terms;
	const char *name;
	const char *const *devices;	/* the names behind the device terms, in any order */
	unsigned int device_count;
	const u8 *reject_data;
	size_t reject_len;
	struct ibcm_spec spec;
};

/* Service IDs, both ends included. */
struct ibcm_range {
	u64 first, last;
};

/* One service prefix with one masked value: what the table indexes. */
struct ibcm_pattern {
	u64 service;
	unsigned int free_bits;	/* trailing bits of the service that do not count */
	unsigned int bits;
	enum ibcm_role role;
	enum ibcm_scope scope;
	union ibcm_key mask;
	union ibcm_key value;
};

typedef int ibcm_pattern_fn(const struct ibcm_pattern *pattern, void *context);

static inline const char *ibcm_spec_name(const struct ibcm_spec *spec)
{
	return (const char *)(spec->terms + spec->term_count);
}

static inline const u8 *ibcm_spec_reject_data(const struct ibcm_spec *spec)
{
	return (const u8 *)ibcm_spec_name(spec) + spec->name_len + 1;
}

/* The name behind the first device term. Those of the others follow it. */
static inline const char *ibcm_spec_devices(const struct ibcm_spec *spec)
{
	return (const char *)ibcm_spec_reject_data(spec) + spec->reject_len;
}

static inline struct ibcm_range ibcm_term_range(const struct ibcm_term *term)
{
	return (struct ibcm_range){
		get_unaligned_be64(term->service.first), get_unaligned_be64(term->service.last)
	};
}

/* The one of @spec's service ranges that holds @service. There must be one. */
static inline struct ibcm_range ibcm_spec_range(const struct ibcm_spec *spec, u64 service)
{
	struct ibcm_range range = { spec->service_first, spec->service_last };
	const struct ibcm_term *term = spec->terms;

	while (unlikely(service > range.last))
		range = ibcm_term_range(term++);
	return range;
}

static inline enum ibcm_scope ibcm_scope_of(bool outgoing, bool verbs)
{
	if (verbs)
		return IBCM_SCOPE_VERBS;
	return outgoing ? IBCM_SCOPE_OUT : IBCM_SCOPE_IN;
}

static inline enum ibcm_scope ibcm_spec_scope(const struct ibcm_spec *spec)
{
	return ibcm_scope_of(spec->outgoing, spec->verbs);
}

static inline bool ibcm_spec_refuses(const struct ibcm_spec *spec)
{
	return spec->action == IBCM_ACTION_REJECT || spec->action == IBCM_ACTION_DROP;
}

size_t ibcm_spec_size(const struct ibcm_spec *spec);
int ibcm_name_check(const char *name, struct ibcm_error *error);
bool ibcm_spec_has_group(const struct ibcm_spec *spec, u64 group_id);
bool ibcm_spec_names_sources(const struct ibcm_spec *spec);
/* True if @spec is for @service, or steers to it. */
bool ibcm_spec_concerns(const struct ibcm_spec *spec, u64 service);
int ibcm_vlan_pkey_check(u16 vlan_pkey, struct ibcm_error *error);
int ibcm_term_check(const struct ibcm_term *term, struct ibcm_error *error);

void ibcm_draft_add_data(struct ibcm_draft *draft, const u8 *value, const u8 *mask);
void ibcm_draft_add_service(struct ibcm_draft *draft, struct ibcm_range range);
void ibcm_draft_add_number(struct ibcm_draft *draft, enum ibcm_term_kind kind, u64 number);
void ibcm_draft_add_device(struct ibcm_draft *draft, u64 device_id, u8 port);
int ibcm_draft_finish(struct ibcm_draft *draft, size_t *size, struct ibcm_error *error);
void ibcm_draft_pack(const struct ibcm_draft *draft, struct ibcm_spec *spec);

int ibcm_spec_order(const struct ibcm_spec *a, const struct ibcm_spec *b);
bool ibcm_spec_names_device(const struct ibcm_spec *spec, u64 device_id, u8 port);
bool ibcm_spec_leads_to(const struct ibcm_spec *spec, u64 service, u64 target);
u64 ibcm_spec_target(const struct ibcm_spec *spec, const struct ibcm_peer *source);

/* Call @fn for each pattern, always in the same order, until it returns non-zero. */
int ibcm_spec_expand(const struct ibcm_spec *spec, const struct ibcm_term *terms,
		     ibcm_pattern_fn *fn, void *context);

#endif
