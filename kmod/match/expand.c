// SPDX-License-Identifier: GPL-2.0
/*
 * A listen is the product of its lists: VLAN or P_Key x user x device x to x claimed-from x from x service,
 * with each range cut into aligned blocks. Pure: also built in user space.
 */
#include <linux/bitops.h>
#include <linux/minmax.h>
#include <linux/sched.h>

#include "match/member.h"
#include "match/spec.h"

#define MAPPED_BYTES	12
#define MAPPED_BITS	(MAPPED_BYTES * 8)

struct term_list {
	const struct ibcm_term *first;
	unsigned int count;
};

struct expansion {
	const struct ibcm_spec *spec;
	struct term_list services, from, to, claimed, vlan_pkeys, users, devices;
	ibcm_pattern_fn *fn;
	void *context;
};

static u64 low_bits(unsigned int count)
{
	return count < 64 ? (1ULL << count) - 1 : ~0ULL;
}

/* The log of the size of the largest aligned block that starts at @first and ends by @last. */
static unsigned int block_bits(u64 first, u64 last)
{
	unsigned int aligned = first ? __ffs64(first) : 64;
	u64 size = last - first + 1;

	return size ? min_t(unsigned int, aligned, fls64(size) - 1) : 64;
}

/* False if the pattern already demands the opposite of one of these bits. */
static bool demand(struct ibcm_pattern *pattern, unsigned int offset, u8 value, u8 mask)
{
	u8 *old_value = (u8 *)&pattern->value + offset;
	u8 *old_mask = (u8 *)&pattern->mask + offset;

	if ((*old_value ^ value) & *old_mask & mask)
		return false;
	pattern->bits += hweight8(mask & ~*old_mask);
	*old_value |= value & mask;
	*old_mask |= mask;
	return true;
}

static bool demand_prefix(struct ibcm_pattern *pattern, unsigned int offset, const u8 *address,
			  int bits)
{
	for (; bits > 0; bits -= 8)
		if (!demand(pattern, offset++, *address++, 0xff00 >> min(bits, 8)))
			return false;
	return true;
}

static void demand_where(struct ibcm_pattern *pattern, u64 value, u64 mask)
{
	pattern->value.where |= value;
	pattern->mask.where |= mask;
	pattern->bits += hweight64(mask);
}

/* The @i'th of a list of addresses in the IP CM header, if the list has any. */
static bool demand_header(struct ibcm_pattern *pattern, unsigned int offset,
			  const struct term_list *list, unsigned int i)
{
	static const u8 mapped[MAPPED_BYTES] = { [10] = 0xff, [11] = 0xff };
	const struct ibcm_term *term;

	if (!list->count)
		return true;
	term = &list->first[i];
	if (term->kind == IBCM_TERM_CLAIMED_SAME) {
		demand_where(pattern, IBCM_WHERE_HONEST, IBCM_WHERE_HONEST);
		return true;
	}
	/* The stack ignores the twelve bytes before an IPv4 address, so we must too. */
	if (term->prefix_len >= MAPPED_BITS && !memcmp(term->address, mapped, MAPPED_BYTES))
		return demand(pattern, IBCM_CMA_IP_VERSION, 0x40, 0xf0) &&
		       demand_prefix(pattern, offset + MAPPED_BYTES, term->address + MAPPED_BYTES,
				     term->prefix_len - MAPPED_BITS);
	return demand(pattern, IBCM_CMA_IP_VERSION, 0x60, 0xf0) &&
	       demand_prefix(pattern, offset, term->address, term->prefix_len);
}

/* A device counts for the same number of bits whether it is named or given by its GUID. */
static void demand_device(struct ibcm_pattern *pattern, const struct ibcm_term *term)
{
	u64 id = get_unaligned_be64(term->device_id);

	if (id & IBCM_DEVICE_BY_GUID) {
		pattern->value.guid_id |= ibcm_where(id, 0);
		pattern->mask.guid_id |= IBCM_WHERE_DEVICE;
		pattern->bits += hweight64(IBCM_WHERE_DEVICE);
	} else {
		demand_where(pattern, ibcm_where(id, 0), IBCM_WHERE_DEVICE);
	}
	if (term->port)
		demand_where(pattern, ibcm_where(0, term->port), IBCM_WHERE_PORT);
}

static int expand_range(const struct expansion *x, struct ibcm_pattern *pattern,
			struct ibcm_range range)
{
	int ret;

