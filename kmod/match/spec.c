// SPDX-License-Identifier: GPL-2.0
/* Builds a listen from its values, and checks it. */
#include <linux/ctype.h>
#include <linux/errno.h>
#include <linux/minmax.h>
#include <linux/sort.h>
#include <linux/stringify.h>

#include "base/hash.h"
#include "base/prefix.h"
#include "match/spec.h"

int ibcm_name_check(const char *name, struct ibcm_error *error)
{
	if (!*name || strlen(name) > IBCM_NAME_MAX)
		return ibcm_refuse(error, -EINVAL,
				   "a name has 1 to " __stringify(IBCM_NAME_MAX) " bytes");
	for (; *name; name++)
		if (!isascii(*name) || !(isalnum(*name) || strchr("-_.:@/+", *name)))
			return ibcm_refuse(error, -EINVAL,
					   "a name holds only letters, digits and -_.:@/+");
	return 0;
}

int ibcm_vlan_pkey_check(u16 vlan_pkey, struct ibcm_error *error)
{
	return ibcm_vlan_pkey_is_valid(vlan_pkey) ? 0 :
	       ibcm_refuse(error, -EINVAL, "a via is a VLAN, untagged or a P_Key");
}

int ibcm_term_check(const struct ibcm_term *term, struct ibcm_error *error)
{
	unsigned int i;

	switch (term->kind) {
	case IBCM_TERM_SERVICE:
	case IBCM_TERM_FROM_GROUP:
	case IBCM_TERM_CLAIMED_SAME:
	case IBCM_TERM_DEVICE:
		break;
	case IBCM_TERM_FROM_GUID:
		if (!get_unaligned_be64(term->number))
			return ibcm_refuse(error, -EINVAL, "no port has the GUID 0");
		break;
	case IBCM_TERM_FROM_LID:
		if (!term->lid.first || term->lid.first > term->lid.last ||
		    term->lid.last > IBCM_LID_MAX)
			return ibcm_refuse(error, -EINVAL, "a LID range runs upward, within 1 to "
					   __stringify(IBCM_LID_MAX));
		break;
	case IBCM_TERM_VLAN_PKEY:
		return ibcm_vlan_pkey_check(get_unaligned_be64(term->number), error);
	case IBCM_TERM_USER:
		if (term->user.first > term->user.last)
			return ibcm_refuse(error, -EINVAL, "a range of users runs upward");
		break;
	case IBCM_TERM_DATA:
		for (i = 0; i < IBCM_TERM_DATA_LEN; i++)
			if (term->data.value[i] & ~term->data.mask[i])
				return ibcm_refuse(error, -EINVAL, "data has bits outside its mask");
		break;
	default:
		if (term->prefix_len > 128)
			return ibcm_refuse(error, -EINVAL, "a prefix has at most 128 bits");
		if (!ibcm_prefix_is_exact(term->address, term->prefix_len))
			return ibcm_refuse(error, -EINVAL, "an address has bits set past its prefix");
	}
	return 0;
}

/* @value and @mask have IBCM_DATA_LEN bytes. */
void ibcm_draft_add_data(struct ibcm_draft *draft, const u8 *value, const u8 *mask)
{
	unsigned int offset, len;

	for (offset = 0; offset < IBCM_DATA_LEN; offset += len) {
		struct ibcm_term *term;

		len = min_t(unsigned int, IBCM_TERM_DATA_LEN, IBCM_DATA_LEN - offset);
		if (!memchr_inv(value + offset, 0, len) && !memchr_inv(mask + offset, 0, len))
			continue;
		term = &draft->terms[draft->spec.term_count++];
		term->kind = IBCM_TERM_DATA;
		term->offset = offset;
		memcpy(term->data.value, value + offset, len);
		memcpy(term->data.mask, mask + offset, len);
	}
}

