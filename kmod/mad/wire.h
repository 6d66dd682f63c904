/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The CM messages that ibcm reads and writes. Pure: also built in user space.
 * The MAD layer's buffers always hold IBCM_MAD_LEN bytes, however few arrived.
 */
#ifndef IBCM_MAD_WIRE_H
#define IBCM_MAD_WIRE_H

#include <linux/types.h>
#include <rdma/ibcm_mad.h>

#include "mad/source.h"

#define IBCM_MAD_LEN 256

enum ibcm_cm_attr {
	IBCM_CM_REQ = 0x10,
	IBCM_CM_MRA = 0x11,
	IBCM_CM_REJ = 0x12,
	IBCM_CM_REP = 0x13,
	IBCM_CM_RTU = 0x14,
	IBCM_CM_DREQ = 0x15,
	IBCM_CM_DREP = 0x16,
	IBCM_CM_SIDR_REQ = 0x17,
	IBCM_CM_SIDR_REP = 0x18,
	IBCM_CM_LAP = 0x19,
	IBCM_CM_APR = 0x1a,
};

#define IBCM_REJ_NO_RESOURCES 3
#define IBCM_REJ_TIMEOUT 4
#define IBCM_REJ_NO_LISTENER 8
#define IBCM_REJ_CONSUMER 28

#define IBCM_CM_CLASS_VERSION 2

/*
 * Service IDs of ibcm's own: 0x03, a first byte that no one is assigned, then "ibc". The
 * lower half is for the consumers' listeners, and the upper half for selftests.
 */
#define IBCM_OWN_SERVICES	0x0369626300000000ULL
#define IBCM_OWN_SERIAL		0x00000000ffffffffULL
#define IBCM_OWN_SELFTEST	0x0000000080000000ULL

/* Offsets from the start of the MAD. */
#define IBCM_CM_SENDER_ID 24
#define IBCM_CM_RECEIVER_ID 28
#define IBCM_CM_SERVICE 32
#define IBCM_REQ_GUID 40
#define IBCM_REQ_QPN 56
#define IBCM_REQ_PKEY 72
#define IBCM_REQ_SL 118
#define IBCM_REQ_DATA 164
#define IBCM_REJ_REASON 34
#define IBCM_REJ_GUID 36	/* with the reason "timeout" */
#define IBCM_REP_QPN 36
#define IBCM_REP_XRC_QPN 40
#define IBCM_REP_GUID 52
#define IBCM_DREQ_QPN 32
#define IBCM_SIDR_REQ_PKEY 28
#define IBCM_SIDR_REQ_DATA 40

/* Offsets in the IP CM header, which rdma_cm puts at the start of private data. */
#define IBCM_CMA_IP_VERSION 1
#define IBCM_CMA_PORT 2
#define IBCM_CMA_SOURCE 4
#define IBCM_CMA_DESTINATION 20
#define IBCM_CMA_LEN 36

/* One side of a connection, as CM messages name it. */
struct ibcm_cm_side {
	u32 id;
	u32 qpn;
};

/* The fields of a CM message that ibcm goes by. Those that its kind lacks are zero. */
struct ibcm_cm_message {
	u16 attr;		/* enum ibcm_cm_attr, or whatever else its sender wrote */
	bool is_request;	/* a REQ or a SIDR REQ */
	bool delivered;		/* the MAD layer would give it to ib_cm */
	struct ibcm_cm_side sender;
	u32 xrc_qpn;		/* a REP's sender's, if the connection is XRC */
	u32 receiver_id;
	u8 guid_offset;		/* a REQ, a REP and a REJ for a timeout have their sender's GUID */
	u8 sl;
	u16 pkey;		/* a request's own, by which rdma_cm chooses the listener */
	u64 guid;
	u64 service;
	const u8 *data;		/* a request's private data, within the MAD */
};

struct ibcm_refusal {
	u16 reason;	/* a REJ's reason, or a SIDR REP's status */
	const u8 *data;
	size_t data_len;
};