	cond_resched();
	for (pattern->service = range.first;; pattern->service++) {
		pattern->free_bits = block_bits(pattern->service, range.last);
		ret = x->fn(pattern, x->context);
		pattern->service |= low_bits(pattern->free_bits);
		if (ret || pattern->service == range.last)
			return ret;
	}
}

static int expand_services(const struct expansion *x, struct ibcm_pattern *pattern)
{
	int ret = expand_range(x, pattern, ibcm_spec_range(x->spec, x->spec->service_first));
	unsigned int i;

	for (i = 0; !ret && i < x->services.count; i++)
		ret = expand_range(x, pattern, ibcm_term_range(&x->services.first[i]));
	return ret;
}

static int expand_lids(const struct expansion *x, struct ibcm_pattern *pattern, u32 lid, u32 last)
{
	int ret = 0;

	/* Each block ranks as the whole range does, so that the narrower range wins. */
	pattern->bits += 32 - fls64(last - lid);
	while (!ret && lid <= last) {
		unsigned int free_bits = block_bits(lid, last);

		pattern->value.lid = lid;
		pattern->mask.lid = ~(u32)low_bits(free_bits);
		ret = expand_services(x, pattern);
		lid += 1U << free_bits;
	}
	return ret;
}

/* A pattern for one of the further names of a source. A group's member brings its own bits. */
static int expand_name(const struct expansion *x, struct ibcm_pattern *pattern, enum ibcm_role role,
		       u64 number)
{
	pattern->role = role;
	pattern->bits += role == IBCM_ROLE_GROUP ? 0 : IBCM_PORT_BITS;
	put_unaligned_be64(number, pattern->value.gid);
	put_unaligned_be64(~0ULL, pattern->mask.gid);
	return expand_services(x, pattern);
}

static int expand_address(const struct expansion *x, struct ibcm_pattern *pattern,
			  const struct ibcm_term *term)
{
	demand_where(pattern, IBCM_WHERE_HAS_GID, IBCM_WHERE_HAS_GID);
	demand_prefix(pattern, offsetof(union ibcm_key, gid), term->address, term->prefix_len);
	if (term->prefix_len == 128) {
		pattern->role = IBCM_ROLE_WHOLE;
		pattern->mask.where |= IBCM_WHERE_CLAIMED;
	}
	return expand_services(x, pattern);
}

static int expand_source(const struct expansion *x, struct ibcm_pattern *pattern,
			 const struct ibcm_term *term)
{
	switch (term->kind) {
	case IBCM_TERM_FROM_LID:
		return expand_lids(x, pattern, term->lid.first, term->lid.last);
	case IBCM_TERM_FROM_GUID:
		return expand_name(x, pattern, IBCM_ROLE_GUID, get_unaligned_be64(term->number));
	case IBCM_TERM_FROM_GROUP:
		return expand_name(x, pattern, IBCM_ROLE_GROUP, get_unaligned_be64(term->number));
	default:
		return expand_address(x, pattern, term);
	}
}

#define NO_PLACEHOLDER 1

/* The value of the placeholder that @term needs. */
static u64 placeholder_for(const struct ibcm_term *term)
{
	u64 prefix = get_unaligned_be64(term->address);

	if (term->kind == IBCM_TERM_FROM_GUID)
		return 0;
	if (term->kind == IBCM_TERM_FROM && term->prefix_len == 128 && ibcm_is_gid_prefix(prefix))
		return prefix;
	return NO_PLACEHOLDER;
}

static noinline int expand_sources(const struct expansion *x, struct ibcm_pattern *base)
{
	u64 placeholder, previous = NO_PLACEHOLDER;
	struct ibcm_pattern pattern;
	unsigned int i;
	int ret = 0;

	if (!x->from.count)
		return expand_services(x, base);

	for (i = 0; !ret && i < x->from.count; i++) {
		pattern = *base;
		ret = expand_source(x, &pattern, &x->from.first[i]);
		/* The terms are sorted, so those that share a placeholder lie together. */
		placeholder = placeholder_for(&x->from.first[i]);
		if (!ret && placeholder != NO_PLACEHOLDER && placeholder != previous) {
			pattern = *base;
			ret = expand_name(x, &pattern, IBCM_ROLE_PLACEHOLDER, placeholder);
		}
		previous = placeholder;
	}
	return ret;
}

