// SPDX-License-Identifier: GPL-2.0
/* The automatic limit, between made-up clients that retry as the kernel's do and a made-up SA. Times are microseconds. */
#include <sys/wait.h>
#include <unistd.h>

#include "world.h"

#define TICK		20
#define MS		1000
#define SECOND		1000000
#define RETRY_GAP	(100 * MS)
#define TRIES		11
#define MOST		400000
#define PATH		0x35
#define TABLE		0x11
#define JOIN		0x38
#define UNKNOWN		0x77	/* the SA never answers it */

struct client {
	u16 lid, ports;		/* its queries come in turn from so many */
	u16 attr;
	u32 gap;
	bool once;		/* it does not retry */
	u32 burst;		/* it sends so many at a time */
	u8 ignored_percent;	/* of its queries, which the SA drops in silence */
	/* What has become of its queries since the last recount(). */
	u32 asked, answered;
	u32 useful;		/* answers that came in time, to older queries too, while it was asking */
	u64 delays, longest;
	u64 next;
};

static struct attempt {
	struct client *client;
	u64 began;
	u16 lid;
	u8 tries;
	bool answered, ignored;
} attempts[MOST];

struct dispatcher {
	u32 queue[MOST * TRIES], head, tail;
	struct { u32 attempt; u64 until; } threads[8];
};

/* As in OpenSM, Sets have a dispatcher of their own, with one thread. */
static struct dispatcher queries, sets;
static struct {
	unsigned int thread_count;
	u32 cost;
	bool stopped;
	unsigned int seed;	/* its own, so that the clients do the same whatever it is asked */
} sa = { .thread_count = 1, .cost = MS };

static struct client clients[6];
static u32 attempt_count = 1, due[TRIES], first_counted;
static u64 clock_us;

static struct call call_of(u32 i)
{
	return (struct call){ .lid = attempts[i].lid, .id = i, .service = attempts[i].client->attr };
}

static void transmit(u32 i)
{
	struct dispatcher *dispatcher = attempts[i].client->attr == JOIN ? &sets : &queries;

	attempts[i].tries++;
	if (query_sa(call_of(i)) && !attempts[i].ignored)
		dispatcher->queue[dispatcher->tail++] = i;
}

static void begin(struct client *client)
{
	CHECK(attempt_count < MOST);
	attempts[attempt_count] = (struct attempt){ client, clock_us, client->lid + 4 * (random() % (client->ports ?: 1)) };
	attempts[attempt_count].ignored = client->attr == UNKNOWN || random() % 100 < client->ignored_percent;
	client->asked += !attempts[attempt_count].ignored;
	transmit(attempt_count++);
}

static void retry(void)
{
	for (u32 try = 1, *i = due + 1; try < TRIES; try++, i++)
		for (*i = *i ?: 1; *i < attempt_count && attempts[*i].began + try * RETRY_GAP <= clock_us; ++*i)
			if (!attempts[*i].answered && !attempts[*i].client->once)
				transmit(*i);
}

static void finish(u32 i)
{
	struct attempt *attempt = &attempts[i];
	u64 delay = clock_us - attempt->began;

	answer_sa(call_of(i));
	attempt->client->useful += !attempt->answered && delay < TRIES * RETRY_GAP && attempt->client->gap;
	if (!attempt->answered && delay < TRIES * RETRY_GAP && i >= first_counted) {
		attempt->client->answered++;
		attempt->client->delays += delay;
		attempt->client->longest = max(attempt->client->longest, delay);
	}
	attempt->answered = true;
}

static u32 cost_of(u16 attr)
{
	return sa.cost * (attr == TABLE ? 20 : 1);
}

static void serve(struct dispatcher *dispatcher, unsigned int thread_count)
{
	for (unsigned int i = 0; !sa.stopped && i < thread_count; i++) {
		typeof(*dispatcher->threads) *thread = &dispatcher->threads[i];

		if (thread->attempt && thread->until > clock_us)
			continue;
		if (thread->attempt)
			finish(thread->attempt);
		thread->attempt = dispatcher->head < dispatcher->tail ? dispatcher->queue[dispatcher->head++] : 0;
		if (thread->attempt) {
			u32 cost = cost_of(attempts[thread->attempt].client->attr);

			thread->until = clock_us + cost / 2 + rand_r(&sa.seed) % cost;
		}
	}
}