static inline bool ibcm_cm_is(const struct ib_mad_hdr *mad, enum ibcm_cm_attr attr)
{
	return mad->attr_id == cpu_to_be16(attr);
}

/* Versions are not looked at: whatever ib_cm might take for a request is one. */
static inline bool ibcm_cm_is_request(const struct ib_mad_hdr *mad)
{
	return mad->mgmt_class == IB_MGMT_CLASS_CM &&
	       (ibcm_cm_is(mad, IBCM_CM_REQ) || ibcm_cm_is(mad, IBCM_CM_SIDR_REQ));
}

/* A lookup is refused by a SIDR REP with a status. ibcm_cm_parse_refusal() says whether it is one. */
static inline bool ibcm_cm_may_refuse(const struct ib_mad_hdr *mad)
{
	return ibcm_cm_is(mad, IBCM_CM_REJ) || ibcm_cm_is(mad, IBCM_CM_SIDR_REP);
}

/* The MAD layer gives ib_cm no other version or method. */
static inline bool ibcm_cm_is_delivered(const struct ib_mad_hdr *mad)
{
	return mad->class_version == IBCM_CM_CLASS_VERSION && mad->method == IB_MGMT_METHOD_SEND;
}

/* Each side of a connection has its own ID for it. A REQ has only the sender's. */
static inline u32 ibcm_cm_sender_id(const struct ib_mad_hdr *mad)
{
	return get_unaligned_be32((const u8 *)mad + IBCM_CM_SENDER_ID);
}

static inline u32 ibcm_cm_receiver_id(const struct ib_mad_hdr *mad)
{
	return get_unaligned_be32((const u8 *)mad + IBCM_CM_RECEIVER_ID);
}

/* A DREQ names its receiver's queue pair. */
static inline u32 ibcm_dreq_qpn(const struct ib_mad_hdr *dreq)
{
	return get_unaligned_be32((const u8 *)dreq + IBCM_DREQ_QPN) >> 8;
}

static inline struct ibcm_cm_side ibcm_rep_sender(const struct ibcm_cm_message *rep, bool xrc)
{
	return (struct ibcm_cm_side){ rep->sender.id, xrc ? rep->xrc_qpn : rep->sender.qpn };
}

static inline bool ibcm_service_is_own(u64 service)
{
	return (service & ~IBCM_OWN_SERIAL) == IBCM_OWN_SERVICES;
}

/* Its requests begin with the IP CM header. */
static inline bool ibcm_service_is_ip(u64 service)
{
	return service >> 24 == 1;
}

static inline u64 ibcm_cm_service(const struct ib_mad_hdr *request)
{
	return get_unaligned_be64((const u8 *)request + IBCM_CM_SERVICE);
}

static inline void ibcm_cm_set_service(struct ib_mad_hdr *request, u64 service)
{
	put_unaligned_be64(service, (u8 *)request + IBCM_CM_SERVICE);
}

void ibcm_cm_parse(struct ibcm_cm_message *message, const struct ib_mad_hdr *mad);
u32 ibcm_cm_lifetime_ms(const struct ib_mad_hdr *request);
void ibcm_cm_stash_service(struct ib_mad_hdr *request, u64 service);
u64 ibcm_cm_stashed_service(const struct ib_mad_hdr *request);
void ibcm_cm_build_refusal(u8 out[IBCM_MAD_LEN], const struct ib_mad_hdr *request,
			   const struct ibcm_refusal *refusal);
void ibcm_cm_build_dreq(u8 out[IBCM_MAD_LEN], u32 sender_id, struct ibcm_cm_side receiver);
void ibcm_cm_revoke_reply(struct ib_mad_hdr *rep, u16 reason);
void ibcm_cm_void_request(struct ib_mad_hdr *request);
bool ibcm_req_is_xrc(const struct ib_mad_hdr *req);
bool ibcm_cm_claims_source(const u8 *data, const struct ibcm_peer *source);
bool ibcm_cm_header_address(const u8 *data, unsigned int offset, u8 address[16]);
bool ibcm_cm_parse_refusal(const struct ib_mad_hdr *mad, struct ibcm_refusal *refusal);

#endif
