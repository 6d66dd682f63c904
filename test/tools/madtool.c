// SPDX-License-Identifier: GPL-2.0
/* Ordinary libibumad servers and clients, with the timing and the faults that tests need. */
#include <arpa/inet.h>
#include <endian.h>
#include <infiniband/umad.h>

#include "tool.h"

#define MAD_LEN		256
#define SA_DATA		56
#define SEGMENT		(MAD_LEN - SA_DATA)
#define RESPONSE	0x80
#define RMPP_TYPE	25
#define RMPP_FLAGS	26
#define RMPP_SEGMENT	28
#define RMPP_LENGTH	32
#define ACTIVE		1
#define FIRST		2
#define LAST		4

char **options;
static int port;
static struct ib_user_mad *umad;
static uint8_t *mad;

static int class_version(int class)
{
	return class == 3 || class == 7 ? 2 : 1;
}

static int join(int class, int version, bool server, bool kernel_rmpp)
{
	long methods[16 / sizeof(long)];
	int agent;

	memset(methods, 0xff, sizeof(methods));
	agent = umad_register(port, class, version, kernel_rmpp, server ? methods : NULL);
	if (agent < 0)
		errx(1, "cannot register class %d", class);
	return agent;
}

static int gid_index(const uint8_t *wanted)
{
	char path[128], name[64];
	uint8_t gid[16];

	for (int i = 0;; i++) {
		FILE *file;

		snprintf(path, sizeof(path), "/sys/class/infiniband/%s/ports/1/gids/%d",
			 text("device", "rxe0"), i);
		file = fopen(path, "r");
		if (!file)
			errx(1, "no such source GID");
		if (fscanf(file, "%63s", name) != 1)
			name[0] = 0;
		fclose(file);
		if (inet_pton(AF_INET6, name, gid) == 1 && !memcmp(gid, wanted, 16))
			return i;
	}
}

/* Address a new MAD: to lid=, or else to ::1 of the test network from @source. */
static void compose(int class, const char *source)
{
	uint8_t gid[16];

	memset(&umad->addr, 0, sizeof(umad->addr));
	umad_set_addr(umad, number("lid", 0), 1, 0, 0x80010000);
	if (!number("lid", 0)) {
		inet_pton(AF_INET6, source, gid);
		inet_pton(AF_INET6, "2001:db8::1", umad->addr.gid);
		umad->addr.grh_present = 1;
		umad->addr.hop_limit = 64;
		umad->addr.gid_index = gid_index(gid);
	}
	memset(mad, 0, MAD_LEN);
	put(mad, 4, 1 << 24 | class << 16 | class_version(class) << 8 | number("method", 1));
	put(mad + 8, 8, number("tid", 1));
	put(mad + 16, 2, number("attr", 0x35));
	unhex(mad + 24, text("body", ""));
}

/* umad refuses a TID that it is still sending. */
static void transmit(int agent, int len, int timeout, int retries)
{
	for (int try = 0; umad_send(port, agent, umad, len, timeout, retries) && try < 20; try++)
		pause_ms(5);
}

static int receive(int *len, int timeout)
{
	*len = 1 << 20;
	return umad_recv(port, umad, len, timeout);
}

static void set_rmpp(int type, int flags, int segment, int length)
{
	put(mad + 24, 4, 1 << 24 | type << 16 | flags << 8);
	put(mad + RMPP_SEGMENT, 4, segment);
	put(mad + RMPP_LENGTH, 4, length);
}

/* Send the segments ourselves, pause= apart, and stop after stall= of them. */
static void drip(int agent, int segments)
{
	for (int i = 1; i <= segments && i <= number("stall", segments); i++) {
		set_rmpp(1, ACTIVE | (i == 1 ? FIRST : 0) | (i == segments ? LAST : 0), i,
			 (i == 1 ? segments : i == segments) * (SEGMENT + 20));
		transmit(agent, MAD_LEN, 0, 0);
		pause_ms(number("pause", 0));
	}
}

