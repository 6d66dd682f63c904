// SPDX-License-Identifier: GPL-2.0
/* The hosts on the wire. Each of their numbers has the scenario's above its lowest byte. */
#include "scenario.h"

#define FIRST_HOST	100
#define CHANGED		0x40	/* numbers that replace only one of a pair */
#define SECOND_CLONE	0x80
#define LONG_WAIT	(26 << 3)	/* so that no timer of ib_cm's runs out in a scenario */

void hosts_init(struct scenario *scenario)
{
	for (int i = 0; i < HONEST; i++) {
		bool shares = scenario->kinship == CLONES || (scenario->kinship == TWINS && !number("apart", 0));

		scenario->hosts[i].guid = (uint64_t)scenario->number << 8 | (shares ? 0 : i);
	}
}

struct packet message_from(int host, int attr, uint64_t tid)
{
	static struct packet model;
	struct packet packet;

	if (!model.len)
		model = compose_req(0);
	packet = model;
	packet.source[15] = FIRST_HOST + host;
	if (attr != ATTR_REQ)
		memset(packet.mad + 24, 0, MAD_LEN - 24);
	put(packet.mad + 8, 8, tid);
	packet.mad[17] = attr;
	return packet;
}

struct packet request_from(int host, uint64_t guid, const struct attempt *attempt, uint32_t scenario)
{
	struct packet packet = message_from(host, ATTR_REQ, attempt->id);
	uint8_t *mad = packet.mad;

	put(mad + 24, 4, attempt->id);
	put(mad + 38, 2, attempt->port);
	put(mad + 40, 8, guid);
	put(mad + 56, 3, attempt->qpn);
	mad[71] = LONG_WAIT;
	mad[119] = 23 << 3;			/* nor does timewait */
	mad[95] = FIRST_HOST + host;		/* in the path */
	mad[183] = FIRST_HOST + host;		/* and in the IP CM header */
	put(mad + 200, 5, (uint64_t)scenario << 8 | host);
	return packet;
}

/* Message @attr for @attempt. A REJ is of the kind that suits how far it has come. */
static struct packet follow_up(int host, uint64_t guid, const struct attempt *attempt, int attr)
{
	struct packet packet = message_from(host, attr, attempt->id);
	uint8_t *mad = packet.mad;

	put(mad + 24, 8, (uint64_t)attempt->id << 32 | attempt->guest_id);
	if (attr == ATTR_DREQ) {
		put(mad + 32, 3, attempt->guest_qpn);
	} else if (attr == ATTR_REP) {
		put(mad + 36, 3, attempt->qpn);
		put(mad + 52, 8, guid);
	} else if (attr == ATTR_MRA) {
		put(mad + 32, 2, (!attempt->dialled && number("delay-reply", 1)) << 14 | LONG_WAIT);
	} else if (attr == ATTR_REJ && attempt->guest_id) {
		put(mad + 32, 4, (uint32_t)!attempt->dialled << 30 | 28);
	} else if (attr == ATTR_REJ) {
		put(mad + 32, 4, 0x80100004);
		put(mad + 36, 8, guid);
	}
	return packet;
}

static uint32_t own_number(const struct scenario *scenario, int host, int low)
{
	return scenario->number << 8 | low | (scenario->kinship == CLONES && host ? SECOND_CLONE : 0);
}

static struct attempt fresh_attempt(const struct scenario *scenario, int host)
{
	uint32_t own = own_number(scenario, host, scenario->hosts[host].fresh + 1);

	return (struct attempt){ own, own & 0xffffff, .port = PORT_OPEN, .old = module_is_due };
}

static void begin(struct host *host, struct attempt attempt)
{
	host->before = host->now;
	host->now = attempt;
}

