// SPDX-License-Identifier: GPL-2.0
/* The table of connections: its states, its deadlines and its limits, and that all users of the judge agree. */
#include "conn/select.h"
#include "host/bans.h"
#include "world.h"

#define HOST "192.0.2.100"
#define OTHER "192.0.2.101"

static struct call calls[1300];

static unsigned int listed(struct ibcm_selection selection)
{
	struct ibcm_view_cursor cursor = {};
	struct ibcm_view view;
	unsigned int count = 0;

	while (ibcm_select_next(&selection, &cursor, &view))
		count++;
	return count;
}

static struct ibcm_selection of(const char *host)
{
	return (struct ibcm_selection){ .from = address(host), .by_source = true };
}

static void ban(struct ibcm_member hosts, u64 ms)
{
	struct ibcm_error error;

	ibcm_ban_set_left(&hosts, ms);
	CHECK(!ibcm_ban(&ibcm_bans, &hosts, &(struct ibcm_ban_terms){ "" }, 1, &error));
}

/* Its sender repeats it for 86 s. */
static void a_request_without_an_answer_is_listed_while_it_is_repeated(void)
{
	struct call call = { HOST };

	CHECK(ask(&call));
	deliver(&call);
	pass_ms(80000);
	CHECK(listed(of(HOST)) == 1);
	pass_ms(8000);
	CHECK(!listed(of(HOST)) && ibcm_conn_gauges().records == 1);
	CHECK(reply(&call) && listed(of(HOST)) == 1);
	destroy(&call);
	CHECK(!ibcm_conn_gauges().records);
}

static void a_request_that_never_reaches_ib_cm_goes_after_a_minute(void)
{
	struct call call = { HOST };

	CHECK(ask(&call));
	pass_ms(59000);
	CHECK(!listed(of(HOST)) && ibcm_conn_gauges().records == 1);
	pass_ms(3000);
	CHECK(!ibcm_conn_gauges().records);
}

static void no_deadline_ends_a_connection(void)
{
	struct call established = { HOST }, unconfirmed = { HOST };

	CHECK(establish(&established) && ask(&unconfirmed));
	deliver(&unconfirmed);
	CHECK(reply(&unconfirmed));
	pass_ms(3600 * 1000);
	CHECK(listed(of(HOST)) == 2 && !deeds.dreqs_to_self && !deeds.dreqs_to_peer);
}

static void an_application_that_holds_on_is_told_again_each_minute(void)
{
	struct ibcm_selection host = of(HOST);
	struct call call = { HOST };
	unsigned int told;

	CHECK(establish(&call) && ibcm_end_selected(&host) == 1);
	pass_ms(10000);
	told = deeds.dreqs_to_self;
	CHECK(told == 8 && !ibcm_conn_gauges().ending && !listed(host) && counted(IBCM_COUNTER_CONN_ENDED) == 1);
	pass_ms(50000);
	CHECK(deeds.dreqs_to_self == told);
	pass_ms(70000);
	CHECK(deeds.dreqs_to_self == told + 2);
	CHECK(!send_message((struct call){ HOST }, IBCM_CM_DREP, &call));
	destroy(&call);
	CHECK(!ibcm_conn_gauges().records && counted(IBCM_COUNTER_CONN_ENDED) == 1);
}

static void a_silent_peer_is_remembered_for_a_minute(void)
{
	struct ibcm_selection host = of(HOST);
	struct call call = { HOST };

	CHECK(establish(&call) && ibcm_end_selected(&host) == 1);
	pass_ms(20);
	destroy(&call);
	pass_ms(50000);
	CHECK(deeds.dreqs_to_peer == 8 && !listed(host) && listed((struct ibcm_selection){ .ended = true }) == 1);
	pass_ms(20000);
	CHECK(!ibcm_conn_gauges().records);
}

static void a_ban_lasts_as_long_as_it_says(void)
{
	ban(address(HOST), 24 * 3600 * 1000 / 10);
	pass_ms(24 * 3600 * 1000 / 10 - 1000);
	CHECK(!ask(&(struct call){ HOST }) && deeds.last_reason == IBCM_REJ_CONSUMER && ask(&(struct call){ OTHER }));
	pass_ms(2000);
	CHECK(ask(&(struct call){ HOST }));
	pass_ms(11000);
	CHECK(!ibcm_bans_exist() && deeds.events == 2);
}

