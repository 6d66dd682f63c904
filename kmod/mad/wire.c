// SPDX-License-Identifier: GPL-2.0
/* Parses, builds and rewrites CM messages. Pure: also built in user space. */
#include <linux/minmax.h>
#include <linux/string.h>

#include "base/prefix.h"
#include "mad/wire.h"

#define REQ_RESPONSE_TIMEOUT	67
#define REQ_RETRIES		75
#define REQ_ACK_TIMEOUT		119
#define REJ_DATA		108
#define SIDR_REP_STATUS		28
#define SIDR_REP_SERVICE	36
#define SIDR_REP_DATA		120
#define SIDR_NO_LISTENER	1
#define SIDR_REJECTED		2

#define LIFETIME_MIN_MS		2000
#define LIFETIME_MAX_MS		(15 * 60 * 1000)
#define SIDR_LIFETIME_MS	(5 * 60 * 1000)

static u32 qpn_at(const u8 *field)
{
	return get_unaligned_be32(field) >> 8;
}

void ibcm_cm_parse(struct ibcm_cm_message *message, const struct ib_mad_hdr *mad)
{
	const u8 *bytes = (const u8 *)mad;

	*message = (struct ibcm_cm_message){
		.attr = be16_to_cpu(mad->attr_id),
		.is_request = ibcm_cm_is_request(mad),
		.delivered = ibcm_cm_is_delivered(mad),
		.sender.id = ibcm_cm_sender_id(mad),
	};
	if (message->is_request)
		message->service = ibcm_cm_service(mad);
	else
		message->receiver_id = ibcm_cm_receiver_id(mad);

	switch (message->attr) {
	case IBCM_CM_REQ:
		message->sender.qpn = qpn_at(bytes + IBCM_REQ_QPN);
		message->guid_offset = IBCM_REQ_GUID;
		message->pkey = get_unaligned_be16(bytes + IBCM_REQ_PKEY);
		message->sl = bytes[IBCM_REQ_SL] >> 4;
		message->data = bytes + IBCM_REQ_DATA;
		break;
	case IBCM_CM_SIDR_REQ:
		message->pkey = get_unaligned_be16(bytes + IBCM_SIDR_REQ_PKEY);
		message->data = bytes + IBCM_SIDR_REQ_DATA;
		break;
	case IBCM_CM_REP:
		message->sender.qpn = qpn_at(bytes + IBCM_REP_QPN);
		message->xrc_qpn = qpn_at(bytes + IBCM_REP_XRC_QPN);
		message->guid_offset = IBCM_REP_GUID;
		break;
	case IBCM_CM_REJ:
		if (get_unaligned_be16(bytes + IBCM_REJ_REASON) == IBCM_REJ_TIMEOUT)
			message->guid_offset = IBCM_REJ_GUID;
		break;
	}
	if (message->guid_offset)
		message->guid = get_unaligned_be64(bytes + message->guid_offset);
}

/* A timeout on the wire is the top five bits of a byte: 4.096 us times that power of two. */
static u64 timeout_us(const struct ib_mad_hdr *request, unsigned int offset)
{
	return 4ULL << (((const u8 *)request)[offset] >> 3);
}

/*
 * For how long its sender may go on repeating @request. Between two copies it
 * waits for the response timeout and the round trip. Timers run late, so the
 * result has a quarter to spare. A SIDR REQ does not say; the slowest known
 * stack sends 16 copies 17 s apart.
 */
u32 ibcm_cm_lifetime_ms(const struct ib_mad_hdr *request)
{
	u64 us;

	if (!ibcm_cm_is(request, IBCM_CM_REQ))
		return SIDR_LIFETIME_MS;
	us = timeout_us(request, REQ_RESPONSE_TIMEOUT) + timeout_us(request, REQ_ACK_TIMEOUT);
	us *= (((const u8 *)request)[REQ_RETRIES] >> 4) + 1;
	return min_t(u64, LIFETIME_MIN_MS + ((us + us / 4) >> 10), LIFETIME_MAX_MS);
}

/* Eight bytes of each request that are reserved, and that ib_cm never reads. */
static const u8 *stash_offsets(const struct ib_mad_hdr *request)
{
	static const u8 req[] = { 4, 5, 6, 7, 48, 49, 50, 51 };
	static const u8 sidr_req[] = { 4, 5, 6, 7, 18, 19, 30, 31 };

	return ibcm_cm_is(request, IBCM_CM_REQ) ? req : sidr_req;
}

/* Let a request carry a second service ID through ib_cm, so that we hold no state for it. */
void ibcm_cm_stash_service(struct ib_mad_hdr *request, u64 service)
{
	const u8 *offsets = stash_offsets(request);
	unsigned int i;

	for (i = 0; i < sizeof(service); i++)
		((u8 *)request)[offsets[i]] = service >> (8 * i);
}

u64 ibcm_cm_stashed_service(const struct ib_mad_hdr *request)
{
	const u8 *offsets = stash_offsets(request);
	u64 service = 0;
	unsigned int i;

	for (i = 0; i < sizeof(service); i++)
		service |= (u64)((const u8 *)request)[offsets[i]] << (8 * i);
	return service;
}