/* After a restart, a host can have its old ID, its old QP number, or both. */
static void restart(struct scenario *scenario, int index)
{
	struct host *host = &scenario->hosts[index];
	uint32_t other = own_number(scenario, index, CHANGED + host->changed++);
	struct attempt attempt = { host->now.id, host->now.qpn, .port = PORT_OPEN, .old = host->now.old };
	int change = scenario->kinship == TWINS ? 0 : draw(scenario->luck, 3);

	if (change == 1)
		attempt.id = other;
	else if (change == 2)
		attempt.qpn = other & 0xffffff;
	begin(host, attempt);
}

/* What a host does next if nothing is lost. 0 is to begin a new connection. */
static int usual_step(const struct attempt *attempt)
{
	switch (attempt->last) {
	case ATTR_REQ:
		return ATTR_REP;
	case ATTR_REP:
		return ATTR_RTU;
	case ATTR_DREQ:
		return ATTR_DREP;
	case ATTR_RTU:
		return ATTR_DREQ;
	default:
		return 0;
	}
}

void host_act(struct scenario *scenario, int index)
{
	static const int messages[] = { ATTR_REQ, ATTR_REQ, ATTR_MRA, ATTR_REJ, ATTR_RTU, ATTR_DREQ, ATTR_DREP };
	static const int ports[] = { PORT_OPEN, PORT_OPEN, PORT_OPEN, PORT_OPEN, PORT_DEAF, PORT_CLOSED };
	struct host *host = &scenario->hosts[index];
	struct attempt *attempt = &host->now;
	int choice = draw(scenario->luck, 10), attr = usual_step(attempt);
	struct packet packet;

	if (choice == 0 && attempt->id) {
		restart(scenario, index);
		attr = ATTR_REQ;
	} else if (choice == 1 && host->before.guest_id) {
		attempt = &host->before;
		attr = draw(scenario->luck, 2) ? ATTR_DREQ : ATTR_DREP;
	} else if (choice < 5 && attempt->id) {
		attr = messages[draw(scenario->luck, sizeof(messages) / sizeof(*messages))];
	} else if (!attr) {
		begin(host, fresh_attempt(scenario, index));
		host->fresh++;
		attempt->port = ports[draw(scenario->luck, sizeof(ports) / sizeof(*ports))];
		attr = ATTR_REQ;
	} else if (attr == ATTR_RTU) {
		attempt->last = ATTR_RTU;
	}
	if (attr == ATTR_REQ && attempt->dialled)
		attr = ATTR_REP;

	packet = attr == ATTR_REQ ? request_from(index, host->guid, attempt, scenario->number) :
				    follow_up(index, host->guid, attempt, attr);
	/* The guest's address is on both of its devices, so the network may take either way. */
	packet.link = !draw(scenario->luck, 8);
	fprintf(scenario->transcript, " %d>%02x", index, attr);
	link_send(&packet);
}

/*
 * It knows all that the victim does, and the victim's next numbers. It leaves alone what is
 * older than the module, which nothing guards.
 */
void stranger_act(struct scenario *scenario)
{
	static const int messages[] = { ATTR_MRA, ATTR_REJ, ATTR_REJ, ATTR_REP, ATTR_RTU, ATTR_DREQ, ATTR_DREQ, ATTR_DREP };
	unsigned short *luck = scenario->strangers_luck;
	int victim = draw(luck, HONEST), choice = draw(luck, 8);
	struct attempt attempt = scenario->hosts[victim].now;
	uint64_t guid = scenario->hosts[victim].guid;
	struct packet packet;

	if (choice == 0 || !attempt.id)
		attempt = fresh_attempt(scenario, victim);
	if (attempt.old)
		choice = 1;
	if (choice > 3) {
		packet = follow_up(STRANGER, guid, &attempt, messages[draw(luck, sizeof(messages) / sizeof(*messages))]);
	} else {
		attempt.port = draw(luck, 4) ? PORT_OPEN : PORT_DEAF;
		packet = request_from(STRANGER, choice == 1 ? ~guid : guid, &attempt, scenario->number);
		if (draw(luck, 2)) {
			packet.mad[95] = FIRST_HOST + victim;
			put(packet.mad + 8, 4, STRANGERS_TID);
		}
	}
	packet.via = number("tenant", 0);
	if (packet.via) {
		packet.source[15] = FIRST_HOST + victim;
		if (packet.mad[17] == ATTR_REQ)
			packet.mad[95] = FIRST_HOST + victim;
	}
	link_send(&packet);
}

