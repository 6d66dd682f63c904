// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_cache.h>

#include "cm/paths.h"

void ibcm_paths_match(struct ibcm_table *table, const struct ibcm_device *device, u32 num,
		      const struct ibcm_purpose *purpose, const struct ibcm_peer *peer,
		      union ibcm_key *key, struct ibcm_match *match)
{
	ibcm_key_init(key, purpose->data, peer, 0);
	ibcm_key_set_device(key, READ_ONCE(device->name_id), device->guid_id, num);
	ibcm_table_match(table, purpose->service, key, match);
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

static void note_limit(struct ibcm_paths_verdict *verdict, struct ibcm_listen *listen)
{
	unsigned int i;

	for (i = 0; i < verdict->limited_count; i++)
		if (verdict->limited[i] == listen)
			return;
	if (i < ARRAY_SIZE(verdict->limited))
		verdict->limited[verdict->limited_count++] = listen;
}

static void weigh(const struct ibcm_match *match, const struct ibcm_peer *end,
		  const struct ibcm_purpose *purpose, struct ibcm_paths_verdict *verdict)
{
	struct ibcm_listen *winner = match->winner.listen, *audit = match->audit.listen;

	if (!verdict->real.raised && !ibcm_listen_permits(winner, purpose))
		verdict->real = (struct ibcm_objection){ true, *end, winner };
	if (!verdict->audit.raised && audit && !ibcm_listen_permits(audit, purpose))
		verdict->audit = (struct ibcm_objection){ true, *end, audit };
	if (winner && winner->spec.limit)
		note_limit(verdict, winner);
}

void ibcm_paths_judge(struct ibcm_table *table, const struct ibcm_rx *rx,
		      const struct ibcm_purpose *purpose, struct ibcm_paths_verdict *verdict)
{
	const struct ibcm_device *device = rx->port->device;
	struct ibcm_end ends[IBCM_ENDS_MAX];
	unsigned int count, i, num;
	struct ibcm_match match;
	struct ibcm_port *port;
	union ibcm_key key;

	count = ibcm_cm_ends(rx->mad, &rx->source, &rx->subnet, ends);
	for (i = 0; i < count; i++) {
		const struct ibcm_peer *end = &ends[i].peer;
		u32 chosen = port_of_end(rx->port, &ends[i]);

		ibcm_for_each_port(device, port, num) {
			if ((chosen && num != chosen) ||
			    (port == rx->port && !memcmp(end, &rx->source, sizeof(*end))))
				continue;
			ibcm_paths_match(table, device, num, purpose, end, &key, &match);
			weigh(&match, end, purpose, verdict);
		}
	}
}
