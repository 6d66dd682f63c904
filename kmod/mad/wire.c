// SPDX-License-Identifier: GPL-2.0
#include <linux/minmax.h>
#include <linux/string.h>

#include "mad/wire.h"

#define CM_CLASS_VERSION	2
#define CM_SENDER_ID		24
#define REJ_REMOTE_ID		28
#define REJ_REASON		34
#define REJ_DATA		108
#define SIDR_REP_STATUS		28
#define SIDR_REP_SERVICE	36
#define SIDR_REP_DATA		120
#define SIDR_NO_LISTENER	1
#define SIDR_REJECTED		2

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

/* A REJ for a REQ. SIDR has none: there it is a SIDR REP with a status, and less data. */
void ibcm_cm_build_refusal(u8 out[IBCM_MAD_LEN], const struct ib_mad_hdr *request,
			   const struct ibcm_refusal *refusal)
{
	const u8 *sender_id = (const u8 *)request + CM_SENDER_ID;
	struct ib_mad_hdr hdr = {
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_CM,
		.class_version = CM_CLASS_VERSION,
		.method = IB_MGMT_METHOD_SEND,
		.tid = request->tid,
	};
	size_t data;

	memset(out, 0, IBCM_MAD_LEN);
	if (ibcm_cm_is(request, IBCM_CM_REQ)) {
		hdr.attr_id = cpu_to_be16(IBCM_CM_REJ);
		memcpy(out + REJ_REMOTE_ID, sender_id, sizeof(__be32));
		put_unaligned_be16(refusal->reason, out + REJ_REASON);
		data = REJ_DATA;
	} else {
		hdr.attr_id = cpu_to_be16(IBCM_CM_SIDR_REP);
		memcpy(out + CM_SENDER_ID, sender_id, sizeof(__be32));
		out[SIDR_REP_STATUS] = refusal->reason == IBCM_REJ_NO_LISTENER ?
				       SIDR_NO_LISTENER : SIDR_REJECTED;
		put_unaligned_be64(ibcm_cm_service(request), out + SIDR_REP_SERVICE);
		data = SIDR_REP_DATA;
	}
	memcpy(out, &hdr, sizeof(hdr));
	memcpy(out + data, refusal->data, min_t(size_t, refusal->data_len, IBCM_MAD_LEN - data));
}

/* True if @mad, of the CM class, refuses something. @refusal then points into it. */
bool ibcm_cm_parse_refusal(const struct ib_mad_hdr *mad, struct ibcm_refusal *refusal)
{
	const u8 *bytes = (const u8 *)mad;
	size_t data;

	if (ibcm_cm_is(mad, IBCM_CM_REJ)) {
		refusal->reason = get_unaligned_be16(bytes + REJ_REASON);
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
