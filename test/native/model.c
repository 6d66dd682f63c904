// SPDX-License-Identifier: GPL-2.0
/*
 * The real table beside a reference that scans listens as they were written, bit
 * by bit, with no prefixes, masks or trees. Values come from small sets, so that
 * listens overlap, tie and conflict often.
 */
#include "match/groups.h"
#include "match/table.h"
#include "model.h"

#define SLOTS	96
#define LISTS	6
#define BEST	4
#define GROUPS	(by_groups ? 12 : 3)
#define MEMBERS	(by_groups ? ARRAY_SIZE(members) : 40)
#define GUIDS	3
#define SUBNET	(0xfec0ULL << 48)

/* Devices 1 and 2 are names. Device 3 is the GUID of the first, and 4 that of the second. */
struct scope {
	u8 device, port;
};

struct rule {
	bool present;
	char name[8];
	struct ibcm_term lists[LISTS + 2 + IBCM_TERMS_FIXED];
	unsigned int count;
	u8 value[IBCM_DATA_LEN], mask[IBCM_DATA_LEN];
	struct scope devices[2];	/* a device of 0 ends the list */
	u64 first, last;
	struct ibcm_range more;		/* a second service, unless it ends at 0 */
	s32 priority;
	bool audit;
	enum ibcm_scope connections;
};

struct request {
	u64 service;
	struct ibcm_peer source;
	bool on_subnet;
	u8 guid;
	u8 data[IBCM_DATA_LEN];
	u8 device, port;
	enum ibcm_scope connections;
	u32 user;
};

/* A range, as the bytes of netlink. */
struct host_range {
	bool present;
	u8 group;
	u8 bytes[IBCM_MEMBER_LEN];
};

struct model_counts model_counts;
static struct host_range members[200];
static struct ibcm_groups groups;
static const char *const group_names[] = { "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l" };
/* Most listens then differ only in their groups, and a host is in many. */
static bool by_groups;
static struct rule rules[SLOTS];
static u32 (*pick)(u32 bound);
static unsigned int fail_nth;
static long live;

void *shim_alloc(size_t size)
{
	if (fail_nth && !--fail_nth)
		return NULL;
	atomic64_add(1, &live);
	return calloc(1, size);
}

void shim_free(void *memory)
{
	atomic64_add(-!!memory, &live);
	free(memory);
}

void shim_yield(void)
{
	atomic64_add(1, &model_counts.yields);
}

void model_fail(const char *file, int line, const char *condition)
{
	printf("not ok - %s:%d: %s\n", file, line, condition);
	fflush(stdout);
	abort();
}

static u64 pick_service(void)
{
	static const u64 bases[] = { 0x01060000, 0x01060000, 0x0106fff0, 0, 1ULL << 63, -32ULL };

	return bases[pick(ARRAY_SIZE(bases))] + pick(32);
}

static void pick_address(u8 *address)
{
	memset(address, 0, 16);
	if (pick(2))
		memset(address + 10, 0xff, 2);
	else
		address[0] = 0x20 * pick(2);
	address[12] = 0x40 * pick(2);
	if (!pick(4)) {
		memset(address, 0, 16);
		put_unaligned_be64(pick(2) ? IBCM_LINK_LOCAL : SUBNET + pick(2), address);
	}
	address[15] = pick(4);
}

static bool bit(const u8 *bytes, unsigned int i)
{
	return bytes[i / 8] >> (7 - i % 8) & 1;
}

static u16 pick_via(void)
{
	static const u16 vias[] = { 1, 100, IBCM_VIA_UNTAGGED, IBCM_VIA_PKEY | 1, IBCM_VIA_PKEY | 100 };

	return vias[pick(ARRAY_SIZE(vias))];
}

static u32 pick_user(void)
{
	return pick(8) ? pick(12) : UINT32_MAX - pick(2);
}

static enum ibcm_scope pick_connections(void)
{
	return by_groups || pick(2) ? IBCM_SCOPE_IN : pick(IBCM_SCOPES);
}