/* With an LMC of 2, the LIDs from 32 to 35 are one port. Whatever counts or guards must see that. */
static void a_port_is_one_host_to_every_part(void)
{
	struct call first = { .lid = 32 }, second = { "fe80::9", 35 };

	add_listen("few", (struct ibcm_spec){ .max_connections = 2 }, 0, 0);
	CHECK(establish(&first) && establish(&second));
	CHECK(!ask(&(struct call){ .lid = 33 }) && deeds.last_reason == IBCM_REJ_NO_RESOURCES);
	CHECK(establish(&(struct call){ .lid = 36 }) && establish(&(struct call){ .lid = 32, .port = OTHER_IB }));
	CHECK(send_message((struct call){ "fe80::7", 34 }, IBCM_CM_DREQ, &first));
	CHECK(!send_message((struct call){ .lid = 36 }, IBCM_CM_DREQ, &first));
	CHECK(!send_message((struct call){ .lid = 32, .port = OTHER_IB }, IBCM_CM_DREQ, &first));
	ban(lids(34, 34), 0);
	/* A rule's LID is for every subnet. */
	CHECK(listed((struct ibcm_selection){ .from = lids(34, 34), .by_source = true }) == 3);
	CHECK(listed((struct ibcm_selection){ .banned = true }) == 3);
}

static void a_ban_by_guid_waits_for_the_sa_and_one_by_lid_does_not(void)
{
	ban((struct ibcm_member){ { 0, 0x99 }, { 0, 0x99 }, .kind = IBCM_MEMBER_KIND_GUID }, 0);
	ban(lids(40, 40), 0);
	CHECK(!ask(&(struct call){ .lid = 32 }) && deeds.sa_queries == 1 && !deeds.rejects);
	CHECK(!ask(&(struct call){ .lid = 40 }) && deeds.sa_queries == 1 && deeds.rejects == 1);
	world_guids[32] = 0x98;
	world_guids[36] = 0x99;
	CHECK(ask(&(struct call){ .lid = 32 }) && !ask(&(struct call){ .lid = 32, .path_lid = 36 }));
	CHECK(counted(IBCM_COUNTER_CM_BANNED) == 2 && counted(IBCM_COUNTER_CM_UNKNOWN_SOURCE) == 1);
}

/* One address on two VLANs, and one LID in two partitions. */
static void a_host_on_another_network_is_another_host_to_every_part(void)
{
	static const struct call networks[][2] = {
		{ { HOST, .via = 100 }, { HOST, .via = 200 } },
		{ { HOST }, { HOST, .via = 300 } },
		{ { .lid = 32, .via = 0x8001 }, { .lid = 32, .via = 0x8002 } },
	};

	add_listen("one", (struct ibcm_spec){ .max_connections = 1 }, 0, 0);
	for (unsigned int i = 0; i < ARRAY_SIZE(networks); i++) {
		struct call *own = &calls[2 * i], *other = own + 1, again = networks[i][0];
		struct ibcm_member host = again.lid ? lids(32, 32) : address(HOST);

		*own = networks[i][0];
		*other = networks[i][1];
		CHECK(establish(own) && establish(other) && !ask(&again) && deeds.last_reason == IBCM_REJ_NO_RESOURCES);
		CHECK(!send_message(networks[i][1], IBCM_CM_DREQ, own) && send_message(networks[i][0], IBCM_CM_DREQ, own));
		host.vlan_pkey = other->via;
		ban(host, 0);
		CHECK(listed((struct ibcm_selection){ .banned = true }) == i + 1);
		again = networks[i][0];
		again.service = 9000;
		CHECK(ask(&again));
		again = networks[i][1];
		again.service = 9000;
		CHECK(!ask(&again) && counted(IBCM_COUNTER_CM_BANNED) == i + 1);
	}
}

/* rdma_cm chooses the listener by the P_Key in the request, which nothing on the way has checked. */
static void a_request_cannot_name_another_partition(void)
{
	CHECK(ask(&(struct call){ .lid = 32, .via = 0x8002, .own_pkey = 0x8001 }));
	add_via_listen("red", IBCM_ACTION_ACCEPT, 0x8001);
	CHECK(!ask(&(struct call){ .lid = 32, .via = 0x8002, .own_pkey = 0x8001 }));
	CHECK(!ask(&(struct call){ .lid = 32, .via = 0x8001, .own_pkey = 0x8002 }));
	CHECK(counted(IBCM_COUNTER_CM_PATH_REFUSED) == 2);
	/* A limited member is in the partition too. */
	CHECK(ask(&(struct call){ .lid = 32, .via = 0x8001, .own_pkey = 1 }) && counted(IBCM_COUNTER_CM_ACCEPTED) == 1);
}

