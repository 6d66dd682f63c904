// SPDX-License-Identifier: GPL-2.0
/* Asking the SA. */
#include <rdma/ib_cache.h>

#include "port/client.h"
#include "port/sa_query.h"

#define CAPS_TIMEOUT_MS	2000
#define TRIES		4

enum ibcm_sa_fault ibcm_sa_fault(int err)
{
	switch (err) {
	case -ENETDOWN:
		return IBCM_SA_FAULT_NO_SM;
	case -ETIMEDOUT:
		return IBCM_SA_FAULT_TIMEOUT;
	case -EBUSY:
		return IBCM_SA_FAULT_BUSY;
	case -EREMOTE:
		return IBCM_SA_FAULT_REDIRECT;
	case -EREMOTEIO:
		return IBCM_SA_FAULT_STATUS;
	case -EBADMSG:
		return IBCM_SA_FAULT_SHORT;
	case -ENODATA:
		return IBCM_SA_FAULT_NO_PATH;
	default:
		return err < 0 ? IBCM_SA_FAULT_LOCAL : IBCM_SA_FAULT_NONE;
	}
}

static int address_sa(const struct ibcm_port *port, struct ibcm_send_params *params)
{
	struct ib_device *ibdev = port->device->ibdev;
	bool needs_grh = rdma_is_grh_required(ibdev, port->num);
	struct rdma_ah_attr *ah = &params->ah_attr;
	struct ib_port_attr attr;
	int err;

	err = ib_query_port(ibdev, port->num, &attr);
	if (err)
		return err;
	if (attr.state != IB_PORT_ACTIVE || !attr.sm_lid ||
	    ib_find_cached_pkey(ibdev, port->num, IB_DEFAULT_PKEY_FULL, &params->pkey_index))
		return -ENETDOWN;

	params->qpn = 1;
	ah->type = rdma_ah_find_type(ibdev, port->num);
	rdma_ah_set_port_num(ah, port->num);
	rdma_ah_set_dlid(ah, attr.sm_lid);
	rdma_ah_set_sl(ah, attr.sm_sl);
	if (ah->type == RDMA_AH_ATTR_TYPE_OPA) {
		rdma_ah_set_make_grd(ah, needs_grh || attr.sm_lid == be16_to_cpu(IB_LID_PERMISSIVE));
	} else if (needs_grh) {
		union ib_gid sa = { .global = { cpu_to_be64(attr.subnet_prefix),
						cpu_to_be64(IB_SA_WELL_KNOWN_GUID) } };

		rdma_ah_set_grh(ah, &sa, 0, 0, 0, 0);
	}
	return 0;
}

struct ibcm_response *ibcm_sa_ask(const struct ibcm_port *port, struct ibcm_client *client,
				  const u8 *mad, u32 timeout_ms, u16 *mad_status)
{
	struct ibcm_send_params params = {
		.timeout_ms = DIV_ROUND_UP(timeout_ms, TRIES),
		.retries = TRIES - 1,
	};
	struct ibcm_response *response;
	int err;

	*mad_status = 0;
	err = address_sa(port, &params) ?:
	      ibcm_client_send(client, &params, mad, IBCM_MAD_LEN, &response);
	if (err)
		return ERR_PTR(err);
	*mad_status = be16_to_cpu(((struct ib_mad_hdr *)response->mad)->status);
	return response;
}

static int ask_caps(const struct ibcm_port *port, struct ibcm_client *client, bool opa,
		    struct ibcm_sa_caps *caps, u16 *mad_status)
{
	u8 mad[IBCM_MAD_LEN] __aligned(8);
	struct ibcm_response *response;
	int err;

	ibcm_sa_build_caps_query(mad, opa);
	response = ibcm_sa_ask(port, client, mad, CAPS_TIMEOUT_MS, mad_status);
	if (IS_ERR(response))
		return PTR_ERR(response);
	err = ibcm_sa_parse_caps((struct ib_mad_hdr *)response->mad, response->len, caps);
	kvfree(response);
	return err;
}

int ibcm_sa_fetch_caps(struct ibcm_port *port, struct ibcm_sa_caps *caps, u16 *mad_status)
{
	struct ibcm_client *client = ibcm_client_open(port, IB_MGMT_CLASS_SUBN_ADM);
	bool opa = rdma_cap_opa_mad(port->device->ibdev, port->num);
	int err;

	if (IS_ERR(client))
		return PTR_ERR(client);
	err = ask_caps(port, client, opa, caps, mad_status);
	/* An SA that refuses the OPA version may know the IB one. */
	if (opa && err == -EREMOTEIO)
		err = ask_caps(port, client, false, caps, mad_status);
	ibcm_client_destroy(client);
	return err;
}