/* Only a request that comes in has claims, and only the others have a user. */
static bool has_kind(enum ibcm_scope connections, enum ibcm_term_kind kind)
{
	if (connections == IBCM_SCOPE_IN)
		return kind != IBCM_TERM_USER;
	return kind != IBCM_TERM_CLAIMED_FROM && kind != IBCM_TERM_CLAIMED_SAME;
}

static void pick_term(struct ibcm_term *term, enum ibcm_scope connections)
{
	static const u8 lengths[] = { 0, 3, 64, 96, 98, 126, 127, 128, 128, 128 };

	term->kind = IBCM_TERM_FROM + pick(IBCM_TERM_DATA - IBCM_TERM_FROM);
	if (!has_kind(connections, term->kind))
		term->kind = IBCM_TERM_VLAN_PKEY;
	if (term->kind == IBCM_TERM_VLAN_PKEY) {
		put_unaligned_be64(pick_via(), term->number);
		return;
	}
	if (term->kind == IBCM_TERM_USER) {
		u32 a = pick_user(), b = pick(2) ? a : pick_user();

		term->user.first = min(a, b);
		term->user.last = max(a, b);
		return;
	}
	if (term->kind == IBCM_TERM_FROM_LID) {
		term->lid.first = 1 + pick(12);
		term->lid.last = pick(8) ? term->lid.first + pick(6) : IBCM_LID_MAX;
		return;
	}
	if (term->kind == IBCM_TERM_FROM_GUID)
		put_unaligned_be64(1 + pick(GUIDS), term->number);
	if (term->kind == IBCM_TERM_FROM_GROUP)
		put_unaligned_be64(ibcm_group_id(group_names[pick(GROUPS)]), term->number);
	if (term->kind == IBCM_TERM_FROM_GUID || term->kind == IBCM_TERM_FROM_GROUP ||
	    term->kind == IBCM_TERM_CLAIMED_SAME)
		return;
	pick_address(term->address);
	term->prefix_len = lengths[pick(sizeof(lengths))];
	for (unsigned int i = term->prefix_len; i < 128; i++)
		term->address[i / 8] &= ~(0x80 >> i % 8);
}

static const u8 data_offsets[] = { 1, 19, 35, 36, 39, 40, 91 };

static void pick_rule(struct rule *rule)
{
	u64 a = pick_service(), b = pick(8) ? a + pick(2) * pick(20) : pick_service();

	memset(rule, 0, sizeof(*rule));
	rule->priority = pick(4) ? 0 : (s32)pick(3) - 1;
	rule->audit = !pick(8);
	if (by_groups && pick(16)) {
		rule->last = -1ULL;
		do {
			rule->lists[rule->count].kind = IBCM_TERM_FROM_GROUP;
			put_unaligned_be64(ibcm_group_id(group_names[pick(GROUPS)]), rule->lists[rule->count++].number);
		} while (rule->count < 3 && !pick(3));
		return;
	}
	rule->first = pick(16) ? min(a, b) : 0;
	rule->last = pick(16) ? max(a, b) : -1ULL;
	if (rule->last < -64ULL && !pick(4)) {
		rule->more.first = rule->last + 1 + pick(4);
		rule->more.last = rule->more.first + pick(2) * pick(12);
	}
	rule->connections = pick_connections();
	if (rule->connections == IBCM_SCOPE_VERBS)
		rule->first = rule->last = rule->more.first = rule->more.last = 0;
	if (!pick(4))
		rule->devices[0] = (struct scope){ 1 + pick(4), pick(3) };
	if (rule->devices[0].device && rule->devices[0].device < 4 && !pick(3))
		rule->devices[1] = (struct scope){ rule->devices[0].device + 1, pick(3) };
	for (rule->count = 0; rule->count < LISTS && pick(2); rule->count++)
		pick_term(&rule->lists[rule->count], rule->connections);
	while (rule->connections == IBCM_SCOPE_IN && !pick(3)) {
		u8 at = data_offsets[pick(sizeof(data_offsets))];

		rule->mask[at] = pick(2) ? 0xff : 1 + pick(3);
		rule->value[at] = pick(4) & rule->mask[at];
	}
}