void ibcm_draft_add_service(struct ibcm_draft *draft, struct ibcm_range range)
{
	struct ibcm_term *term = &draft->terms[draft->spec.term_count++];

	term->kind = IBCM_TERM_SERVICE;
	put_unaligned_be64(range.first, term->service.first);
	put_unaligned_be64(range.last, term->service.last);
}

void ibcm_draft_add_number(struct ibcm_draft *draft, enum ibcm_term_kind kind, u64 number)
{
	struct ibcm_term *term = &draft->terms[draft->spec.term_count++];

	term->kind = kind;
	put_unaligned_be64(number, term->number);
}

void ibcm_draft_add_device(struct ibcm_draft *draft, u64 device_id, u8 port)
{
	struct ibcm_term *term = &draft->terms[draft->spec.term_count++];

	term->kind = IBCM_TERM_DEVICE;
	term->port = port;
	put_unaligned_be64(device_id, term->device_id);
}

static int check_action(const struct ibcm_draft *draft, struct ibcm_error *error)
{
	const struct ibcm_spec *spec = &draft->spec;

	if (spec->action == IBCM_ACTION_REJECT) {
		if (!spec->reject_reason)
			return ibcm_refuse(error, -EINVAL, "0 is not a reject reason");
		if (spec->reject_reason == IBCM_REJ_TIMEOUT)
			return ibcm_refuse(error, -EINVAL,
					   "clients ignore reject reason 4; use 28 or 8");
	}
	if (draft->reject_len > IBCM_REJECT_DATA_MAX)
		return ibcm_refuse(error, -EINVAL, "reject data has at most "
				   __stringify(IBCM_REJECT_DATA_MAX) " bytes");
	if (spec->max_connections && ibcm_spec_refuses(spec))
		return ibcm_refuse(error, -EINVAL, "only accept and steer take max-connections");
	if (spec->max_connections > IBCM_CONNECTIONS_MAX)
		return ibcm_refuse(error, -EINVAL,
				   "max-connections is at most " __stringify(IBCM_CONNECTIONS_MAX));
	if (!spec->limit && !spec->burst && !spec->limit_period &&
	    !spec->limit_prefix4 && !spec->limit_prefix6)
		return 0;
	if (spec->limit_prefix4 > 32 || spec->limit_prefix6 > 128)
		return ibcm_refuse(error, -EINVAL,
				   "a limit's prefix has at most 32 bits for IPv4 and 128 for IPv6");
	if (!spec->limit || spec->limit > IBCM_RATE_MAX ||
	    !spec->burst || spec->burst > IBCM_RATE_MAX)
		return ibcm_refuse(error, -EINVAL,
				   "limit and burst are each 1 to " __stringify(IBCM_RATE_MAX));
	if (!spec->limit_period || spec->limit_period > IBCM_PERIOD_MAX)
		return ibcm_refuse(error, -EINVAL, "a limit's period is 1 to "
				   __stringify(IBCM_PERIOD_MAX) " seconds");
	return 0;
}

static int check_scope(const struct ibcm_draft *draft, struct ibcm_error *error)
{
	const struct ibcm_spec *spec = &draft->spec;
	unsigned int i, kinds = 0;

	for (i = 0; i < spec->term_count; i++)
		kinds |= 1U << draft->terms[i].kind;
	if (ibcm_spec_scope(spec) == IBCM_SCOPE_IN)
		return kinds & 1U << IBCM_TERM_USER ?
		       ibcm_refuse(error, -EINVAL, "an incoming request has no user") : 0;
	if (spec->verbs && (spec->service_last || (kinds & 1U << IBCM_TERM_SERVICE)))
		return ibcm_refuse(error, -EINVAL, "a listen for verbs has no other service");
	if (kinds & (1U << IBCM_TERM_CLAIMED_FROM | 1U << IBCM_TERM_CLAIMED_SAME | 1U << IBCM_TERM_DATA))
		return ibcm_refuse(error, -EINVAL, "only an incoming request has claimed-from and data");
	if (spec->limit || spec->max_connections || draft->reject_len ||
	    (spec->action != IBCM_ACTION_ACCEPT &&
	     (spec->action != IBCM_ACTION_REJECT || spec->reject_reason != IBCM_REJ_CONSUMER)))
		return ibcm_refuse(error, -EINVAL, "what this host connects can only be accepted or rejected");
	return 0;
}

