// SPDX-License-Identifier: GPL-2.0
/* Everything that parses bytes from the wire, on buffers of exactly the promised size. */
#include "match/key.h"
#include "mad/paths.h"
#include "model.h"
#include "mad/sa_record.h"

static void cm(struct ib_mad_hdr *mad)
{
	struct ibcm_refusal sent = { IBCM_REJ_CONSUMER, (u8 *)mad, IBCM_REJECT_DATA_MAX }, seen;
	u64 out[IBCM_MAD_LEN / 8], service = ibcm_cm_service(mad);
	struct ibcm_cm_message request;
	union ibcm_key before, after;

	if (ibcm_cm_parse_refusal(mad, &seen))
		CHECK(seen.data + seen.data_len == (u8 *)mad + IBCM_MAD_LEN);
	ibcm_cm_parse(&request, mad);
	if (!request.is_request)
		return;
	ibcm_key_init(&before, request.data, &(struct ibcm_peer){}, 0);
	ibcm_cm_stash_service(mad, ~service);
	ibcm_key_init(&after, request.data, &(struct ibcm_peer){}, 0);
	CHECK(ibcm_cm_stashed_service(mad) == ~service && ibcm_cm_service(mad) == service);
	CHECK(!memcmp(&before, &after, sizeof(after)));

	ibcm_cm_build_refusal((u8 *)out, mad, &sent);
	CHECK(ibcm_cm_parse_refusal((void *)out, &seen) && !memcmp(seen.data, mad, seen.data_len));
}

/* Whatever a REQ says, it has an end, and on RoCE that is the address in its primary path. */
static void ends(const struct ib_mad_hdr *mad, size_t choice)
{
	struct ibcm_source source = {
		.peer = { .lid = 5, .has_gid = choice / 24 % 2 },
		.subnet = { .id = choice % 3, .lmc = choice / 3 % 8, .opa = choice % 3 == 2 },
	};
	struct ibcm_cm_path found[IBCM_CM_PATHS_MAX];
	unsigned int count = ibcm_cm_paths(mad, &source, found);
	struct ibcm_cm_message message;

	ibcm_cm_parse(&message, mad);
	CHECK(!message.data || message.data + IBCM_DATA_LEN <= (const u8 *)mad + IBCM_MAD_LEN);
	CHECK(!count == !(ibcm_cm_is(mad, IBCM_CM_REQ) || ibcm_cm_is(mad, IBCM_CM_LAP)));
	if (ibcm_cm_is(mad, IBCM_CM_REQ) && !ibcm_on_subnet(&source))
		CHECK(!memcmp(found[0].peer.gid, (const u8 *)mad + 80, 16));
	CHECK(ibcm_cm_lifetime_ms(mad) >= 2000 && ibcm_cm_lifetime_ms(mad) <= 15 * 60 * 1000);
}

static void sa(struct ib_mad_hdr *mad, size_t len)
{
	enum ibcm_feature feature = len % __IBCM_FEATURE_COUNT;
	struct ibcm_sa_caps before, after;
	struct ibcm_node_record node;
	struct ibcm_path paths[3];

	for (size_t i = 0; !ibcm_sa_parse_node(mad, len, i, &node); i++)
		CHECK(i < len && strlen(node.description) <= IBCM_DESCRIPTION_LEN);
	CHECK(ibcm_sa_parse_paths(mad, len, paths, ARRAY_SIZE(paths)) <= (int)ARRAY_SIZE(paths));
	if (ibcm_sa_parse_caps(mad, len, &before))
		return;
	ibcm_sa_clear_feature(mad, feature);
	CHECK(!ibcm_sa_parse_caps(mad, len, &after));
	for (int other = 0; other < __IBCM_FEATURE_COUNT; other++)
		CHECK(ibcm_sa_resolve(&after, other, 0) ==
		      ibcm_sa_resolve(&before, other, other == feature ? IBCM_SA_POLICY_DENY : 0));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	void *whole = calloc(1, IBCM_MAD_LEN), *exact = malloc(size);

	cm(memcpy(whole, data, min(size, IBCM_MAD_LEN)));
	ends(whole, size);
	if (size >= sizeof(struct ib_mad_hdr))
		sa(memcpy(exact, data, size), size);
	free(whole);
	free(exact);
	return 0;
}