static void pick_request(struct request *request)
{
	memset(request, 0, sizeof(*request));
	request->service = pick_service();
	request->source.lid = pick(2) * pick(20);
	request->source.has_gid = pick(4) > 0;
	if (request->source.has_gid)
		pick_address(request->source.gid);
	pick_address(request->data + 4);
	pick_address(request->data + 20);
	for (unsigned int i = 0; i < sizeof(data_offsets); i++)
		request->data[data_offsets[i]] = pick(4);
	request->data[1] |= pick(2) ? 0x40 : 0x60;
	if (!pick(4))
		memcpy(request->data + 4, request->source.gid, 16);
	request->on_subnet = request->source.lid && pick(4);
	request->guid = request->on_subnet ? pick(GUIDS + 1) : 0;
	request->device = 1 + pick(2);
	request->port = 1 + pick(2);
	request->source.vlan_pkey = pick(8) ? pick_via() : IBCM_VLAN_PKEY_UNKNOWN;
	request->connections = pick_connections();
	if (request->connections == IBCM_SCOPE_VERBS)
		request->service = 0;
	if (request->connections != IBCM_SCOPE_IN) {
		request->user = pick_user();
		put_unaligned_be32(request->user, request->data + IBCM_DATA_USER);
	}
}

static bool is_of_subnet(const u8 *address, const struct request *request)
{
	return request->on_subnet && (get_unaligned_be64(address) == IBCM_LINK_LOCAL ||
				      get_unaligned_be64(address) == SUBNET);
}

static int group_bits(const struct ibcm_term *term, const struct request *request);

/* These give how many bits a match adds, or -1. @counted marks those of the data already counted. */
static int source_bits(const struct ibcm_term *term, const struct request *request)
{
	int bits = 32;

	if (term->kind == IBCM_TERM_FROM_LID) {
		while (1ULL << (32 - bits) < term->lid.last - term->lid.first + 1)
			bits--;
		return request->source.lid >= term->lid.first &&
		       request->source.lid <= term->lid.last ? bits : -1;
	}
	if (term->kind == IBCM_TERM_FROM_GROUP)
		return group_bits(term, request);
	if (term->kind == IBCM_TERM_FROM_GUID)
		return get_unaligned_be64(term->number) == request->guid ? 129 : -1;
	if (term->prefix_len == 128 && is_of_subnet(term->address, request))
		return request->guid && get_unaligned_be64(term->address + 8) == request->guid ? 129 : -1;
	for (unsigned int i = 0; i < term->prefix_len; i++)
		if (bit(term->address, i) != bit(request->source.gid, i))
			return -1;
	return request->source.has_gid ? term->prefix_len + 1 : -1;
}

/* As if the member stood in "from", where a range of addresses is its largest prefixes. */
static int member_bits(const u8 *bytes, const struct request *request)
{
	const u8 *first = bytes + 1, *last = bytes + 17;
	struct ibcm_term term = { .kind = IBCM_TERM_FROM, .prefix_len = 128 };
	u8 low[16], high[16];
	int bits = -1;

	memcpy(term.address, first, 16);
	if (bytes[0] == IBCM_MEMBER_KIND_LID)
		term = (struct ibcm_term){ .kind = IBCM_TERM_FROM_LID, .lid = { first[15], last[15] } };
	if (bytes[0] == IBCM_MEMBER_KIND_GUID)
		term = (struct ibcm_term){ .kind = IBCM_TERM_FROM_GUID, .number[7] = first[15] };
	if (term.kind != IBCM_TERM_FROM || !memcmp(first, last, 16))
		return source_bits(&term, request);
	memcpy(low, request->source.gid, 16);
	memcpy(high, low, 16);
	for (int len = 128; request->source.has_gid && memcmp(low, first, 16) >= 0 &&
	     memcmp(high, last, 16) <= 0; len--) {
		bits = len + 1;
		if (!len)
			break;
		low[(len - 1) / 8] &= ~(0x80 >> (len - 1) % 8);
		high[(len - 1) / 8] |= 0x80 >> (len - 1) % 8;
	}
	return bits;
}