/* [class=3] [delay=MS] [ignore=N] [segments=N [pause=MS [stall=N]]]: a line for each MAD. */
static int serve(void)
{
	int class = number("class", 3), segments = number("segments", 0), len;
	bool own_rmpp = text("pause", NULL);
	int agent = join(class, class_version(class), true, class == 3 && !own_rmpp);
	int ignore = number("ignore", 0);

	puts("ready");
	while (receive(&len, -1) >= 0) {
		if (umad_status(umad))
			continue;
		if (own_rmpp && (mad[RMPP_FLAGS] & ACTIVE)) {
			puts("rmpp");
			continue;
		}
		printf("request 0x%lx\n", get(mad + 8, 8));
		if (ignore-- > 0)
			continue;
		pause_ms(number("delay", 0));
		mad[3] |= RESPONSE;
		for (int i = 0; i < segments; i++)
			memset(mad + SA_DATA + i * SEGMENT, i + 1, SEGMENT);
		if (own_rmpp) {
			drip(agent, segments);
			continue;
		}
		set_rmpp(1, segments ? ACTIVE : 0, 0, 0);
		umad_send(port, agent, umad, segments ? SA_DATA + segments * SEGMENT : MAD_LEN, 0, 3);
	}
	return 1;
}

static bool ask_burst(int agent, int class, int first_tid)
{
	int count = number("count", 1), answered = 0, len;

	compose(class, text("from", "2001:db8::9"));
	/* With no timeout nobody waits, so the MAD layer throws the reply away. */
	if (number("lose", 0)) {
		transmit(agent, MAD_LEN, 0, 0);
		pause_ms(number("lose", 0));
	}
	for (int i = 0; i < count; i++) {
		put(mad + 8, 8, first_tid + i);
		transmit(agent, MAD_LEN, number("timeout", 100), number("retries", 10));
	}
	for (int i = 0; i < count && receive(&len, 60000) >= 0; i++)
		answered += !umad_status(umad);
	printf("answered %d\n", answered);
	return answered == count;
}

/* [count=N] [timeout=100] [retries=10] [lose=MS] [bursts=N gap=MS]: retried as ib_sa's are. */
static int ask(void)
{
	int class = number("class", 3);
	int agent = join(class, class_version(class), false, class == 3);
	bool all = true;

	for (int i = 0; i < number("bursts", 1); i++) {
		all &= ask_burst(agent, class, 1 + i * number("count", 1));
		pause_ms(number("gap", 0));
	}
	return !all;
}

/*
 * rate=N count=N [timeout=100] [retries=9]: so many distinct queries a second, whatever becomes of
 * them. Each gets a line: when it was sent and answered, in microseconds from the start, or "lost".
 * With pkeys=N, they are sent in turn in so many partitions.
 */
static int stream(void)
{
	int agent = join(3, 2, false, true), count = number("count", 1), sent = 0, done = 0, len;
	int timeout = number("timeout", 100), retries = number("retries", 9), burst = number("burst", 1);
	long *began = calloc(count, sizeof(*began)), rate = number("rate", 1), start = now_us();
	struct ib_user_mad *query = malloc(sizeof(*query) + MAD_LEN);
	long window = number("window", count + 1);

	compose(3, text("from", "2001:db8::9"));
	memcpy(query, umad, sizeof(*query) + MAD_LEN);
	puts("ready");
	while (sent < count || (timeout && done < count)) {
		long wait = sent < count ? start + (sent - sent % burst) * 1000000L / rate - now_us() : 1000000;

		if (sent - done >= window)
			wait = 1000000;
		if (wait <= 0) {
			put((uint8_t *)umad_get_mad(query) + 8, 8, sent);
			umad_set_pkey(query, sent % number("pkeys", 1));
			began[sent++] = now_us() - start;
			umad_send(port, agent, query, MAD_LEN, timeout, retries);
		} else if (receive(&len, wait / 1000 + 1) >= 0 && timeout) {
			done++;
			if (umad_status(umad))
				printf("%ld lost\n", began[get(mad + 12, 4)]);
			else if (number("status", 0))
				printf("%ld %ld 0x%04lx\n", began[get(mad + 12, 4)], now_us() - start, get(mad + 4, 2));
			else
				printf("%ld %ld\n", began[get(mad + 12, 4)], now_us() - start);
		}
	}
	return 0;
}

/* [copies=N] [gap=MS] [class2=N] [from2=GID]: one TID, without waiting for answers. */
static int tell(void)
{
	int agent = join(9, 1, false, false), class = number("class", 3);

	for (int i = 0; i < number("copies", 1); i++) {
		compose(i % 2 ? number("class2", class) : class,
			i % 2 ? text("from2", "2001:db8::9") : "2001:db8::9");
		transmit(agent, MAD_LEN, 0, 0);
		pause_ms(number("gap", 20));
	}
	return 0;
}