static void run(u64 us)
{
	for (u64 end = clock_us + us; clock_us < end; clock_us += TICK, usleep_range(TICK, 2 * TICK)) {
		for (struct client *client = clients; client < clients + ARRAY_SIZE(clients); client++)
			for (client->next = max(client->next, clock_us); client->gap && client->next < clock_us + TICK;
			     client->next += client->gap / 2 + random() % client->gap)
				for (u32 i = 0; i < (client->burst ?: 1); i++)
					begin(client);
		retry();
		serve(&queries, sa.thread_count);
		serve(&sets, 1);
	}
}

static void recount(void)
{
	first_counted = attempt_count;
	for (struct client *client = clients; client < clients + ARRAY_SIZE(clients); client++)
		client->asked = client->answered = client->useful = client->delays = 0;
}

/* Count for so long, and let the last queries come to their end. */
static void count_for(u64 us)
{
	u32 gaps[ARRAY_SIZE(clients)] = {};

	recount();
	run(us);
	for (int i = 0; i < ARRAY_SIZE(clients); i++)
		swap(gaps[i], clients[i].gap);
	run(2 * SECOND);
	for (int i = 0; i < ARRAY_SIZE(clients); i++)
		swap(gaps[i], clients[i].gap);
}

static u64 dropped(void)
{
	return counted(IBCM_COUNTER_MAD_LIMITED);
}

/* Returns the delay of the idle server for the quiet client. */
static u64 start_quietly(bool audit)
{
	set_limit((struct ibcm_mad_limit){ .rate.automatic = true, .rate.audit = audit });
	clients[0] = (struct client){ 32, .attr = PATH, .gap = 100 * MS, .once = true };
	count_for(2 * SECOND);
	return clients[0].delays / clients[0].answered;
}

static void it_drops_nothing_while_the_server_keeps_up(void)
{
	start_quietly(false);
	clients[1] = (struct client){ 100, .attr = PATH };
	for (int round = 0; round < 5; round++) {
		recount();
		for (int i = 0; i < 500; i++)
			begin(&clients[1]);
		run(1500 * MS);
		CHECK(clients[1].answered == 500);
	}
	clients[1].gap = 1100;
	count_for(10 * SECOND);
	CHECK(clients[1].answered == clients[1].asked && !dropped());
}

/* Each client has a steady stream or bursts, of paths, tables, joins or queries that get no answer. */
static void draw_mix(void)
{
	static const u16 attrs[] = { PATH, PATH, TABLE, TABLE, JOIN, UNKNOWN };

	sa.thread_count = 1 << random() % 4;
	sa.cost = 500 << random() % 4;
	for (int i = 0; i < ARRAY_SIZE(clients); i++) {
		struct client *client = &clients[i];
		u16 attr = attrs[random() % ARRAY_SIZE(attrs)];
		u32 cost = cost_of(attr) / (attr == JOIN ? 1 : sa.thread_count);

		*client = (struct client){ 100 + 1000 * i, 1 << 3 * (random() % 3), attr };
		client->ignored_percent = random() % 4 ? 0 : random() % 100;
		if (random() % 3) {
			client->gap = cost * (2 + random() % 40);
		} else {
			client->gap = (2 + random() % 6) * SECOND;
			client->burst = random() % (SECOND / cost);
			client->burst = 1 + client->burst / (1 + random() % 3);
			client->next = clock_us + random() % client->gap;
		}
	}
}