static int group_bits(const struct ibcm_term *term, const struct request *request)
{
	int best = -1, bits;

	for (const struct host_range *at = members; at < members + MEMBERS; at++) {
		if (!at->present ||
		    ibcm_group_id(group_names[at->group]) != get_unaligned_be64(term->number))
			continue;
		bits = member_bits(at->bytes, request);
		best = max(best, bits);
	}
	return best;
}

static bool is_honest(const struct request *request)
{
	const u8 *gid = request->source.gid, *claim = request->data + 4;

	if (request->source.lid || !request->source.has_gid)
		return false;
	if (request->data[1] >> 4 == 6)
		return !memcmp(claim, gid, 16);
	return gid[10] && !memcmp(claim + 12, gid + 12, 4);
}

static int header_bits(const struct ibcm_term *term, const u8 *data, const u8 *counted)
{
	unsigned int start = term->kind == IBCM_TERM_TO ? 20 : 4;
	bool ipv4 = term->prefix_len >= 96 && term->address[10];
	int bits = 0;

	if (data[1] >> 4 != (ipv4 ? 4 : 6))
		return -1;
	for (unsigned int i = ipv4 ? 96 : 0; i < term->prefix_len; i++) {
		if (bit(term->address, i) != bit(data + start, i))
			return -1;
		bits += !bit(counted + start, i);
	}
	return bits;
}

static int user_bits(const struct ibcm_term *term, u32 user)
{
	int bits = 32;

	while (1ULL << (32 - bits) <= term->user.last - term->user.first)
		bits--;
	return user >= term->user.first && user <= term->user.last ? bits : -1;
}

/* What the rule's vias and users add. */
static int tenant_bits(const struct rule *rule, const struct request *request)
{
	bool has_vlan_pkey = false, has_user = false;
	int via = -1, user = -1;

	for (const struct ibcm_term *term = rule->lists; term < rule->lists + rule->count; term++) {
		has_vlan_pkey |= term->kind == IBCM_TERM_VLAN_PKEY;
		has_user |= term->kind == IBCM_TERM_USER;
		if (term->kind == IBCM_TERM_VLAN_PKEY && get_unaligned_be64(term->number) == request->source.vlan_pkey)
			via = 16;
		if (term->kind == IBCM_TERM_USER)
			user = max(user, user_bits(term, request->user));
	}
	return (has_vlan_pkey && via < 0) || (has_user && user < 0) ? -1 : max(via, 0) + max(user, 0);
}

static int device_bits(const struct rule *rule, const struct request *request)
{
	int bits = rule->devices[0].device ? -1 : 0;

	for (const struct scope *at = rule->devices; at < rule->devices + 2 && at->device; at++)
		if ((at->device == request->device || at->device == request->device + 2) &&
		    (!at->port || at->port == request->port))
			bits = max(bits, at->port ? 56 : 48);
	return bits;
}

static u64 device_id(u8 device)
{
	return device > 2 ? (device - 2) | IBCM_DEVICE_BY_GUID : device;
}

/* The range that decides for @service, if either holds it. */
static struct ibcm_range range_at(const struct rule *rule, u64 service)
{
	if (service > rule->last && rule->more.last)
		return rule->more;
	return (struct ibcm_range){ rule->first, rule->last };
}

static u64 width_at(const struct rule *rule, u64 service)
{
	return range_at(rule, service).last - range_at(rule, service).first;
}

