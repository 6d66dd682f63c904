// SPDX-License-Identifier: GPL-2.0
/* Path queries, in the format that the SA and the policy allow. */
#include <linux/delay.h>
#include <rdma/ib_cache.h>

#include "mgmt/sa_cache.h"
#include "mgmt/sa_path.h"
#include "port/client.h"
#include "port/sa_query.h"

#define BUSY_TRIES	4
#define BUSY_PAUSE_MS	100

int ibcm_sa_fetch_paths(struct ibcm_path_job *job)
{
	struct ibcm_port *port = job->port;
	struct ib_device *ibdev = port->device->ibdev;
	u8 mad[IBCM_MAD_LEN] __aligned(8);
	struct ibcm_response *response;
	unsigned int try;
	union ib_gid sgid;
	int ret;

	job->opa = rdma_cap_opa_mad(ibdev, port->num) &&
		   ibcm_sa_result(port, IBCM_FEATURE_OPA_PATH_RECORD) == IBCM_SUPPORT_SUPPORTED;
	if (rdma_query_gid(ibdev, port->num, 0, &sgid))
		return -ENETDOWN;
	ibcm_sa_build_path_query(mad, job->opa, sgid.raw, job->query.dgid.raw, job->query.pkey,
				 job->max);

	for (try = 1;; try++) {
		response = ibcm_sa_ask(port, job->client, mad, job->query.timeout_ms,
				       &job->mad_status);
		if (IS_ERR(response))
			return PTR_ERR(response);
		ret = ibcm_sa_parse_paths((struct ib_mad_hdr *)response->mad, response->len,
					  job->paths, job->max);
		kvfree(response);
		if (ret != -EBUSY || try == BUSY_TRIES)
			return ret;
		msleep(BUSY_PAUSE_MS * try);
	}
}

int ibcm_sa_query_path(struct ib_device *device, u32 port_num,
		       const struct ibcm_path_query *query, struct ibcm_path *paths,
		       unsigned int max)
{
	struct ibcm_path_job job = { .query = *query, .paths = paths, .max = max };
	int ret = -EOPNOTSUPP;

	if (!max || !query->timeout_ms)
		return -EINVAL;
	job.port = ibcm_port_get(device, port_num);
	if (!job.port)
		return -ENODEV;
	if (!rdma_cap_ib_sa(device, port_num))
		goto out;
	job.client = ibcm_client_open(job.port, IB_MGMT_CLASS_SUBN_ADM);
	ret = PTR_ERR_OR_ZERO(job.client);
	if (ret)
		goto out;
	ret = ibcm_sa_fetch_paths(&job);
	ibcm_client_destroy(job.client);
out:
	ibcm_port_put(job.port);
	return ret;
}
EXPORT_SYMBOL_GPL(ibcm_sa_query_path);