/* In a process of its own, so that both runs of a mix start from the same state. SHOW=1 prints the mix. */
static bool all_are_answered(unsigned int seed, bool audit)
{
	int status, lost = 0;

	fflush(stdout);
	if (!fork()) {
		set_limit((struct ibcm_mad_limit){ .rate.automatic = true, .rate.audit = audit });
		srandom(seed);
		draw_mix();
		count_for(8 * SECOND);
		for (struct client *client = clients; client < clients + ARRAY_SIZE(clients); client++)
			lost += client->asked - client->answered;
		for (struct client *c = clients; getenv("SHOW") && c < clients + ARRAY_SIZE(clients); c++)
			printf("# audit %d, %u threads, %u us: 0x%x from %u ports, %u every %u us: %u of %u, within %llu us\n", audit,
			       sa.thread_count, sa.cost, c->attr, c->ports, c->burst ?: 1, c->gap, c->answered, c->asked, c->longest);
		fflush(stdout);
		_exit(!!lost);
	}
	wait(&status);
	CHECK(WIFEXITED(status));
	return !status;
}

static void what_is_answered_with_no_limit_is_answered_with_auto(void)
{
	unsigned int first = atoi(getenv("SEED") ?: "1"), mixes = atoi(getenv("MIXES") ?: "40");
	unsigned int coped = 0, harmed = 0, saved = 0;

	for (unsigned int seed = first; seed < first + mixes; seed++) {
		bool without = all_are_answered(seed, true), with = all_are_answered(seed, false);

		coped += without;
		saved += with && !without;
		if (without && !with)
			printf("# mix %u loses queries only with auto (%u so far)\n", seed, ++harmed);
	}
	printf("# of %u mixes, %u lose nothing with no limit, and %u more with auto\n", mixes, coped, saved);
	CHECK(!harmed && 4 * coped > mixes && saved);
}

/* These clients do not retry, so one dropped query would show. */
static void a_join_overtakes_no_query(void)
{
	start_quietly(false);
	clients[0] = (struct client){ 32, .attr = JOIN, .gap = 50 * MS, .once = true };
	clients[1] = (struct client){ 100, .attr = TABLE, .gap = 2 * SECOND, .once = true, .burst = 24 };
	count_for(16 * SECOND);
	CHECK(!dropped() && clients[1].answered == clients[1].asked);
	clients[1] = (struct client){ 100, .attr = TABLE, .gap = 2 * MS };
	run(3 * SECOND);
	CHECK(server_state().queue <= 4);
}

static void a_floods_start_costs_a_quiet_port_less_than_a_second(void)
{
	start_quietly(false);
	clients[1] = (struct client){ 100, .attr = TABLE, .gap = 2 * MS };
	count_for(3 * SECOND);
	printf("# it waits %llu us at most\n", clients[0].longest);
	CHECK(clients[0].answered == clients[0].asked && clients[0].longest < SECOND);
}

static void burst(u16 attr, int count)
{
	clients[1] = (struct client){ 100, .attr = attr };
	recount();
	while (count--)
		begin(&clients[1]);
}

/* From single queries, the server seems eight times as slow as it is. */
static void a_burst_for_many_threads_loses_nothing(void)
{
	sa.thread_count = 8;
	start_quietly(false);
	burst(PATH, 7000);
	run(2 * SECOND);
	CHECK(clients[1].answered == 7000);
}

/* Retries come in the same order each time, so the same ignored queries would take the room each time. */
static void nor_does_one_that_is_mostly_ignored(void)
{
	sa.thread_count = 8;
	start_quietly(false);
	clients[0] = (struct client){ 32, .attr = PATH, .gap = MS };
	clients[1] = (struct client){ 100, .attr = PATH, .gap = 3 * SECOND, .burst = 7000, .ignored_percent = 95 };
	count_for(8 * SECOND);
	CHECK(clients[1].asked && clients[1].answered == clients[1].asked);
}

/* The mirror is full of them, but the server is idle. */
static void queries_that_get_no_answer_take_no_room(void)
{
	start_quietly(false);
	clients[0] = (struct client){ 32, .attr = PATH, .gap = 4 * SECOND, .once = true, .burst = 20 };
	clients[1] = (struct client){ 100, .attr = UNKNOWN, .gap = 500 };
	clients[0].next = clock_us + 2500 * MS;
	count_for(2600 * MS);
	CHECK(clients[0].asked && clients[0].answered == clients[0].asked && !dropped());
}