static int rule_bits(const struct rule *rule, const struct request *request)
{
	int from = -1, to = -1, claimed = -1, same = -1, bits = device_bits(rule, request), found;
	struct ibcm_range range = range_at(rule, request->service);
	bool has_from = false, has_to = false, has_claimed = false;
	int version = hweight8(0xf0 & ~rule->mask[1]), tenant = tenant_bits(rule, request);

	if (!rule->present || bits < 0 || tenant < 0 || rule->connections != request->connections ||
	    request->service < range.first || request->service > range.last)
		return -1;
	for (unsigned int i = 0; i < IBCM_DATA_LEN; i++) {
		if ((request->data[i] & rule->mask[i]) != rule->value[i])
			return -1;
		bits += hweight8(rule->mask[i]);
	}
	for (const struct ibcm_term *term = rule->lists; term < rule->lists + rule->count; term++) {
		if (term->kind < IBCM_TERM_TO) {
			has_from = true;
			found = source_bits(term, request);
			from = max(from, found);
		} else if (term->kind == IBCM_TERM_TO) {
			has_to = true;
			to = max(to, header_bits(term, request->data, rule->mask));
		} else if (term->kind == IBCM_TERM_CLAIMED_FROM) {
			has_claimed = true;
			claimed = max(claimed, header_bits(term, request->data, rule->mask));
		} else if (term->kind == IBCM_TERM_CLAIMED_SAME) {
			has_claimed = true;
			same = is_honest(request) ? 1 : -1;
		}
	}
	/* The IP version counts once, for whichever address needs it. */
	if (to >= 0)
		to += version;
	else if (claimed >= 0)
		claimed += version;
	claimed = max(claimed, same);
	if ((has_from && from < 0) || (has_to && to < 0) || (has_claimed && claimed < 0))
		return -1;
	return bits + tenant + max(from, 0) + max(to, 0) + max(claimed, 0);
}

/* The best slot that is not struck out, or -1. Slots are in the order of their names. */
static int reference_best(const int *bits, u64 service, bool with_audits)
{
	int best = -1;

	for (int i = 0; i < SLOTS; i++) {
		const struct rule *a = &rules[i], *b = &rules[max(best, 0)];

		if (bits[i] < 0 || (a->audit && !with_audits))
			continue;
		if (best < 0 || a->priority > b->priority ||
		    (a->priority == b->priority &&
		     (width_at(a, service) < width_at(b, service) ||
		      (width_at(a, service) == width_at(b, service) && bits[i] > bits[best]))))
			best = i;
	}
	return best;
}

static int slot_of(struct ibcm_candidate candidate)
{
	return candidate.listen ? atoi(ibcm_spec_name(&candidate.listen->spec)) : -1;
}

/* True if some GUID would give the request another winner than @winner. */
static bool depends_on_guid(struct request request, int winner)
{
	int bits[SLOTS];

	for (request.guid = 1; request.guid <= GUIDS; request.guid++) {
		for (int i = 0; i < SLOTS; i++)
			bits[i] = rule_bits(&rules[i], &request);
		if (reference_best(bits, request.service, false) != winner)
			return true;
	}
	return false;
}

static void look_up(struct ibcm_table *table)
{
	struct ibcm_candidate ranked[BEST] = {};
	struct ibcm_match match;
	struct request request;
	struct ibcm_query query;
	struct ibcm_source source;
	union ibcm_key key;
	int bits[SLOTS], best;

	pick_request(&request);
	for (int i = 0; i < SLOTS; i++)
		bits[i] = rule_bits(&rules[i], &request);
	ibcm_key_init(&key, request.data, &request.source, ibcm_where_scope(request.connections));
	ibcm_key_set_device(&key, request.device, device_id(request.device + 2), request.port);
	source = (struct ibcm_source){ request.source, { request.on_subnet, SUBNET }, request.guid };
	query = (struct ibcm_query){ request.service, &key, &source, &groups.set };
	ibcm_table_query(table, &query, &match);
	ibcm_table_rank(table, &query, ranked, BEST);
	if (request.on_subnet && !request.guid)
		CHECK(match.undecided || !depends_on_guid(request, slot_of(match.winner)));
	else
		CHECK(!match.undecided);

	best = reference_best(bits, request.service, true);
	CHECK(slot_of(match.winner) == reference_best(bits, request.service, false));
	CHECK(slot_of(match.audit) == (best >= 0 && rules[best].audit ? best : -1));
	for (int i = 0; i < BEST; i++) {
		best = reference_best(bits, request.service, true);
		CHECK(slot_of(ranked[i]) == best);
		if (best < 0)
			break;
		CHECK(ranked[i].bits == bits[best]);
		bits[best] = -1;
	}
	model_counts.lookups++;
	model_counts.hits += !!match.winner.listen;
	model_counts.by_group += !!match.winner.member;
	model_counts.undecided += match.undecided;
	model_counts.audits += !!match.audit.listen;
}