static int place_of(uint32_t id, const uint32_t *ids, int count)
{
	while (count-- && ids[count] != id)
		;
	return count;
}

bool hosts_know(const struct scenario *scenario, uint32_t guest_id)
{
	return place_of(guest_id, scenario->guest_ids, scenario->guest_id_count) >= 0;
}

/* True if the packet is about a connection of the stranger's, although it may go to its victim. */
static bool stranger_hears(struct scenario *scenario, const struct packet *packet)
{
	const uint8_t *mad = packet->mad;
	struct attempt attempt = { get(mad + 28, 4), .guest_id = get(mad + 24, 4) };
	struct packet rtu = follow_up(STRANGER, 0, &attempt, ATTR_RTU);
	bool known = place_of(attempt.guest_id, scenario->strangers_ids, scenario->strangers_id_count) >= 0;

	if (!known && mad[17] == ATTR_REP && get(mad + 36, 3) & STRANGERS_QPN) {
		scenario->strangers_ids[scenario->strangers_id_count++] = attempt.guest_id;
		if (draw(scenario->strangers_luck, 4))
			link_send(&rtu);
		return true;
	}
	return known || get(mad + 8, 4) == STRANGERS_TID || packet->destination[15] == FIRST_HOST + STRANGER;
}

/* Of the bytes after the IDs, without the random ones: a REP's PSN, and most of a REQ. */
static unsigned int digest(const uint8_t *mad)
{
	unsigned int sum = 0;

	for (int i = 32; i < (mad[17] == ATTR_REQ ? 60 : MAD_LEN); i++)
		sum = sum * 31 + (mad[17] == ATTR_REP && i >= 44 && i < 47 ? 0 : mad[i]);
	return sum & 0xffff;
}

void hosts_hear(struct scenario *scenario, const struct packet *packet)
{
	int index = packet->destination[15] - FIRST_HOST, attr = packet->mad[17], place;
	struct host *host = &scenario->hosts[index];
	const uint8_t *mad = packet->mad;
	uint32_t guest_id = get(mad + 24, 4), id = get(mad + 28, 4);
	uint64_t tid = get(mad + 8, 8);
	struct attempt *attempt;

	if (stranger_hears(scenario, packet))
		return;
	place = place_of(guest_id, scenario->guest_ids, scenario->guest_id_count);
	if (place < 0 && guest_id) {
		place = scenario->guest_id_count++;
		scenario->guest_ids[place] = guest_id;
	}
	/* The MAD layer repeats these two by a timer. */
	if (attr == ATTR_REQ || attr == ATTR_DREQ) {
		if (scenario->repeats[attr == ATTR_DREQ] & 1ULL << place)
			return;
		scenario->repeats[attr == ATTR_DREQ] |= 1ULL << place;
	}
	/* A TID that the guest chose has its registration's number in the high half. */
	fprintf(scenario->transcript, " %d<%02x,%d,%02x,%lx,%04x,%d", index, attr, place, id & 0xff,
		tid >> 32 ? 0 : tid, digest(mad), packet->link);

	if (attr == ATTR_REQ) {
		begin(host, fresh_attempt(scenario, index));
		host->fresh++;
		host->now.dialled = true;
		id = host->now.id;
	}
	attempt = host->now.id == id ? &host->now : &host->before;
	if (attempt->id != id)
		return;
	attempt->last = attr;
	if (attr == ATTR_REQ || attr == ATTR_REP) {
		attempt->guest_id = guest_id;
		attempt->guest_qpn = get(mad + (attr == ATTR_REQ ? 56 : 36), 3);
	}
}