static noinline int expand_headers(const struct expansion *x, const struct ibcm_pattern *base,
				   const struct ibcm_term *device)
{
	unsigned int i, j;
	int ret = 0;

	/* A pair that no request can satisfy, such as IPv4 to IPv6, is left out. */
	for (i = 0; !ret && i < max(x->to.count, 1U); i++) {
		for (j = 0; !ret && j < max(x->claimed.count, 1U); j++) {
			struct ibcm_pattern pattern = *base;

			if (device)
				demand_device(&pattern, device);
			if (demand_header(&pattern, IBCM_CMA_DESTINATION, &x->to, i) &&
			    demand_header(&pattern, IBCM_CMA_SOURCE, &x->claimed, j))
				ret = expand_sources(x, &pattern);
		}
		cond_resched();
	}
	return ret;
}

static int expand_devices(const struct expansion *x, const struct ibcm_pattern *base)
{
	unsigned int i;
	int ret = 0;

	if (!x->devices.count)
		return expand_headers(x, base, NULL);
	for (i = 0; !ret && i < x->devices.count; i++)
		ret = expand_headers(x, base, &x->devices.first[i]);
	return ret;
}

/* These two change @base in place: each of their values takes the same part of it. */
static int expand_users(const struct expansion *x, struct ibcm_pattern *base)
{
	unsigned int bits = base->bits, free_bits;
	const struct ibcm_term *term;
	int ret = 0;
	u64 uid;

	if (!x->users.count)
		return expand_devices(x, base);
	for (term = x->users.first; !ret && term < x->users.first + x->users.count; term++) {
		base->bits = bits + 32 - fls64(term->user.last - term->user.first);
		for (uid = term->user.first; !ret && uid <= term->user.last; uid += 1ULL << free_bits) {
			free_bits = block_bits(uid, term->user.last);
			put_unaligned_be32(uid, base->value.data + IBCM_DATA_USER);
			put_unaligned_be32(~low_bits(free_bits), base->mask.data + IBCM_DATA_USER);
			ret = expand_devices(x, base);
		}
	}
	base->bits = bits;
	return ret;
}

static int expand_vlan_pkeys(const struct expansion *x, struct ibcm_pattern *base)
{
	unsigned int i;
	int ret = 0;

	if (!x->vlan_pkeys.count)
		return expand_users(x, base);
	base->mask.guid_id = IBCM_KEY_VLAN_PKEY;
	base->bits += hweight64(IBCM_KEY_VLAN_PKEY);
	for (i = 0; !ret && i < x->vlan_pkeys.count; i++) {
		base->value.guid_id = get_unaligned_be64(x->vlan_pkeys.first[i].number);
		ret = expand_users(x, base);
	}
	return ret;
}

static void list_add_term(struct term_list *list, const struct ibcm_term *term)
{
	if (!list->count++)
		list->first = term;
}

int ibcm_spec_expand(const struct ibcm_spec *spec, const struct ibcm_term *terms,
		     ibcm_pattern_fn *fn, void *context)
{
	struct expansion x = { .spec = spec, .fn = fn, .context = context };
	struct ibcm_pattern base = { .role = IBCM_ROLE_PLAIN, .scope = ibcm_spec_scope(spec) };
	const struct ibcm_term *term;
	unsigned int i;

	for (term = terms; term < terms + spec->term_count; term++) {
		switch (term->kind) {
		case IBCM_TERM_SERVICE:
			list_add_term(&x.services, term);
			break;
		case IBCM_TERM_TO:
			list_add_term(&x.to, term);
			break;
		case IBCM_TERM_CLAIMED_FROM:
		case IBCM_TERM_CLAIMED_SAME:
			list_add_term(&x.claimed, term);
			break;
		case IBCM_TERM_VLAN_PKEY:
			list_add_term(&x.vlan_pkeys, term);
			break;
		case IBCM_TERM_USER:
			list_add_term(&x.users, term);
			break;
		case IBCM_TERM_DATA:
			for (i = 0; i < IBCM_TERM_DATA_LEN; i++)
				demand(&base, term->offset + i, term->data.value[i],
				       term->data.mask[i]);
			break;
		case IBCM_TERM_DEVICE:
			list_add_term(&x.devices, term);
			break;
		default:
			list_add_term(&x.from, term);
		}
	}
	return expand_vlan_pkeys(&x, &base);
}
