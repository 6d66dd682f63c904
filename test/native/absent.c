// SPDX-License-Identifier: GPL-2.0
/*
 * The functions that the module's files refer to, and that no native program may reach. Calling one
 * names it and aborts. One that is neither here nor defined by the program fails the link.
 */
#include <stdio.h>
#include <stdlib.h>

typedef void absent_fn(void);

#define ABSENT(name)							\
	absent_fn absent_##name __asm__(#name) __attribute__((__weak__));	\
	void absent_##name(void)					\
	{								\
		fprintf(stderr, "%s() has no stand-in\n", #name);	\
		abort();						\
	}

ABSENT(__ibcm_selftest_rules)
ABSENT(ib_cm_init_qp_attr)
ABSENT(ib_get_gids_from_rdma_hdr)
ABSENT(ib_get_rdma_header_version)
ABSENT(ib_is_opa_gid)
ABSENT(ibcm_client_receive)
ABSENT(ibcm_dedup_receive)
ABSENT(ibcm_lap_admit)
ABSENT(ibcm_qp_mark_for_stop)
ABSENT(ibcm_sa_apply_policy)
ABSENT(opa_get_lid_from_gid)
ABSENT(rdma_find_gid)
ABSENT(rdma_put_gid_attr)
ABSENT(rdma_query_ah)
ABSENT(rdma_read_gid_l2_fields)
ABSENT(xa_find)