static void a_burst_of_minutes_of_work_costs_seconds(void)
{
	start_quietly(false);
	burst(TABLE, 1);
	run(SECOND);
	burst(TABLE, 10000);
	run(7 * SECOND);
	count_for(SECOND);
	CHECK(clients[0].asked && clients[0].answered == clients[0].asked);
}

static void flood(unsigned int ports, u32 gap, u16 attr, unsigned int threads)
{
	u64 idle, capacity = 5 * SECOND / sa.cost * threads / (attr == TABLE ? 20 : 1);

	sa.thread_count = threads;
	idle = start_quietly(false);
	clients[1] = (struct client){ 100, ports, attr, gap };
	run(3 * SECOND);
	count_for(5 * SECOND);
	printf("# %u ports at %llu times capacity: %.2f of it; the quiet port loses %u of %u, and waits %.1f times as long\n",
	       ports, 5 * SECOND / gap / capacity, (double)clients[1].useful / capacity, clients[0].asked - clients[0].answered,
	       clients[0].asked, (double)clients[0].delays / clients[0].answered / idle);
	CHECK(10 * clients[1].useful >= 9 * capacity);
	CHECK(ports > 20 || clients[0].answered == clients[0].asked);
	CHECK(ports > 20 || clients[0].delays / clients[0].answered < (attr == TABLE ? 41 : 5) * idle);
}

static void one_flooder_takes_only_what_is_left(void)		{ flood(1, 500, PATH, 1); }
static void nor_at_ten_times_capacity(void)			{ flood(1, 100, PATH, 1); }
static void nor_do_twenty(void)					{ flood(20, 100, PATH, 1); }
static void a_thousand_ports_keep_the_server_useful(void)	{ flood(1000, 500, PATH, 1); }
static void a_server_with_threads_is_kept_busy(void)		{ flood(1, 60, PATH, 8); }
/* It asks only ten times as often as the quiet port. */
static void a_table_costs_more_than_a_record(void)		{ flood(1, 10 * MS, TABLE, 1); }

/* Each flooder gets two or three answers a second, and so is often well below the heaviest. */
static void nor_do_flooders_that_get_little(void)
{
	sa.cost = 20 * MS;
	start_quietly(false);
	clients[0].gap = SECOND;
	clients[1] = (struct client){ 100, 20, PATH, 500, true };
	run(5 * SECOND);
	count_for(30 * SECOND);
	printf("# the quiet port loses %u of %u, and waits %llu us\n", clients[0].asked - clients[0].answered,
	       clients[0].asked, clients[0].delays / (clients[0].answered ?: 1));
	CHECK(clients[0].answered == clients[0].asked);
}

/* Were the ignored ones charged in full, they would take all of the room and leave the server idle. */
static void a_flood_that_is_mostly_ignored_leaves_the_server_useful(void)
{
	start_quietly(false);
	clients[1] = (struct client){ 100, 1, TABLE, 500, .ignored_percent = 90 };
	run(3 * SECOND);
	count_for(5 * SECOND);
	printf("# %u of 250 tables; the quiet port waits %llu us at most\n", clients[1].useful, clients[0].longest);
	CHECK(clients[0].answered == clients[0].asked && 2 * clients[1].useful > 250);
}

/* The second asks for less than the first, but for more than half of the server. */
static void two_flooders_share_the_server(void)
{
	sa.thread_count = 8;
	start_quietly(false);
	clients[0] = (struct client){ 32, 1, PATH, 200, true };
	clients[1] = (struct client){ 100, 1, PATH, 25, true };
	run(2 * SECOND);
	count_for(2 * SECOND);
	printf("# they get %u and %u answers\n", clients[0].answered, clients[1].answered);
	CHECK(2 * clients[0].answered > clients[1].answered && clients[0].answered + clients[1].answered > 14400);
}