static bool lists_within(const struct rule *a, const struct rule *b)
{
	for (unsigned int i = 0; i < a->count; i++)
		if (!memmem(b->lists, b->count * sizeof(*b->lists), &a->lists[i], sizeof(*a->lists)))
			return false;
	return true;
}

static bool conflicts(const struct rule *a)
{
	for (const struct rule *b = rules; b < rules + SLOTS; b++)
		if (b->present && a->connections == b->connections && a->first == b->first && a->last == b->last &&
		    a->priority == b->priority && !memcmp(&a->more, &b->more, sizeof(a->more)) &&
		    !memcmp(a->devices, b->devices, sizeof(a->devices)) &&
		    !memcmp(a->value, b->value, IBCM_DATA_LEN) &&
		    !memcmp(a->mask, b->mask, IBCM_DATA_LEN) && lists_within(a, b) && lists_within(b, a))
			return true;
	return false;
}

static void add(struct ibcm_table *table, struct rule *rule)
{
	struct rule scratch = *rule;
	struct ibcm_draft draft = {
		.terms = scratch.lists,
		.name = rule->name,
		.spec = {
			.service_first = rule->first, .service_last = rule->last,
			.priority = rule->priority, .audit = rule->audit, .term_count = rule->count,
			.outgoing = rule->connections == IBCM_SCOPE_OUT, .verbs = rule->connections == IBCM_SCOPE_VERBS,
		},
	};
	long before = live, result;
	struct ibcm_error error;

	snprintf(rule->name, sizeof(rule->name), "%02d", (int)(rule - rules) % SLOTS);
	ibcm_draft_add_data(&draft, rule->value, rule->mask);
	if (rule->more.last)
		ibcm_draft_add_service(&draft, rule->more);
	for (const struct scope *at = rule->devices; at < rule->devices + 2 && at->device; at++)
		ibcm_draft_add_device(&draft, device_id(at->device), at->port);
	fail_nth = pick(8) ? 0 : 1 + pick(6);
	result = PTR_ERR(ibcm_table_add(table, &draft, &error));
	fail_nth = 0;

	if (!IS_ERR(result)) {
		CHECK(!conflicts(rule));
		rule->present = true;
		model_counts.adds++;
		return;
	}
	CHECK(live == before);
	CHECK(result == -ENOMEM || result == -ENOSPC || (result == -EADDRINUSE && conflicts(rule)) ||
	      (result == -EINVAL && strstr(error.text, "contradict")));
	model_counts.conflicts += result == -EADDRINUSE;
	model_counts.failed_allocations += result == -ENOMEM;
}

static void del(struct ibcm_table *table, struct rule *rule)
{
	ibcm_table_del(table, ibcm_table_find(table, rule->name));
	rule->present = false;
}

static void pick_member(struct host_range *range)
{
	u8 *first = range->bytes + 1, *last = range->bytes + 17;

	*range = (struct host_range){ .group = pick(GROUPS), .bytes = { pick(5) % 3 } };
	if (range->bytes[0] != IBCM_MEMBER_KIND_ADDRESS) {
		first[15] = 1 + pick(range->bytes[0] == IBCM_MEMBER_KIND_LID ? 12 : GUIDS);
		last[15] = first[15] + (range->bytes[0] == IBCM_MEMBER_KIND_LID ? pick(6) : 0);
		return;
	}
	pick_address(first);
	memcpy(last, first, 16);
	last[15] += pick(2) * pick(5);
	if (!pick(4))
		pick_address(last);
	if (memcmp(last, first, 16) < 0)
		memset(last, 0xff, 16);
}

