// SPDX-License-Identifier: GPL-2.0
/*
 * Two threads use the table of connections at once, each through a device of its own. What holds
 * across devices must stay exact. ThreadSanitizer fails a test for any access that no lock orders.
 */
#include <pthread.h>
#include <sched.h>

#include "conn/select.h"
#include "world.h"

#define HOST "192.0.2.100"
#define OTHER "192.0.2.101"
#define CALLS 1000

static const enum world_port port_of_thread[] = { ROCE, OTHER_ROCE };
static struct call calls[2][CALLS];
static unsigned int made[2];

/* Both threads are on one CPU, so this does not depend on the machine's having two to spare. */
void let_other_thread_run(void)
{
	static __thread unsigned int seed;

	seed += thread_index;
	if (!(rand_r(&seed) % 3))
		sched_yield();
}

/* Both threads leave this at nearly the same moment. It orders nothing, so it hides no race from the sanitizer. */
static void line_up(void)
{
	static unsigned int steps[2];
	unsigned int step = READ_ONCE(steps[thread_index]) + 1;

	WRITE_ONCE(steps[thread_index], step);
	while (READ_ONCE(steps[!thread_index]) < step)
		sched_yield();
}

static void *second_thread(void *run)
{
	thread_index = 1;
	((void (*)(void))run)();
	return NULL;
}

static void on_both(void (*run)(void))
{
	pthread_t second;

	CHECK(!pthread_create(&second, NULL, second_thread, run));
	run();
	CHECK(!pthread_join(second, NULL));
}

static struct call *own_call(unsigned int i, const char *host)
{
	calls[thread_index][i] = (struct call){ host, .port = port_of_thread[thread_index] };
	return &calls[thread_index][i];
}

static void destroy_all(void)
{
	for (unsigned int i = 0; i < CALLS; i++)
		destroy(&calls[thread_index][i]);
}

static void check_that_all_can_go(void)
{
	on_both(destroy_all);
	CHECK(!ibcm_conn_gauges().records && !ibcm_conn_gauges().established);
}

static void race_as_hosts(void)
{
	char host[32];

	for (unsigned int i = 0; i < CALLS; i++) {
		sprintf(host, "2001:db8::%x", i);
		line_up();
		made[thread_index] += establish(own_call(i, host));
	}
}

static void of_two_requests_for_the_last_place_one_gets_it(void)
{
	add_listen("one", (struct ibcm_spec){ .max_connections = 1 }, 0, 0);
	on_both(race_as_hosts);
	for (unsigned int i = 0; i < CALLS; i++)
		CHECK(!calls[0][i].cm_id.device != !calls[1][i].cm_id.device);
	CHECK(made[0] + made[1] == CALLS && deeds.rejects == CALLS);
	check_that_all_can_go();
}

static u64 guid_in(const struct call *call)
{
	return get_unaligned_be64((const u8 *)&call->packet.mad + IBCM_REQ_GUID);
}

/* All requests here have the GUID 0. */
static void race_with_numbers(void)
{
	for (unsigned int i = 0; i < CALLS; i++) {
		struct call *call = own_call(i, thread_index ? HOST : OTHER);

		call->id = 1 + i;
		line_up();
		CHECK(establish(call));
	}
}

static void of_two_hosts_with_the_same_numbers_one_gets_an_alias(void)
{
	on_both(race_with_numbers);
	for (unsigned int i = 0; i < CALLS; i++)
		CHECK(!guid_in(&calls[0][i]) != !guid_in(&calls[1][i]));
	check_that_all_can_go();
}

static _Atomic unsigned int established[2];

/* Each thread also plays a stranger, and the peer itself, for the other's connections. */
static void connect_and_meddle(void)
{
	enum world_port own = port_of_thread[thread_index];

	for (unsigned int i = 0; i < CALLS; i++) {
		enum ibcm_cm_attr attr = i % 2 ? IBCM_CM_DREQ : IBCM_CM_REJ;

		CHECK(establish(own_call(i, HOST)));
		established[thread_index] = i + 1;
		line_up();
		CHECK(established[!thread_index] > i);
		CHECK(!send_message((struct call){ OTHER, .port = own }, attr, &calls[!thread_index][i]));
		CHECK(send_message((struct call){ HOST, .port = own }, attr, &calls[!thread_index][i]));
	}
}

static void a_connection_is_guarded_on_every_device(void)
{
	on_both(connect_and_meddle);
	CHECK(counted(IBCM_COUNTER_CM_STRANGER) == 2 * CALLS);
	check_that_all_can_go();
}

static void connect_or_walk(void)
{
	struct ibcm_selection others = { .from = address(OTHER), .by_source = true };
	struct ibcm_view view;

	for (unsigned int i = 0; i < CALLS; i++) {
		struct ibcm_view_cursor cursor = {};
		unsigned int count = 0;

		line_up();
		CHECK(establish(own_call(i, HOST)));
		destroy(&calls[thread_index][i]);
		if (i % 20 != thread_index)
			continue;
		while (ibcm_select_next(&others, &cursor, &view))
			count++;
		CHECK(count == 40);
	}
}

static void a_walk_finds_each_connection_once_while_others_come_and_go(void)
{
	static struct call staying[40];

	for (unsigned int i = 0; i < ARRAY_SIZE(staying); i++) {
		staying[i] = (struct call){ OTHER, .port = port_of_thread[i % 2] };
		CHECK(establish(&staying[i]));
	}
	on_both(connect_or_walk);
	CHECK(ibcm_conn_gauges().records == ARRAY_SIZE(staying));
}

int main(void)
{
	static const struct world_test tests[] = {
		TEST(of_two_requests_for_the_last_place_one_gets_it),
		TEST(of_two_hosts_with_the_same_numbers_one_gets_an_alias),
		TEST(a_connection_is_guarded_on_every_device),
		TEST(a_walk_finds_each_connection_once_while_others_come_and_go),
	};
	cpu_set_t one = {};

	CPU_SET(sched_getcpu(), &one);
	CHECK(!sched_setaffinity(0, sizeof(one), &one));
	return run_tests(tests, ARRAY_SIZE(tests));
}

/* The first race ends the test. */
const char *__tsan_default_options(void)
{
	return "halt_on_error=1";
}
