// SPDX-License-Identifier: GPL-2.0
/*
 * Plays seeded random scenarios against the guest's connection manager, as both its peers and
 * its application, and prints a line for each: all that the honest hosts and the application
 * did and saw. Two runs with one seed must print the same. It needs one CPU, so that ib_cm
 * takes messages in order, and both links of link.h.
 *
 *   first=1 count=1   the scenarios' numbers, which are their seeds
 *   batch=32          so many run side by side, each taking one step in a round
 *   stranger=1        a hostile host takes a step in each round too
 *   tenant=VLAN       the hostile one has its victim's address, on that VLAN
 *   apart=1           see enum kinship
 *   delay-reply=0     no MRA is for a REP
 *   load=COMMAND      is run in the middle of the first batch; the stranger waits for that
 *   swap=COMMAND      is run in the middle of the second batch, and then of one in every swap-every= batches
 *   check=COMMAND     is run when only established connections are left, every check-every= batches
 */
#include "scenario.h"

#define ROUNDS		16
#define BATCH_MAX	128
/* The IDs of two requests that belong to no scenario. */
#define MARKER		1
#define FILLER		2

char **options;
bool module_is_due;

static struct scenario batch[BATCH_MAX];
static int batch_size;

#define for_each_scenario(scenario) for (struct scenario *scenario = batch; scenario < batch + batch_size; scenario++)

static struct scenario *find(uint32_t number)
{
	if (number - batch->number >= batch_size)
		errx(1, "the guest speaks of scenario %u", number);
	return &batch[number - batch->number];
}

/* The guest's own REQ has no ID of a host's, and nor has the REJ that withdraws it. */
static struct scenario *scenario_of(const struct packet *packet)
{
	const uint8_t *mad = packet->mad;

	if (mad[17] == ATTR_REQ)
		return find(get(mad + 200, 4));
	for_each_scenario(scenario)
		if (!get(mad + 28, 4) && hosts_know(scenario, get(mad + 24, 4)))
			return scenario;
	return find(get(mad + 28, 3));
}

/* What the guest has sent and the hosts have not heard yet. */
static struct packet heard[LINKS][BATCH_MAX * CONNECTIONS];
static int heard_count[LINKS];

/* A request to a closed port is answered after all that came before it on its link. */
static void flush(int link)
{
	struct packet marker = request_from(STRANGER, 0, &(struct attempt){ MARKER, MARKER, .port = PORT_CLOSED }, 0);
	struct packet *packet;

	marker.link = link;
	link_send(&marker);
	for (;;) {
		packet = &heard[link][heard_count[link]];
		while (!link_receive_on(link, packet))
			link_await(link);
		packet->link = link;
		if (packet->mad[17] == ATTR_REJ && get(packet->mad + 28, 4) == MARKER)
			return;
		heard_count[link]++;
	}
}

/* A message on one link can draw an answer on the other, so the first is flushed twice. */
static void settle(void)
{
	flush(0);
	flush(1);
	flush(0);
	for (int link = 0; link < LINKS; link++) {
		for (int i = 0; i < heard_count[link]; i++)
			hosts_hear(scenario_of(&heard[link][i]), &heard[link][i]);
		heard_count[link] = 0;
	}
	guest_take_events(find);
}

static void run(const char *key)
{
	if (system(text(key, "true")))
		errx(1, "%s failed in the batch from scenario %u", key, batch->number);
}

static void begin_scenario(struct scenario *scenario, uint32_t number, bool spans_load)
{
	uint64_t seed = number * 0x9e3779b97f4a7c15ULL;

	*scenario = (struct scenario){
		.number = number,
		.luck = { seed >> 16, seed >> 32, seed >> 48 },
		.strangers_luck = { seed >> 48, seed >> 16, seed >> 32 },
	};
	/* Twins would harm each other before the module is there. */
	scenario->kinship = draw(scenario->luck, spans_load ? TWINS : TWINS + 1);
	scenario->transcript = open_memstream(&scenario->text, &scenario->text_len);
	hosts_init(scenario);
}

static void take_step(struct scenario *scenario)
{
	int host = draw(scenario->luck, HONEST), choice = draw(scenario->luck, 40);

	fputs(" |", scenario->transcript);
	if (choice == 0)
		guest_dial(scenario, host);
	else if (choice > 20 || !guest_act(scenario))
		host_act(scenario, host);
}

static void play_batch(uint32_t first, bool spans_load, bool swaps, bool checked)
{
	module_is_due = spans_load;
	for_each_scenario(scenario)
		begin_scenario(scenario, first++, spans_load);
	for (int round = 0; round < ROUNDS; round++) {
		if (module_is_due && round == ROUNDS / 2) {
			run("load");
			module_is_due = false;
		}
		if (swaps && round == ROUNDS / 2)
			run("swap");
		for_each_scenario(scenario) {
			if (number("stranger", 0) && !module_is_due && draw(scenario->strangers_luck, 2))
				stranger_act(scenario);
			take_step(scenario);
		}
		settle();
	}
	for_each_scenario(scenario)
		guest_let_go(scenario, false);
	settle();
	if (checked) {
		settle();
		run("check");
	}
	for_each_scenario(scenario)
		guest_let_go(scenario, true);
	settle();
	for_each_scenario(scenario) {
		fclose(scenario->transcript);
		printf("%u:%s\n", scenario->number, scenario->text);
		free(scenario->text);
	}
}

static int play(void)
{
	uint32_t first = number("first", 1), end = first + number("count", 1);
	struct packet filler = request_from(STRANGER, 0, &(struct attempt){ FILLER, FILLER, .port = PORT_DEAF }, 0);

	guest_init();
	link_send(&filler);
	for (int i = 0; first < end; i++, first += batch_size) {
		batch_size = number("batch", 32);
		if (batch_size > end - first)
			batch_size = end - first;
		if (batch_size > BATCH_MAX)
			errx(2, "the batch is too large");
		play_batch(first, !i, i % number("swap-every", 1) == 1,
			   i && text("check", NULL) && (i - 1) % number("check-every", 1) == 0);
	}
	return 0;
}

int main(int argc, char **argv)
{
	options = argv + 1;
	link_open();
	return dispatch((struct command[]){ { "play", play }, {} }, argv);
}
