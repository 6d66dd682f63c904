/* SPDX-License-Identifier: GPL-2.0 */
/* Asks the SA for paths. */
#ifndef IBCM_MGMT_SA_PATH_H
#define IBCM_MGMT_SA_PATH_H

#include <rdma/ibcm.h>

#include "port/port.h"

struct ibcm_path_job {
	struct ibcm_port *port;
	struct ibcm_client *client;
	struct ibcm_path_query query;
	struct ibcm_path *paths;
	unsigned int max;
	/* Results, also after a failure. */
	bool opa;
	u16 mad_status;
};

/* Blocks, and returns as ibcm_sa_query_path() does. */
int ibcm_sa_fetch_paths(struct ibcm_path_job *job);

#endif
