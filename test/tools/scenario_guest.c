// SPDX-License-Identifier: GPL-2.0
/* The application in the guest. It uses rdma_cm, and does only what a scenario's turn tells it to. */
#include <arpa/inet.h>
#include <fcntl.h>

#include "scenario.h"

static struct rdma_event_channel *channel;

static void listen_on(struct rdma_event_channel *events, int port, int backlog)
{
	struct sockaddr_in address = { AF_INET, htons(port) };
	struct rdma_cm_id *id;

	if (!events || rdma_create_id(events, &id, NULL, RDMA_PS_TCP) ||
	    rdma_bind_addr(id, (struct sockaddr *)&address) || rdma_listen(id, backlog))
		err(1, "listen");
}

void guest_init(void)
{
	channel = rdma_create_event_channel();
	listen_on(channel, PORT_OPEN, 1024);
	listen_on(rdma_create_event_channel(), PORT_DEAF, 1);
	fcntl(channel->fd, F_SETFL, O_NONBLOCK);
}

static struct connection *add_connection(struct scenario *scenario, struct rdma_cm_id *id, int host)
{
	struct connection *conn = &scenario->connections[scenario->connection_count++];

	if (scenario->connection_count > CONNECTIONS)
		errx(1, "too many rounds");
	*conn = (struct connection){ scenario, id, host, RDMA_CM_EVENT_CONNECT_REQUEST };
	id->context = conn;
	return conn;
}

/* The stranger's connections must not shift the numbers of the others. */
static int place_among_honest(const struct connection *conn)
{
	int place = 0;

	for (const struct connection *other = conn->scenario->connections; other < conn; other++)
		place += other->host != STRANGER;
	return place;
}

static uint32_t qpn_of(const struct connection *conn)
{
	uint32_t qpn = (conn->scenario->number & 0x7fff) << 8 | (place_among_honest(conn) + 1);

	return conn->host == STRANGER ? qpn | STRANGERS_QPN : qpn;
}

static void note(const struct connection *conn, const char *what, int status)
{
	if (conn->host != STRANGER)
		fprintf(conn->scenario->transcript, " %s(%d,%d)", what, place_among_honest(conn), status);
}

static void let_go(struct connection *conn)
{
	rdma_destroy_id(conn->id);
	conn->id = NULL;
}

static int accept_connection(struct connection *conn)
{
	conn->answered = true;
	return rdma_accept(conn->id, &(struct rdma_conn_param){ .qp_num = qpn_of(conn) });
}

void guest_dial(struct scenario *scenario, int host)
{
	struct sockaddr_in address = { AF_INET, htons(PORT_OPEN), { htonl(0xc0000264 + host) } };
	uint32_t data = htonl(scenario->number);
	struct rdma_conn_param param = { &data, sizeof(data) };
	struct connection *conn;
	struct rdma_cm_id *id;

	/* An ID without a channel waits for each step. */
	if (rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP) ||
	    rdma_resolve_addr(id, NULL, (struct sockaddr *)&address, 30000) ||
	    rdma_resolve_route(id, 30000) || rdma_migrate_id(id, channel))
		err(1, "resolve");
	conn = add_connection(scenario, id, host);
	conn->answered = true;
	conn->dialled = true;
	param.qp_num = qpn_of(conn);
	note(conn, "dial", rdma_connect(id, &param));
}

static void act_on(struct connection *conn, int choice)
{
	if (choice == 0 || (conn->last != RDMA_CM_EVENT_ESTABLISHED && choice < 3 && conn->answered)) {
		note(conn, "destroy", 0);
		let_go(conn);
	} else if (!conn->answered && choice == 1) {
		conn->answered = true;
		note(conn, "reject", rdma_reject(conn->id, NULL, 0));
	} else if (!conn->answered) {
		note(conn, "accept", accept_connection(conn));
	} else if (conn->last == RDMA_CM_EVENT_CONNECT_RESPONSE) {
		conn->last = RDMA_CM_EVENT_ESTABLISHED;
		note(conn, "confirm", rdma_establish(conn->id));
	} else if (conn->last == RDMA_CM_EVENT_CONNECT_REQUEST && !conn->dialled) {
		note(conn, "notify", rdma_notify(conn->id, IBV_EVENT_COMM_EST));
	} else {
		note(conn, "disconnect", rdma_disconnect(conn->id));
	}
}

/* It mostly turns to a request that waits, and otherwise to any connection. */
bool guest_act(struct scenario *scenario)
{
	struct connection *conn, *open[CONNECTIONS], *waiting = NULL;
	int count = 0;

	for (conn = scenario->connections; conn < scenario->connections + scenario->connection_count; conn++) {
		if (!conn->id || conn->host == STRANGER)
			continue;
		open[count++] = conn;
		if (!conn->answered || conn->last == RDMA_CM_EVENT_CONNECT_RESPONSE)
			waiting = conn;
	}
	if (!count || (!waiting && draw(scenario->luck, 2)))
		return false;
	conn = waiting && draw(scenario->luck, 4) ? waiting : open[draw(scenario->luck, count)];
	act_on(conn, draw(scenario->luck, 10));
	return true;
}

static void take_request(struct scenario *scenario, struct rdma_cm_id *id, int host)
{
	struct connection *conn = add_connection(scenario, id, host);

	note(conn, "request", host);
	/* One that names its victim is always accepted, so that the victim can tell its messages. */
	if (host == STRANGER && (id->route.addr.addr.ibaddr.dgid.raw[15] != 100 + STRANGER ||
				 draw(scenario->strangers_luck, 2)))
		accept_connection(conn);
}

void guest_take_events(struct scenario *(*find)(uint32_t number))
{
	struct rdma_cm_event *next, event;
	struct connection *conn;
	uint64_t sender;

	while (!rdma_get_cm_event(channel, &next)) {
		event = *next;
		sender = event.event == RDMA_CM_EVENT_CONNECT_REQUEST ? get(event.param.conn.private_data, 5) : 0;
		rdma_ack_cm_event(next);
		conn = event.id->context;
		if (sender) {
			take_request(find(sender >> 8), event.id, sender & 0xff);
		} else if (event.event != RDMA_CM_EVENT_TIMEWAIT_EXIT) {
			note(conn, rdma_event_str(event.event) + strlen("RDMA_CM_EVENT_"), event.status);
			conn->last = event.event;
			/* The timewait of the guest's own requests is short, and must not be seen. */
			if (conn->dialled && event.event != RDMA_CM_EVENT_CONNECT_RESPONSE)
				let_go(conn);
		}
	}
}

void guest_let_go(struct scenario *scenario, bool all)
{
	struct connection *conn;

	for (conn = scenario->connections; conn < scenario->connections + scenario->connection_count; conn++)
		if (conn->id && (all || conn->last != RDMA_CM_EVENT_ESTABLISHED))
			let_go(conn);
}
