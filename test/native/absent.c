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

ABSENT(__ibcm_trial_rules)
ABSENT(ib_get_gids_from_rdma_hdr)
ABSENT(ib_get_rdma_header_version)
ABSENT(ib_is_opa_gid)
ABSENT(ibcm_client_receive)
ABSENT(ibcm_dedup_receive)
ABSENT(ibcm_lap_admit)
ABSENT(ibcm_process_name)
ABSENT(ibcm_sa_apply_policy)
ABSENT(opa_get_lid_from_gid)
ABSENT(rdma_find_gid)
ABSENT(rdma_put_gid_attr)
ABSENT(rdma_query_ah)

/* The benchmark of the whole path lacks these too. */
ABSENT(cancel_delayed_work_sync)
ABSENT(ib_cm_init_qp_attr)
ABSENT(ib_is_mad_class_rmpp)
ABSENT(ibcm_dedup_report)
ABSENT(ibcm_dedup_suppress)
ABSENT(ibcm_device_put)
ABSENT(ibcm_end)
ABSENT(ibcm_end_remind)
ABSENT(ibcm_gate_would_miss)
ABSENT(ibcm_history_note_entry)
ABSENT(ibcm_inquiry_exit)
ABSENT(ibcm_inquiry_init)
ABSENT(ibcm_inquiry_wake)
ABSENT(ibcm_join)
ABSENT(ibcm_notice_is_ours)
ABSENT(ibcm_own_has_request)
ABSENT(ibcm_own_judge)
ABSENT(ibcm_own_note_path)
ABSENT(ibcm_port_get)
ABSENT(ibcm_port_next)
ABSENT(ibcm_reject)
ABSENT(ibcm_route_is_admitted)
ABSENT(ibcm_server_offer)
ABSENT(mod_delayed_work)
ABSENT(queue_delayed_work)
ABSENT(rdma_read_gid_l2_fields)
ABSENT(xa_find)