/* Fetch an RMPP response ten segments at a time, repeating the request before each ACK. */
static int fetch(void)
{
	int agent = join(3, 2, false, false), seen = 0, window = 1, len;
	uint64_t tid;
	bool last = false;

	compose(3, "2001:db8::9");
	transmit(agent, MAD_LEN, 5000, 0);
	while (!last && receive(&len, 5000) >= 0 && !umad_status(umad)) {
		if (get(mad + RMPP_SEGMENT, 4) != ++seen || mad[MAD_LEN - 1] != seen)
			errx(1, "segment %d is wrong", seen);
		last = mad[RMPP_FLAGS] & LAST;
		tid = get(mad + 8, 8);
		if (seen < window && !last)
			continue;
		compose(3, "2001:db8::9");
		put(mad + 8, 8, tid);
		if (!last)
			transmit(agent, MAD_LEN, 0, 0);
		pause_ms(100);
		window += 10;
		set_rmpp(2, ACTIVE, seen, window);
		transmit(agent, MAD_LEN, 0, 0);
	}
	printf("segments %d\n", seen);
	return !last;
}

static int script_paths(const char *how, bool opa)
{
	int count = !strcmp(how, "none") ? 0 : mad[3] == 0x92 ? 9 : 1;
	uint8_t *record = mad + SA_DATA;

	if (mad[3] != 0x92 && !count)
		put(mad + 4, 2, 0x0300);
	put(record + 40, opa ? 8 : 4, opa ? 0x0012345600000002 : 0x00010002);
	put(record + (opa ? 54 : 50), 2, 0xffff);
	record[opa ? 58 : 53] = 5;
	record[opa ? 60 : 54] = 0x84;
	for (int i = 1; i < count; i++)
		memcpy(record + i * 64, record, 64);
	if (mad[3] != 0x92)
		return MAD_LEN;
	put(mad + 44, 2, 8);
	set_rmpp(1, ACTIVE, 0, 0);
	return SA_DATA + count * 64;
}

/* script=FILE holds "ib|opa CAPMASK2 ok|busy|redirect|error|silent|short|none", read each time. */
static int sa(void)
{
	int agent, len;

	join(3, 2, true, true);
	join(3, 0x80, true, true);
	puts("ready");
	while ((agent = receive(&len, -1)) >= 0) {
		FILE *script = fopen(text("script", ""), "r");
		bool opa = mad[0] == 0x80, caps = get(mad + 16, 2) == 1;
		char type[8] = "", how[16] = "silent";
		int mask2 = 0;

		if (script && fscanf(script, "%7s %i %15s", type, &mask2, how) != 3)
			warnx("the script is being rewritten");
		if (script)
			fclose(script);
		if (umad_status(umad))
			continue;
		printf("%s %s\n", caps ? "caps" : "path", opa ? "opa" : "ib");
		if (!strcmp(how, "silent"))
			continue;
		mad[3] |= RESPONSE;
		len = MAD_LEN;
		if (caps && opa && !strcmp(type, "ib"))
			put(mad + 4, 2, 0x0004);	/* bad version */
		else if (caps)
			put(mad + SA_DATA, 8, 0x80800200ULL << 32 | (uint32_t)mask2 << 5);
		else
			len = script_paths(how, opa);
		if (!strcmp(how, "short"))
			len = SA_DATA + 8;
		else if (strcmp(how, "ok") && strcmp(how, "none"))
			put(mad + 4, 2, how[0] == 'b' ? 1 : how[0] == 'r' ? 2 : 0x0100);
		umad_send(port, agent, umad, len, 0, 3);
	}
	return 1;
}

/* Find the port that a path query asks for, by its LID or its GUID, among the lines "LID GUID" of ports=FILE. */
static bool complete_path(uint8_t *record)
{
	FILE *ports = fopen(text("ports", ""), "r");
	bool by_lid = get(mad + 48, 8) & 1 << 4, found = false;
	unsigned long guid;
	unsigned int lid;

	while (ports && !found && fscanf(ports, "%u %lx", &lid, &guid) == 2)
		found = by_lid ? lid == get(record + 40, 2) : guid == get(record + 16, 8);
	if (ports)
		fclose(ports);
	if (!found)
		return false;
	put(record + 8, 8, 0xfe80ULL << 48);
	put(record + 16, 8, guid);
	put(record + 40, 4, lid << 16 | be16toh(umad->addr.lid));
	put(record + 50, 2, 0xffff);
	return true;
}