static void a_driver_that_hides_vlans_fails_closed(void)
{
	struct ibcm_member host = address(OTHER);

	hide_vlans();
	CHECK(ask(&(struct call){ HOST }));
	add_via_listen("red", IBCM_ACTION_DROP, 100);
	CHECK(!ask(&(struct call){ HOST }) && counted(IBCM_COUNTER_CM_UNKNOWN_VIA) == 1);
	CHECK(ask(&(struct call){ OTHER, .service = 9000 }) && ask(&(struct call){ .lid = 32 }));
	host.vlan_pkey = 100;
	ban(host, 0);
	CHECK(!ask(&(struct call){ OTHER, .service = 9000 }));
}

/* Connect every pair of sender and path, then add rules. Eviction must pick just the pairs that are now refused. */
static void eviction_picks_what_a_new_request_would_be_refused_for(void)
{
	const unsigned int hosts = 16;
	unsigned int i, refused = 0;
	char name[16];

	for (i = 0; i < hosts * hosts; i++) {
		calls[i] = (struct call){ .lid = 4 + i / hosts * 4, .path_lid = 4 + i % hosts * 4, .service = 7000 + i };
		CHECK(establish(&calls[i]));
	}
	for (i = 0; i < 24; i++) {
		u32 lid = 4 + random() % hosts * 4, service = 7000 + random() % 256;
		static const u8 actions[] = { IBCM_ACTION_ACCEPT, IBCM_ACTION_DROP, IBCM_ACTION_REJECT };
		u8 action = actions[i % 3];

		sprintf(name, "l%u", i);
		add_listen(name, (struct ibcm_spec){
			.service_first = service, .service_last = service + random() % 128, .priority = i, .action = action,
			.reject_reason = action == IBCM_ACTION_REJECT ? IBCM_REJ_CONSUMER : 0, .audit = i % 8 == 7,
		}, lid, lid + random() % 16);
	}
	ban(lids(9, 9), 0);
	for (i = 0; i < hosts * hosts; i++) {
		struct ibcm_selection one = { .service_first = 7000 + i, .service_last = 7000 + i, .by_service = true };
		struct ibcm_selection by_listens = one, by_bans = one;
		struct call again = { .lid = calls[i].lid, .path_lid = calls[i].path_lid, .service = 7000 + i };
		bool evicted;

		by_listens.refused = true;
		by_bans.banned = true;
		evicted = listed(by_listens) || listed(by_bans);
		CHECK(ask(&again) == !evicted);
		refused += evicted;
	}
	printf("# %u of %u refused, %llu for their path\n", refused, i, counted(IBCM_COUNTER_CM_PATH_REFUSED));
	CHECK(refused > i / 4 && refused < i * 3 / 4 && counted(IBCM_COUNTER_CM_PATH_REFUSED));
}

/* Hosts connect and leave in any order. The oracle is a plain count of each one's connections. */
static void max_connections_counts_what_is_connected(void)
{
	static const char *const hosts[] = { HOST, OTHER, "2001:db8::1" };
	const unsigned int max = 4, slots = 30;
	unsigned int connected[ARRAY_SIZE(hosts)] = {}, refused = 0;

	add_listen("few", (struct ibcm_spec){ .max_connections = max }, 0, 0);
	for (int step = 0; step < 20000; step++) {
		unsigned int slot = random() % slots, host = slot % ARRAY_SIZE(hosts);
		struct call *call = &calls[slot];
		bool made;

		if (call->cm_id.device) {
			destroy(call);
			*call = (struct call){};
			connected[host]--;
			continue;
		}
		*call = (struct call){ hosts[host], .service = 7000 + random() % 3 };
		made = establish(call);
		CHECK(made == (connected[host] < max));
		connected[host] += made;
		refused += !made;
		CHECK(ibcm_conn_gauges().records == connected[0] + connected[1] + connected[2]);
	}
	CHECK(refused > 1000);
}

int main(void)
{
	static const struct world_test tests[] = {
		TEST(a_request_without_an_answer_is_listed_while_it_is_repeated),
		TEST(a_request_that_never_reaches_ib_cm_goes_after_a_minute),
		TEST(no_deadline_ends_a_connection),
		TEST(an_application_that_holds_on_is_told_again_each_minute),
		TEST(a_silent_peer_is_remembered_for_a_minute),
		TEST(a_ban_lasts_as_long_as_it_says),
		TEST(max_connections_counts_what_is_connected),
		TEST(a_port_is_one_host_to_every_part),
		TEST(a_ban_by_guid_waits_for_the_sa_and_one_by_lid_does_not),
		TEST(a_host_on_another_network_is_another_host_to_every_part),
		TEST(a_request_cannot_name_another_partition),
		TEST(a_driver_that_hides_vlans_fails_closed),
		TEST(eviction_picks_what_a_new_request_would_be_refused_for),
	};

	return run_tests(tests, ARRAY_SIZE(tests));
}
