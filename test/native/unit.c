// SPDX-License-Identifier: GPL-2.0
/* The pure code's tests. Usage: unit [SEED] */
#include "match/table.h"
#include "model.h"
#include "mad/sa_record.h"

static u32 pick(u32 bound)
{
	return random() % bound;
}

static void matcher_agrees_with_the_reference(void)
{
	const struct model_counts *n = &model_counts;

	for (int round = 0; round < 75; round++)
		model_run(pick, 10 + round * round);
	printf("# %lu adds, %lu conflicts, %lu failed allocations, %lu lookups, %lu hits, %lu audits\n",
	       n->adds, n->conflicts, n->failed_allocations, n->lookups, n->hits, n->audits);
	printf("# %lu won through a group, %lu waited for a GUID\n", n->by_group, n->undecided);
	CHECK(n->by_group && n->undecided && n->undecided < n->lookups / 8);
	CHECK(n->conflicts && n->failed_allocations && n->audits && n->hits < n->lookups);
}

static void a_large_group_gives_its_best(void)
{
	model_crowd(pick, 50000);
}

static void every_class_and_method_is_classified(void)
{
	for (unsigned int i = 0; i < 256 * 256 * 2; i++) {
		u8 class = i >> 9, method = i >> 1, bit = i & 1;
		struct ib_mad_hdr hdr = {
			.mgmt_class = class, .method = method, .attr_mod = htobe32(0xfffffffe | bit),
		};
		bool send = method == 3, baseboard = send && class == 5;
		bool request = baseboard ? !bit : !send && method < 0x80 && method != 7;
		bool response = baseboard ? bit : method >= 0x80 || method == 7;

		CHECK((ibcm_mad_classify(&hdr) == IBCM_MAD_REQUEST) == request);
		CHECK((ibcm_mad_classify(&hdr) == IBCM_MAD_RESPONSE) == response);
		CHECK((ibcm_mad_classify(&hdr) == IBCM_MAD_NEITHER) == (send && !baseboard));
	}
}

static void sources_spread_over_all_targets(void)
{
	struct ibcm_spec spec = { .steer_first = 7001, .steer_span = 3 };
	struct ibcm_peer peer = { .gid = { [10] = 0xff, 0xff, 192, 0, 2 }, .has_gid = true };
	unsigned int counts[4] = {};

	for (int host = 0; host < 256; host++) {
		peer.gid[15] = host;
		counts[ibcm_spec_target(&spec, &peer) - 7001]++;
		counts[ibcm_spec_target(&spec, &(struct ibcm_peer){ .lid = host + 1 }) - 7001]++;
	}
	for (int i = 0; i < 4; i++)
		CHECK(counts[i] > 96 && counts[i] < 160);
}

static void a_bit_counts_only_for_its_fabric(void)
{
	struct ibcm_sa_caps ib = { IBCM_SA_TYPE_IB, 0xffff, 0x7ffffff }, opa = ib, none = {};

	opa.type = IBCM_SA_TYPE_OPA;
	CHECK(ibcm_sa_resolve(&ib, IBCM_FEATURE_LINK_WIDTH_2X, 0) == IBCM_SUPPORT_SUPPORTED);
	CHECK(ibcm_sa_resolve(&opa, IBCM_FEATURE_LINK_WIDTH_2X, 0) == IBCM_SUPPORT_UNSUPPORTED);
	CHECK(ibcm_sa_resolve(&ib, IBCM_FEATURE_OPA_PATH_RECORD, 0) == IBCM_SUPPORT_UNSUPPORTED);
	for (int feature = 0; feature < __IBCM_FEATURE_COUNT; feature++) {
		CHECK(ibcm_sa_resolve(&none, feature, 0) == IBCM_SUPPORT_UNKNOWN);
		CHECK(ibcm_sa_resolve(&ib, feature, 0) == IBCM_SUPPORT_SUPPORTED ||
		      ibcm_sa_resolve(&opa, feature, 0) == IBCM_SUPPORT_SUPPORTED);
	}
}

static u32 lifetime_s(u8 timeout, u8 retries)
{
	u8 req[IBCM_MAD_LEN] __attribute__((aligned(8))) = {
		[17] = IBCM_CM_REQ, [67] = timeout << 3, [75] = retries << 4,
	};

	return ibcm_cm_lifetime_ms((struct ib_mad_hdr *)req) / 1000;
}

/* Timeout 20 is 4.3 s, and 22 is 17.2 s. */
static void an_attempt_lasts_as_long_as_its_retries(void)
{
	CHECK(lifetime_s(20, 15) >= 15 * 4.3 && lifetime_s(20, 15) < 120);
	CHECK(lifetime_s(22, 15) >= 15 * 17.2 && lifetime_s(22, 3) < 120);
	CHECK(lifetime_s(0, 0) == 2 && lifetime_s(31, 15) == 15 * 60);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} tests[] = {
		{ "the matcher agrees with the reference", matcher_agrees_with_the_reference },
		{ "a large group gives its best", a_large_group_gives_its_best },
		{ "members are added all or none", model_batch },
		{ "a long search lets others run if it may sleep", model_long_search },
		{ "every class and method is classified", every_class_and_method_is_classified },
		{ "sources spread over all targets", sources_spread_over_all_targets },
		{ "an attempt lasts as long as its retries", an_attempt_lasts_as_long_as_its_retries },
		{ "a bit counts only for its fabric", a_bit_counts_only_for_its_fabric },
	};
	unsigned int seed = argc > 1 ? atoi(argv[1]) : 1;

	srandom(seed);
	printf("TAP version 13\n1..%zu\n# seed %u\n", ARRAY_SIZE(tests), seed);
	for (unsigned int i = 0; i < ARRAY_SIZE(tests); i++) {
		tests[i].run();
		printf("ok %u - %zu-bit words: %s\n", i + 1, sizeof(long) * 8, tests[i].name);
	}
	return 0;
}
