// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_cache.h>

#include "cm/paths.h"
#include "sa/nodes.h"

void ibcm_paths_match(const struct ibcm_config *config, const struct ibcm_route *route,
		      const u8 *data, const struct ibcm_who *who, u32 num, union ibcm_key *key,
		      struct ibcm_match *match)
{
	struct ibcm_query query = { route->service, key, who, &ibcm_groups(config)->set };
	const struct ibcm_device *device = route->port->device;

	ibcm_key_init(key, data, &who->peer, 0);
	ibcm_key_set_device(key, READ_ONCE(device->name_id), device->guid_id, num);
	ibcm_table_query(ibcm_listens(config), &query, match);
}

/*
 * The number of the port on which a path would run, or 0 for any. A path can name
 * the GID of another port than the one that its message came in on. The queue pair
 * stays on the receiving device, but takes the number of the port that has that
 * GID, even if that port is another device's.
 */
static u32 port_of_end(const struct ibcm_port *receiver, const struct ibcm_end *end)
{
	struct ib_device *ibdev = receiver->device->ibdev;
	const struct ib_gid_attr *attr;
	union ib_gid gid;
	u32 num;

	if (!end->local_gid || ibdev->phys_port_cnt == 1)
		return receiver->num;
	memcpy(&gid, end->local_gid, sizeof(gid));
	attr = rdma_find_gid(ibdev, &gid, IB_GID_TYPE_IB, NULL);
	if (IS_ERR(attr))
		return 0;
	num = attr->port_num;
	rdma_put_gid_attr(attr);
	return num;
}

bool ibcm_paths_collect(struct ibcm_route *route, const struct ibcm_rx *rx)
{
	struct ibcm_end ends[IBCM_ENDS_MAX];
	unsigned int count, i;

	count = ibcm_cm_ends(rx->mad, &rx->source, &rx->subnet, ends);
	for (i = 0; i < count; i++) {
		struct ibcm_far_end end = { ends[i].peer, port_of_end(rx->port, &ends[i]) };

		if (!ibcm_route_add_end(route, &end))
			return false;
	}
	return true;
}

static void note_limit(struct ibcm_paths_verdict *verdict, struct ibcm_listen *listen)
{
	unsigned int i;

	for (i = 0; i < verdict->limited_count; i++)
		if (verdict->limited[i] == listen)
			return;
	if (i < ARRAY_SIZE(verdict->limited))
		verdict->limited[verdict->limited_count++] = listen;
}

/* True if @listen, which may be NULL, lets its source have a connection on @route. */
static bool permits(const struct ibcm_listen *listen, const struct ibcm_route *route)
{
	return ibcm_spec_leads_to(listen ? &listen->spec : NULL, route->service, route->target);
}

static void weigh(const struct ibcm_match *match, const struct ibcm_peer *end,
		  const struct ibcm_route *route, struct ibcm_paths_verdict *verdict)
{
	struct ibcm_listen *winner = match->winner.listen, *audit = match->audit.listen;

	if (!verdict->real.raised && !permits(winner, route))
		verdict->real = (struct ibcm_objection){ true, *end, winner };
	if (!verdict->audit.raised && audit && !permits(audit, route))
		verdict->audit = (struct ibcm_objection){ true, *end, audit };
	verdict->refused |= ibcm_listen_refuses(winner);
	if (winner && winner->spec.limit)
		note_limit(verdict, winner);
}

void ibcm_paths_judge(const struct ibcm_config *config, const struct ibcm_route *route,
		      const u8 *data, unsigned int first, struct ibcm_paths_verdict *verdict)
{
	const struct ibcm_far_end *end;
	struct ibcm_match match;
	struct ibcm_port *port;
	struct ibcm_who who;
	union ibcm_key key;
	unsigned int num;

	for (end = route->ends + first; end < route->ends + route->end_count; end++) {
		ibcm_for_each_port(route->port->device, port, num) {
			if (end->port && num != end->port)
				continue;
			ibcm_identify(&who, port, &end->peer, NULL);
			ibcm_paths_match(config, route, data, &who, num, &key, &match);
			if (match.undecided) {
				verdict->unknown = &end->peer;
				verdict->unknown_at = port;
			} else {
				weigh(&match, &end->peer, route, verdict);
			}
		}
	}
}