/* Start a message whose TID is 0. */
static void start_message(u8 out[IBCM_MAD_LEN], enum ibcm_cm_attr attr, u32 sender_id,
			  u32 receiver_id)
{
	const struct ib_mad_hdr hdr = {
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_CM,
		.class_version = IBCM_CM_CLASS_VERSION,
		.method = IB_MGMT_METHOD_SEND,
		.attr_id = cpu_to_be16(attr),
	};

	memset(out, 0, IBCM_MAD_LEN);
	memcpy(out, &hdr, sizeof(hdr));
	put_unaligned_be32(sender_id, out + IBCM_CM_SENDER_ID);
	put_unaligned_be32(receiver_id, out + IBCM_CM_RECEIVER_ID);
}

void ibcm_cm_build_dreq(u8 out[IBCM_MAD_LEN], u32 sender_id, struct ibcm_cm_side receiver)
{
	start_message(out, IBCM_CM_DREQ, sender_id, receiver.id);
	put_unaligned_be32(receiver.qpn << 8, out + IBCM_DREQ_QPN);
}

/*
 * The only REJ that ibcm makes: it refuses a REQ, and has no sender's ID. ib_cm looks for it
 * only among the IDs that have had no REP, so it cannot meet an established one.
 */
static void build_rej(u8 out[IBCM_MAD_LEN], u32 receiver_id, u16 reason)
{
	start_message(out, IBCM_CM_REJ, 0, receiver_id);
	put_unaligned_be16(reason, out + IBCM_REJ_REASON);
}

/* Turn a REP into the refusal of the REQ that it answers. */
void ibcm_cm_revoke_reply(struct ib_mad_hdr *rep, u16 reason)
{
	__be64 tid = rep->tid;

	build_rej((u8 *)rep, ibcm_cm_receiver_id(rep), reason);
	rep->tid = tid;
}

/*
 * Make a request of ours say nothing. It becomes a DREP for no connection, which every stack ignores.
 * ib_cm counts what it has sent by the attribute, so that must remain one of the CM's.
 */
void ibcm_cm_void_request(struct ib_mad_hdr *request)
{
	__be64 tid = request->tid;

	start_message((u8 *)request, IBCM_CM_DREP, 0, 0);
	request->tid = tid;
}

/* A REJ for a REQ. SIDR has none: there it is a SIDR REP with a status, and less data. */
void ibcm_cm_build_refusal(u8 out[IBCM_MAD_LEN], const struct ib_mad_hdr *request,
			   const struct ibcm_refusal *refusal)
{
	size_t data;

	if (ibcm_cm_is(request, IBCM_CM_REQ)) {
		build_rej(out, ibcm_cm_sender_id(request), refusal->reason);
		data = REJ_DATA;
	} else {
		start_message(out, IBCM_CM_SIDR_REP, ibcm_cm_sender_id(request), 0);
		out[SIDR_REP_STATUS] = refusal->reason == IBCM_REJ_NO_LISTENER ?
				       SIDR_NO_LISTENER : SIDR_REJECTED;
		put_unaligned_be64(ibcm_cm_service(request), out + SIDR_REP_SERVICE);
		data = SIDR_REP_DATA;
	}
	memcpy(out + offsetof(struct ib_mad_hdr, tid), &request->tid, sizeof(request->tid));
	if (refusal->data_len)
		memcpy(out + data, refusal->data,
		       min_t(size_t, refusal->data_len, IBCM_MAD_LEN - data));
}

/* For XRC, the REP has its QP number in another place. The transport type shares a byte. */
bool ibcm_req_is_xrc(const struct ib_mad_hdr *req)
{
	return (((const u8 *)req)[REQ_RESPONSE_TIMEOUT] >> 1 & 3) == 3;
}

/* True if the IP CM header in @data names @source. A packet with a LID has no IP source. */
bool ibcm_cm_claims_source(const u8 *data, const struct ibcm_peer *source)
{
	const u8 *claim = data + IBCM_CMA_SOURCE;
	u8 version = data[IBCM_CMA_IP_VERSION] >> 4;

	if (source->lid || !source->has_gid)
		return false;
	if (version == 4)
		return !memcmp(claim + 12, source->gid + 12, 4) && ibcm_address_is_ipv4(source->gid);
	return version == 6 && !memcmp(claim, source->gid, sizeof(source->gid));
}

/* Copy the address at @offset of the IP CM header, IPv4 in its mapped form. False if it has neither version. */
bool ibcm_cm_header_address(const u8 *data, unsigned int offset, u8 address[16])
{
	u8 version = data[IBCM_CMA_IP_VERSION] >> 4;

	if (version != 4 && version != 6)
		return false;
	memcpy(address, data + offset, 16);
	if (version == 4) {
		memset(address, 0, 10);
		memset(address + 10, 0xff, 2);
	}
	return true;
}

/* True if @mad, of the CM class, refuses something. @refusal then points into it. */
bool ibcm_cm_parse_refusal(const struct ib_mad_hdr *mad, struct ibcm_refusal *refusal)
{
	const u8 *bytes = (const u8 *)mad;
	size_t data;

	if (ibcm_cm_is(mad, IBCM_CM_REJ)) {
		refusal->reason = get_unaligned_be16(bytes + IBCM_REJ_REASON);
		data = REJ_DATA;
	} else if (ibcm_cm_is(mad, IBCM_CM_SIDR_REP) && bytes[SIDR_REP_STATUS]) {
		refusal->reason = bytes[SIDR_REP_STATUS];
		data = SIDR_REP_DATA;
	} else {
		return false;
	}
	refusal->data = bytes + data;
	refusal->data_len = IBCM_MAD_LEN - data;
	return true;
}