static bool is_member(const struct host_range *range)
{
	for (const struct host_range *at = members; at < members + MEMBERS; at++)
		if (at->present && at->group == range->group &&
		    !memcmp(at->bytes, range->bytes, sizeof(at->bytes)))
			return true;
	return false;
}

/* Take the member in this slot out of its group, or put a new one in. */
static void change_member(struct host_range *range)
{
	struct ibcm_member member;
	struct ibcm_error error;
	const struct ibcm_member *listed;
	u32 count = 0;
	int err;

	if (!range->present)
		pick_member(range);
	CHECK(!ibcm_member_parse(&member, range->bytes, &error));
	if (range->present) {
		CHECK(!ibcm_groups_remove(&groups, ibcm_groups_by_name(&groups, group_names[range->group]),
					  &member, 1, &error));
		range->present = false;
	} else {
		fail_nth = pick(8) ? 0 : 1 + pick(6);
		err = ibcm_groups_add(&groups, group_names[range->group], &member, 1, &error);
		fail_nth = 0;
		CHECK(!err || err == -ENOMEM);
		range->present = !err && !is_member(range);
	}
	for (range = members; range < members + MEMBERS; range++)
		count += range->present;
	CHECK(groups.member_count == count);
	for (u64 cursor = 0; (listed = ibcm_set_next(&groups.set, &cursor)); cursor++)
		count -= listed->kind != IBCM_MEMBER_KIND_PLACEHOLDER;
	CHECK(!count);
}

/* Each allocation fails once. Of the members, some are there already, and some share a block. */
void model_batch(void)
{
	struct ibcm_member batch[40];
	struct ibcm_set set = {};
	unsigned int nth = 0;
	int err;

	CHECK(!ibcm_set_module_init());
	for (unsigned int i = 0; i < ARRAY_SIZE(batch); i++)
		batch[i] = (struct ibcm_member){ { 0, i / 8 }, { 0, i / 8 }, .expires = 1, .vlan_pkey = i % 7 };
	CHECK(!ibcm_set_add(&set, batch + 7, 2));
	batch[8].expires = 2;
	batch[15].expires = 2;
	do {
		fail_nth = ++nth;
		err = ibcm_set_add(&set, batch, ARRAY_SIZE(batch));
		fail_nth = 0;
		CHECK(set.count == (err ? 2 : 35) && ibcm_set_find(&set, &batch[8])->expires == (err ? 1 : 2));
		for (unsigned int i = 0; i < ARRAY_SIZE(batch); i++)
			CHECK(!!ibcm_set_find(&set, &batch[i]) == (!err || i == 0 || i == 7 || i == 8 || i == 15));
	} while (err);
	CHECK(nth > 35);
	ibcm_set_remove(&set, batch, ARRAY_SIZE(batch));
	CHECK(!live && !memchr_inv(&set.levels, 0, sizeof(set.levels)));
}

/* The only listen that matches comes after 4,096 masks. */
void model_long_search(void)
{
	u8 value[IBCM_DATA_LEN] = { [1] = 1 }, mask[IBCM_DATA_LEN] = { [1] = 1 };
	union ibcm_key key = {};
	struct ibcm_query query = { 0, &key, &(struct ibcm_source){} };
	struct ibcm_listen *listen;
	struct ibcm_table table;
	struct ibcm_error error;
	struct ibcm_match match;
	char name[16];

	CHECK(!ibcm_table_module_init());
	ibcm_table_init(&table);
	for (unsigned int i = 0; i <= 4096; i++) {
		struct ibcm_term terms[IBCM_TERMS_FIXED] = {};
		struct ibcm_draft draft = { .terms = terms, .name = name, .spec.service_last = (1 << i / 256) - 1 };

		snprintf(name, sizeof(name), "%u", i);
		mask[0] = i;
		value[1] = i < 4096;
		ibcm_draft_add_data(&draft, value, mask);
		listen = ibcm_table_add(&table, &draft, &error);
	}
	model_counts.yields = 0;
	ibcm_table_query(&table, &query, &match);
	CHECK(match.winner.listen == listen && !model_counts.yields);
	query.may_sleep = true;
	ibcm_table_query(&table, &query, &match);
	CHECK(match.winner.listen == listen && model_counts.yields >= 4096 / IBCM_MASKS_MAX);
	ibcm_table_destroy(&table);
}

