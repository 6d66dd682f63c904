// SPDX-License-Identifier: GPL-2.0
/* Rate limits, on connection requests and on queries: what counts as one attempt, and what as one source. */
#include "policy/listens.h"
#include "world.h"

#define HOST "192.0.2.100"

static void limit_to(u32 count, u16 period, u32 burst, struct ibcm_spec more)
{
	more.action = IBCM_ACTION_DROP;
	more.limit = count;
	more.limit_period = period;
	more.burst = burst;
	add_listen("slow", more, 0, 0);
}

static void limit_to_one_an_hour(u32 burst)
{
	limit_to(1, 3600, burst, (struct ibcm_spec){});
}

/* Send @count requests, whose IDs are @step apart if the first has one. Returns how many were over the limit. */
static unsigned int limited_among(unsigned int count, struct call model, u32 step)
{
	u64 before = counted(IBCM_COUNTER_CM_LIMITED);

	for (unsigned int i = 0; i < count; i++) {
		struct call call = model;

		call.id += i * step;
		CHECK(!ask(&call));
	}
	return counted(IBCM_COUNTER_CM_LIMITED) - before;
}

#define limited(count, ...) limited_among(count, (struct call){ __VA_ARGS__ }, 0)

static void a_repeat_is_charged_once(void)
{
	limit_to_one_an_hour(1);
	CHECK(limited(5, HOST, .id = 1) == 0 && limited(1, HOST) == 1);
	/* No sender makes more than 16 copies, so further ones are charged. */
	CHECK(limited(20, "192.0.2.120", .id = 1) == 4);
}

/* Timeout 10 is 4 ms, so that request's sender gave up long ago. Timeout 22 is 17 s. */
static void an_attempt_lasts_as_long_as_its_request_says(void)
{
	limit_to_one_an_hour(2);
	CHECK(!limited(1, HOST, .id = 1, .timeout = 10) && !limited(1, HOST, .id = 2, .timeout = 22));
	pass_ms(2500);
	CHECK(limited(1, HOST, .id = 1, .timeout = 10) && !limited(1, HOST, .id = 2, .timeout = 22));
}

static void a_request_that_is_retried_every_17_s_is_charged_once(void)
{
	limit_to_one_an_hour(1);
	for (int i = 0; i < 16; i++) {
		CHECK(!limited(1, HOST, .id = 1, .timeout = 22));
		pass_ms(17200);
	}
	CHECK(limited(1, HOST, .id = 2, .timeout = 22));
}

static void a_gid_or_a_further_lid_buys_no_allowance(void)
{
	limit_to_one_an_hour(1);
	CHECK(!limited(1, "fe80::1", 32) && limited(1, "fe80::2", 32) && limited(1, "2001:db8::1", 32));
	CHECK(limited(1, .lid = 35) && !limited(1, .lid = 36));
}

static void one_lid_in_two_subnets_has_two_allowances(void)
{
	limit_to_one_an_hour(2);
	CHECK(limited(3, .lid = 32) == 1 && limited(3, .lid = 32, .port = OTHER_IB) == 1);
}

static void each_address_has_its_own_allowance(void)
{
	limit_to_one_an_hour(1);
	CHECK(!limited(1, "2001:db8::100") && !limited(1, "2001:db8::101"));
	CHECK(!limited(1, "192.0.2.110") && !limited(1, "192.0.2.111"));
}

static void a_prefix_shares_one_allowance(void)
{
	limit_to(1, 3600, 1, (struct ibcm_spec){ .limit_prefix4 = 23, .limit_prefix6 = 64 });
	CHECK(!limited(1, "2001:db8::100") && limited(1, "2001:db8::8000:0:0:1") && !limited(1, "2001:db8:0:1::1"));
	CHECK(!limited(1, "192.0.2.110") && limited(1, "192.0.3.255") && !limited(1, "192.0.0.1"));
}

static unsigned int limited_wave(u32 first_id)
{
	return limited_among(30, (struct call){ HOST, .id = first_id }, 1);
}