static int compare_terms(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct ibcm_term));
}

/* The terms are sorted. Ranges must not overlap, so that an ID lies in only one of them. */
static int check_services(const struct ibcm_draft *draft, struct ibcm_error *error)
{
	struct ibcm_range range = { draft->spec.service_first, draft->spec.service_last };
	unsigned int i;

	for (i = 0; range.first <= range.last; i++) {
		u64 previous = range.last;

		if (i == draft->spec.term_count || draft->terms[i].kind != IBCM_TERM_SERVICE)
			return 0;
		range = ibcm_term_range(&draft->terms[i]);
		if (range.first <= previous)
			return ibcm_refuse(error, -EINVAL,
					   "further services lie above the first, and do not overlap");
	}
	return ibcm_refuse(error, -EINVAL, "a service range runs upward");
}

/* The name that a device term was made from. A consumer's listen has none. */
static const char *device_name(const struct ibcm_draft *draft, const struct ibcm_term *term)
{
	unsigned int i;

	for (i = 0; i < draft->device_count; i++)
		if (ibcm_device_id(draft->devices[i]) == get_unaligned_be64(term->device_id))
			return draft->devices[i];
	return "";
}

/* Check a draft, sort its terms, and give its packed size. */
int ibcm_draft_finish(struct ibcm_draft *draft, size_t *size, struct ibcm_error *error)
{
	struct ibcm_spec *spec = &draft->spec;
	struct ibcm_term *terms = draft->terms;
	unsigned int i, kept = 0;
	int err;

	err = ibcm_name_check(draft->name, error) ?: check_action(draft, error) ?: check_scope(draft, error);
	for (i = 0; !err && i < draft->device_count; i++)
		err = ibcm_device_name_check(draft->devices[i], error);
	for (i = 0; !err && i < spec->term_count; i++)
		err = ibcm_term_check(&terms[i], error);
	if (err)
		return err;

	sort(terms, spec->term_count, sizeof(*terms), compare_terms, NULL);
	for (i = 0; i < spec->term_count; i++)
		if (!kept || compare_terms(&terms[kept - 1], &terms[i]))
			memmove(&terms[kept++], &terms[i], sizeof(*terms));
	spec->term_count = kept;
	spec->name_len = strlen(draft->name);
	spec->reject_len = draft->reject_len;
	*size = sizeof(*spec) + kept * sizeof(*terms) + spec->name_len + 1 + spec->reject_len;
	for (i = 0; i < kept; i++)
		if (terms[i].kind == IBCM_TERM_DEVICE)
			*size += strlen(device_name(draft, &terms[i])) + 1;
	return check_services(draft, error);
}

/* Write a finished draft into zeroed memory of its packed size. */
void ibcm_draft_pack(const struct ibcm_draft *draft, struct ibcm_spec *spec)
{
	const char *name;
	unsigned int i;
	char *next;

	*spec = draft->spec;
	memcpy(spec->terms, draft->terms,
	       spec->term_count * sizeof(*draft->terms));
	memcpy((void *)ibcm_spec_name(spec), draft->name, spec->name_len);
	if (draft->reject_len)
		memcpy((void *)ibcm_spec_reject_data(spec), draft->reject_data, spec->reject_len);

	next = (char *)ibcm_spec_devices(spec);
	for (i = 0; i < spec->term_count; i++) {
		if (spec->terms[i].kind != IBCM_TERM_DEVICE)
			continue;
		name = device_name(draft, &spec->terms[i]);
		memcpy(next, name, strlen(name));
		next += strlen(name) + 1;
	}
}

