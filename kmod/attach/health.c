// SPDX-License-Identifier: GPL-2.0
/*
 * The module has one degraded state. It is blind if ftrace has refused its probes, or if ib_cm has done something
 * that the probes did not see.
 *
 * A table that has missed a step would drop honest messages, and count connections that have gone. So a blind module
 * empties the table and stops using it. Incoming listens and bans need no table, and go on working. Whatever made
 * the probes miss once would do so again, so the module stays blind until it is loaded anew.
 */
#include "attach/health.h"
#include "base/shared.h"
#include "conn/table.h"

static void clear_table(struct work_struct *work)
{
	ibcm_conn_table_clear();
}

static DECLARE_WORK(blind_work, clear_table);

void ibcm_go_blind(enum ibcm_blindness why, const char *evidence)
{
	if (cmpxchg(&ibcm_blindness, IBCM_BLINDNESS_NONE, why) != IBCM_BLINDNESS_NONE)
		return;
	pr_warn("blind: %s; incoming listens and bans still refuse, but no connection is guarded\n", evidence);
	queue_work(ibcm_wq, &blind_work);
}

void ibcm_health_exit(void)
{
	flush_work(&blind_work);
}