static void only_requests_that_waited_get_more_than_the_burst(void)
{
	limit_to(1, 1, 1, (struct ibcm_spec){});
	CHECK(limited_wave(1000) == 29);
	pass_ms(5000);
	CHECK(limited_wave(2000) == 29);
	/* One is a repeat of the request that was admitted. Four have waited for their tokens. */
	CHECK(limited_wave(1000) == 25);
	CHECK(limited_wave(3000) == 30);
}

/* Send @count queries from the ports at @lid, @step further on, and so on. Returns how many were dropped. */
static unsigned int dropped(unsigned int count, u16 lid, u16 step)
{
	unsigned int passed = 0;

	for (unsigned int i = 0; i < count; i++)
		passed += query_sa((struct call){ .lid = lid + i * step });
	return count - passed;
}

static void the_total_takes_from_the_heaviest(void)
{
	set_limit((struct ibcm_mad_limit){ .rate.limit = 1000, .rate.burst = 1000, .rate.period = 3600, .rate.total = 100, .rate.total_period = 3600 });
	CHECK(dropped(500, 32, 0) >= 400);
	CHECK(dropped(20, 100, 4) == 0 && dropped(5, 32, 0) == 5);
	CHECK(dropped(100, 200, 4) >= 80);
}

static void a_thousand_small_bursts_lose_nothing(void)
{
	set_limit((struct ibcm_mad_limit){ .rate.limit = 1000, .rate.burst = 2000, .rate.period = 1, .rate.total = 20000, .rate.total_period = 1 });
	for (int round = 0; round < 8; round++)
		CHECK(!dropped(1000, 1000, 4));
}

static void many_flooders_cause_few_events(void)
{
	set_limit((struct ibcm_mad_limit){ .rate.limit = 1, .rate.burst = 1, .rate.period = 3600 });
	CHECK(dropped(4000, 1000, 1) == 3000 && deeds.events == 100);
	pass_ms(3000);
	CHECK(dropped(4000, 1000, 1) == 4000 && deeds.events == 130);
}

static void an_exemption_covers_the_whole_port(void)
{
	struct ibcm_member member = lids(41, 41);
	struct ibcm_error error;

	CHECK(!ibcm_groups_add(ibcm_groups(&world_config), "admins", &member, 1, &error));
	set_limit((struct ibcm_mad_limit){
		.rate.limit = 1, .rate.burst = 1, .rate.period = 3600,
		.host_count = 1, .hosts = { lids(45, 45) }, .group_count = 1, .groups = { ibcm_group_id("admins") },
	});
	CHECK(!dropped(8, 40, 1) && !dropped(8, 40, 1) && dropped(4, 48, 1) == 3);
}

static void a_limit_with_from_holds_beside_the_classes_own(void)
{
	set_limit((struct ibcm_mad_limit){ .for_hosts = true, .host_count = 1, .hosts = { lids(41, 41) } });
	set_limit((struct ibcm_mad_limit){ .rate.limit = 2, .rate.burst = 2, .rate.period = 3600, .for_hosts = true, .host_count = 1, .hosts = { lids(40, 51) } });
	CHECK(dropped(4, 40, 1) == 4 && dropped(4, 44, 1) == 2 && dropped(4, 52, 0) == 0);
	set_limit((struct ibcm_mad_limit){ .rate.limit = 1, .rate.burst = 1, .rate.period = 3600 });
	CHECK(dropped(4, 48, 1) == 3 && dropped(4, 52, 0) == 3);
}

int main(void)
{
	static const struct world_test tests[] = {
		TEST(a_repeat_is_charged_once),
		TEST(an_attempt_lasts_as_long_as_its_request_says),
		TEST(a_request_that_is_retried_every_17_s_is_charged_once),
		TEST(a_gid_or_a_further_lid_buys_no_allowance),
		TEST(one_lid_in_two_subnets_has_two_allowances),
		TEST(each_address_has_its_own_allowance),
		TEST(a_prefix_shares_one_allowance),
		TEST(only_requests_that_waited_get_more_than_the_burst),
		TEST(the_total_takes_from_the_heaviest),
		TEST(a_thousand_small_bursts_lose_nothing),
		TEST(many_flooders_cause_few_events),
		TEST(an_exemption_covers_the_whole_port),
		TEST(a_limit_with_from_holds_beside_the_classes_own),
	};

	return run_tests(tests, ARRAY_SIZE(tests));
}
