/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The judge says what the rules make of a request or of a connection. It changes nothing: it
 * counts no hit, charges no limit and asks the SA nothing. So requests, LAPs, replies, explain
 * and eviction all get their answer here, and each does with it what it needs to.
 */
#ifndef IBCM_POLICY_JUDGE_H
#define IBCM_POLICY_JUDGE_H

#include "host/tuple.h"
#include "policy/listens.h"

struct ibcm_case {
	const struct ibcm_tuple *tuple;
	const struct ibcm_source *peer;		/* the tuple's first endpoint */
	const u8 *data;				/* the request's private data; or see ibcm_outgoing_data() */
	const struct ibcm_config *config;	/* with NULL, no listen is asked */
	u64 name_id, guid_id;			/* of our device */
	const struct ibcm_device *device;	/* for its former names; NULL if it is imagined */
	enum ibcm_scope scope;
	bool is_new;				/* the peer's listen has yet to choose the target */
	bool ignores_bans;
	bool may_sleep;				/* the caller is under SRCU, and not in a probe */
};

/* What is to become of a request, and why. */
struct ibcm_ruling {
	enum ibcm_action action;
	enum ibcm_cause cause;
	struct ibcm_listen *listen;		/* that says so, or NULL */
	const struct ibcm_endpoint *ep;		/* that it is about, if there is a cause */
	u64 target;
	u16 reason;
};

struct ibcm_verdict {
	struct ibcm_ruling real;
	struct ibcm_ruling audit;	/* if it has a listen: what the audit listens would say */
	struct ibcm_candidate winner;	/* among the listens that match a new request's sender */
	const struct ibcm_member *ban;	/* with the cause "banned" */
	struct ibcm_port *unknown_at;	/* with "unknown-source": the port whose SA would know */
	bool refused;			/* a listen rejects or drops some endpoint */
	/* The listens with a rate limit that further endpoints matched. Any more go uncharged. */
	struct ibcm_listen *limited[IBCM_CM_PATHS_MAX];
	unsigned int limited_count;
	union ibcm_key key;		/* by which a new request's sender was matched */
};

/* The case of a connection on @tuple, under the bans and @config, for a caller in a section. */
static inline struct ibcm_case ibcm_case_of(const struct ibcm_tuple *tuple, const struct ibcm_source *peer,
					    const u8 *data, const struct ibcm_config *config)
{
	const struct ibcm_device *device = tuple->port->device;

	return (struct ibcm_case){
		.tuple = tuple,
		.peer = peer,
		.data = data,
		.config = config,
		.name_id = smp_load_acquire(&device->name_id),	/* see port/port.h */
		.guid_id = device->guid_id,
		.device = device,
		.scope = ibcm_scope_of(tuple->initiated, false),
		.may_sleep = true,
	};
}

/*
 * What stands for private data where this host connects: its address, and the user. On InfiniBand the address
 * is the one at @offset of the IP CM header @header; or if that is NULL, the port's GID.
 */
void ibcm_outgoing_data(u8 data[IBCM_DATA_LEN], const struct ibcm_tuple *tuple, const u8 *header,
			unsigned int offset, u32 uid);

static inline u32 ibcm_outgoing_user(const u8 *data)
{
	return get_unaligned_be32(data + IBCM_DATA_USER);
}

/* Call this in a read-side section (see base/srcu.h), which also keeps what @verdict points to. */
void ibcm_judge(const struct ibcm_case *c, struct ibcm_verdict *verdict);

static inline bool ibcm_ruling_admits(const struct ibcm_ruling *ruling)
{
	return ruling->action == IBCM_ACTION_ACCEPT || ruling->action == IBCM_ACTION_STEER;
}

#endif