/* Device terms sort last. Returns the index of the first, or the count of terms. */
static unsigned int first_device(const struct ibcm_spec *spec)
{
	unsigned int i = spec->term_count;

	while (i && spec->terms[i - 1].kind == IBCM_TERM_DEVICE)
		i--;
	return i;
}

size_t ibcm_spec_size(const struct ibcm_spec *spec)
{
	const char *end = ibcm_spec_devices(spec);
	unsigned int i;

	for (i = first_device(spec); i < spec->term_count; i++)
		end += strlen(end) + 1;
	return end - (const char *)spec;
}

/* True if @spec names this device, and can match on this port of it; with 0, on any. */
bool ibcm_spec_names_device(const struct ibcm_spec *spec, u64 device_id, u8 port)
{
	unsigned int i;

	for (i = first_device(spec); i < spec->term_count; i++) {
		const struct ibcm_term *term = &spec->terms[i];

		if (get_unaligned_be64(term->device_id) == device_id &&
		    (!port || !term->port || term->port == port))
			return true;
	}
	return false;
}

/* True if @spec lets requests for @service reach @target. Without a listen, @spec is NULL. */
bool ibcm_spec_leads_to(const struct ibcm_spec *spec, u64 service, u64 target)
{
	if (!spec || spec->action == IBCM_ACTION_ACCEPT)
		return target == service;
	return spec->action == IBCM_ACTION_STEER && target - spec->steer_first <= spec->steer_span;
}

bool ibcm_spec_names_sources(const struct ibcm_spec *spec)
{
	const struct ibcm_term *term;

	for (term = spec->terms; term < spec->terms + spec->term_count; term++)
		if (term->kind >= IBCM_TERM_FROM && term->kind <= IBCM_TERM_FROM_GROUP)
			return true;
	return false;
}

bool ibcm_spec_concerns(const struct ibcm_spec *spec, u64 service)
{
	const struct ibcm_term *term = spec->terms, *end = term + spec->term_count;
	struct ibcm_range range = { spec->service_first, spec->service_last };

	while (service > range.last && term < end && term->kind == IBCM_TERM_SERVICE)
		range = ibcm_term_range(term++);
	return (service >= range.first && service <= range.last) ||
	       (spec->action == IBCM_ACTION_STEER && service - spec->steer_first <= spec->steer_span);
}

bool ibcm_spec_has_group(const struct ibcm_spec *spec, u64 group_id)
{
	const struct ibcm_term *term;

	for (term = spec->terms; term < spec->terms + spec->term_count; term++)
		if (term->kind == IBCM_TERM_FROM_GROUP && get_unaligned_be64(term->number) == group_id)
			return true;
	return false;
}

/* An order in which two specs are equal if they have the same match and priority. */
int ibcm_spec_order(const struct ibcm_spec *a, const struct ibcm_spec *b)
{
	return (int)ibcm_spec_scope(a) - (int)ibcm_spec_scope(b) ?:
	       memcmp(&a->priority, &b->priority, sizeof(a->priority)) ?:
	       memcmp(&a->service_first, &b->service_first, sizeof(a->service_first)) ?:
	       memcmp(&a->service_last, &b->service_last, sizeof(a->service_last)) ?:
	       a->term_count - b->term_count ?:
	       memcmp(a->terms, b->terms, a->term_count * sizeof(struct ibcm_term));
}

/* Where a steering listen sends @source. */
u64 ibcm_spec_target(const struct ibcm_spec *spec, const struct ibcm_peer *source)
{
	__be32 lid = cpu_to_be32(source->lid);
	u64 hash;

	if (!spec->steer_span)
		return spec->steer_first;
	hash = source->has_gid ? ibcm_stable_hash(source->gid, sizeof(source->gid)) :
				 ibcm_stable_hash(&lid, sizeof(lid));
	return spec->steer_first + (((hash >> 32) * (spec->steer_span + 1)) >> 32);
}