static void the_control_is_that_an_audit_saves_nobody(void)
{
	start_quietly(true);
	clients[1] = (struct client){ 100, 1, PATH, 500 };
	run(3 * SECOND);
	count_for(SECOND);
	CHECK(!clients[0].answered && !clients[1].useful && !dropped() && counted(IBCM_COUNTER_MAD_LIMIT_AUDITED));
}

static void a_busy_server_gets_over_a_pause(void)
{
	sa.cost = 9 * MS;
	start_quietly(false);
	clients[0] = (struct client){ 32, .attr = PATH, .gap = 10 * MS };
	run(SECOND);
	sa.stopped = true;
	run(2 * SECOND);
	sa.stopped = false;
	count_for(12 * SECOND);
	printf("# %u of %u are answered\n", clients[0].answered, clients[0].asked);
	CHECK(100 * clients[0].answered >= 95 * clients[0].asked);
}

static void queries_that_get_no_answer_wedge_nothing(void)
{
	start_quietly(false);
	clients[0].once = false;
	for (int ports = 1; ports < 2000; ports *= 10) {
		clients[1] = (struct client){ 100, ports, UNKNOWN, 500, true };
		count_for(8 * SECOND);
		CHECK(clients[0].answered == clients[0].asked);
	}
}

static void without_answers_it_drops_nothing_and_says_so(void)
{
	u64 before;

	start_quietly(false);
	CHECK(!server_state().unheard && server_state().answers && server_state().median_us / 500 <= 2);
	clients[1] = (struct client){ 100, 1, PATH, 500, true };
	run(3 * SECOND);
	sa.stopped = true;
	run(4 * SECOND);
	before = dropped();
	run(20 * SECOND);
	CHECK(before && dropped() == before && server_state().unheard && server_state().queue < 7000);
	/* A new server takes over, and knows nothing of the old one's queue. */
	queries.head = queries.tail;
	sa.stopped = false;
	run(3 * SECOND);
	count_for(2 * SECOND);
	CHECK(!server_state().unheard && clients[0].answered == clients[0].asked && clients[1].answered > 1800);
}

static void a_quick_restart_costs_no_more_than_itself(void)
{
	start_quietly(false);
	clients[0] = (struct client){ 32, .attr = PATH, .gap = 2 * MS };
	run(SECOND);
	sa.stopped = true;
	run(1500 * MS);
	queries.head = queries.tail;
	queries.threads[0].attempt = 0;
	sa.stopped = false;
	count_for(2 * SECOND);
	CHECK(dropped() && clients[0].answered == clients[0].asked);
}

int main(void)
{
	static const struct world_test tests[] = {
		TEST(it_drops_nothing_while_the_server_keeps_up),
		TEST(what_is_answered_with_no_limit_is_answered_with_auto),
		TEST(a_join_overtakes_no_query),
		TEST(a_floods_start_costs_a_quiet_port_less_than_a_second),
		TEST(a_burst_for_many_threads_loses_nothing),
		TEST(nor_does_one_that_is_mostly_ignored),
		TEST(queries_that_get_no_answer_take_no_room),
		TEST(a_burst_of_minutes_of_work_costs_seconds),
		TEST(one_flooder_takes_only_what_is_left),
		TEST(nor_at_ten_times_capacity),
		TEST(nor_do_twenty),
		TEST(a_thousand_ports_keep_the_server_useful),
		TEST(a_server_with_threads_is_kept_busy),
		TEST(a_table_costs_more_than_a_record),
		TEST(nor_do_flooders_that_get_little),
		TEST(a_flood_that_is_mostly_ignored_leaves_the_server_useful),
		TEST(two_flooders_share_the_server),
		TEST(the_control_is_that_an_audit_saves_nobody),
		TEST(a_busy_server_gets_over_a_pause),
		TEST(queries_that_get_no_answer_wedge_nothing),
		TEST(without_answers_it_drops_nothing_and_says_so),
		TEST(a_quick_restart_costs_no_more_than_itself),
	};

	return run_tests(tests, ARRAY_SIZE(tests));
}