/*
 * ports=FILE [delay=MS]: an SA that trusts nobody. It gives its capabilities and the path to one port, and
 * silently drops all else. It prints "caps", "path" or "dropped" for each query.
 */
static int hardened_sa(void)
{
	int agent = join(3, 2, true, true), len;

	puts("ready");
	while (receive(&len, -1) >= 0) {
		bool caps = get(mad + 16, 2) == 1, path = get(mad + 16, 2) == 0x35 && mad[3] == 1;

		if (umad_status(umad))
			continue;
		puts(caps ? "caps" : path ? "path" : "dropped");
		if (!caps && !path)
			continue;
		pause_ms(number("delay", 0));
		mad[3] |= RESPONSE;
		if (path && !complete_path(mad + SA_DATA))
			put(mad + 4, 2, 0x0300);
		umad_send(port, agent, umad, MAD_LEN, 0, 0);
	}
	return 1;
}

/* Class 0x81 with no hops, until killed: the send that races with unhooking. */
static int local_smps(void)
{
	int agent = join(9, 1, false, false);

	compose(0x81, "2001:db8::9");
	put(mad + 32, 4, 0xffffffff);
	for (long end = now_ms() + 600000, tries = 1; now_ms() < end; tries++) {
		umad_send(port, agent, umad, MAD_LEN, 0, 0);
		if (tries % 100 == 0)
			printf("%ld SMPs\n", tries);
	}
	return 0;
}

/* seed= count=: random MADs, leaning toward the classes and fields that ibcm looks at. */
static int fuzz(void)
{
	static const uint8_t classes[] = { 3, 3, 7, 7, 5, 6, 9, 10, 0x30 };
	static const uint8_t methods[] = { 1, 2, 3, 3, 3, 5, 6, 7, 0x12, 0x81, 0x81, 0x92 };
	static const uint8_t attrs[] = { 1, 0x10, 0x10, 0x10, 0x12, 0x13, 0x14, 0x15, 0x16, 0x17, 0x18, 0x19, 0x35 };
	int agent = join(9, 1, false, false);

	srandom(number("seed", 1));
	compose(3, "2001:db8::9");
	for (uint64_t i = 0; i < number("count", 1000); i++) {
		for (int at = 4; at < MAD_LEN; at++)
			mad[at] = random() % 3 ? random() % 4 : random();
		mad[1] = classes[random() % sizeof(classes)];
		mad[2] = random() % 8 ? class_version(mad[1]) : random();
		mad[3] = random() % 8 ? methods[random() % sizeof(methods)] : random();
		put(mad + 4, 2, random() % 4 ? 0 : random());
		put(mad + 8, 8, (random() % 64) << 32 | random() % 8);
		put(mad + 16, 2, attrs[random() % sizeof(attrs)]);
		if (random() % 2)
			put(mad + 32, 8, 0x01060000 + 7000 + random() % 8);
		umad_send(port, agent, umad, MAD_LEN, 0, 0);
	}
	return 0;
}

/* seed=: answer class 6 with RMPP transfers that are nearly right. */
static int garble(void)
{
	int agent = join(6, 1, true, false), len;

	srandom(number("seed", 1));
	puts("ready");
	while (receive(&len, -1) >= 0) {
		int segments = 1 + random() % 5;

		if (umad_status(umad) || (mad[RMPP_FLAGS] & ACTIVE))
			continue;
		for (int i = 1; i <= segments; i++) {
			mad[3] = RESPONSE | 1;
			set_rmpp(1, ACTIVE | (i == 1 ? FIRST : 0) | (i == segments ? LAST : 0), i,
				 random() % 2 ? random() % 300 : random() << 1);
			if (random() % 8 == 0)
				mad[24 + random() % 12] = random() % 2 ? random() % 8 : random();
			transmit(agent, MAD_LEN, 0, 0);
		}
	}
	return 1;
}

int main(int argc, char **argv)
{
	options = argv + 1;
	umad = calloc(1, sizeof(*umad) + (1 << 20));
	port = umad_open_port(text("device", "rxe0"), 1);
	if (port < 0)
		errx(1, "cannot open the port");
	mad = umad_get_mad(umad);
	return dispatch((struct command[]){
		{ "serve", serve }, { "ask", ask }, { "tell", tell }, { "fetch", fetch }, { "sa", sa },
		{ "local-smps", local_smps }, { "fuzz", fuzz }, { "garble", garble },
		{ "stream", stream }, { "hardened-sa", hardened_sa }, {}
	}, argv);
}
