/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RDMA_IBCM_MAD_H
#define _RDMA_IBCM_MAD_H

#include <rdma/ib_mad.h>

/**
 * enum ibcm_mad_kind - the part that a MAD plays in a transaction
 * @IBCM_MAD_REQUEST: goes to its class's responder; its sender makes its TID unique
 * @IBCM_MAD_RESPONSE: goes, by TID, to the client that asked
 * @IBCM_MAD_NEITHER: goes to its class's responder; its TID is never altered
 * @IBCM_MAD_KINDS: how many kinds there are
 */
enum ibcm_mad_kind {
	IBCM_MAD_REQUEST,
	IBCM_MAD_RESPONSE,
	IBCM_MAD_NEITHER,
	IBCM_MAD_KINDS
};

/**
 * ibcm_mad_classify() - sort a MAD three ways
 * @hdr: the MAD's header
 *
 * The kernel's ib_response_mad() is two-way. It takes a "neither" for a request,
 * and any baseboard MAD with modifier bit 0 for a response, whatever its method.
 *
 * Return: the MAD's kind.
 */
static inline enum ibcm_mad_kind ibcm_mad_classify(const struct ib_mad_hdr *hdr)
{
	bool response;

	if (hdr->method != IB_MGMT_METHOD_SEND)
		response = (hdr->method & IB_MGMT_METHOD_RESP) ||
			   hdr->method == IB_MGMT_METHOD_TRAP_REPRESS;
	else if (hdr->mgmt_class == IB_MGMT_CLASS_BM)
		response = !!(hdr->attr_mod & IB_BM_ATTR_MOD_RESP);
	else
		return IBCM_MAD_NEITHER;

	return response ? IBCM_MAD_RESPONSE : IBCM_MAD_REQUEST;
}

#endif