/* Many values under one mask, each at several priorities, so that the group has a shortcut. */
void model_crowd(u32 (*picker)(u32 bound), unsigned int steps)
{
	static struct ibcm_listen *listens[200][3];
	u8 value[IBCM_DATA_LEN] = {}, mask[IBCM_DATA_LEN] = { [40] = 0xff };
	struct ibcm_listen *added, **at;
	struct ibcm_table table;
	struct ibcm_error error;
	struct ibcm_match match;
	union ibcm_key key;
	char name[16];

	CHECK(!ibcm_table_module_init());
	ibcm_table_init(&table);
	while (steps--) {
		struct ibcm_term terms[IBCM_TERMS_FIXED] = {};
		struct ibcm_draft draft = { .terms = terms, .name = name };

		value[40] = picker(ARRAY_SIZE(listens));
		draft.spec.priority = picker(3);
		/* Every other value has listens of two entries. */
		draft.spec.service_last = value[40] % 2 * 2;
		draft.spec.audit = !draft.spec.priority;
		at = &listens[value[40]][draft.spec.priority];
		snprintf(name, sizeof(name), "%u", steps);
		ibcm_draft_add_data(&draft, value, mask);
		fail_nth = picker(8) ? 0 : 1 + picker(3);
		added = ibcm_table_add(&table, &draft, &error);
		fail_nth = 0;
		CHECK(PTR_ERR(added) == -ENOMEM || (*at ? PTR_ERR(added) == -EADDRINUSE : !IS_ERR(added)));
		if (*at)
			ibcm_table_del(&table, *at);
		*at = IS_ERR(added) ? NULL : added;

		value[40] = picker(ARRAY_SIZE(listens));
		at = listens[value[40]];
		ibcm_key_init(&key, value, &(struct ibcm_peer){}, 0);
		ibcm_table_query(&table, &(struct ibcm_query){ 0, &key, &(struct ibcm_source){} }, &match);
		CHECK(match.winner.listen == (at[2] ?: at[1]));
		CHECK(match.audit.listen == (match.winner.listen ? NULL : at[0]));
	}
	ibcm_table_destroy(&table);
	CHECK(!live);
}

void model_run(u32 (*picker)(u32 bound), unsigned int steps)
{
	struct ibcm_table table;

	pick = picker;
	by_groups = !pick(3);
	memset(rules, 0, sizeof(rules));
	CHECK(!ibcm_table_module_init());
	memset(members, 0, sizeof(members));
	CHECK(!ibcm_set_module_init());
	ibcm_groups_init(&groups, steps);
	ibcm_table_init(&table);
	while (steps--) {
		struct rule *rule = &rules[pick(SLOTS)];

		if (pick(3)) {
			look_up(&table);
		} else if (!pick(3 - by_groups)) {
			change_member(&members[pick(MEMBERS)]);
		} else if (!rule->present) {
			pick_rule(rule);
			add(&table, rule);
		} else {
			/* Half of them come straight back, so that the order of insertion changes. */
			del(&table, rule);
			if (pick(2))
				add(&table, rule);
		}
	}
	ibcm_groups_destroy(&groups);
	if (pick(2)) {
		for (struct rule *rule = rules; rule < rules + SLOTS; rule++)
			if (rule->present)
				del(&table, rule);
		CHECK(!live && !table.used && !table.entry_count && !table.audit_count &&
		      !table.group_count && !table.port_count && !memchr_inv(table.scopes, 0, sizeof(table.scopes)));
	}
	ibcm_table_destroy(&table);
	ibcm_table_module_exit();
	CHECK(!live);
}
