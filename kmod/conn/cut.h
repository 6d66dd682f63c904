/* SPDX-License-Identifier: GPL-2.0 */
/* Takes condemned queue pairs out of service. All of this sleeps. */
#ifndef IBCM_CONN_CUT_H
#define IBCM_CONN_CUT_H

#include "conn/pair.h"

/*
 * When the second returns, each pair that was condemned before is either idle or held. Between the
 * two nobody else cuts, and so no application is told, and wakes, while many are being condemned.
 */
void ibcm_cut_begin(void);
void ibcm_cut_finish(void);

static inline void ibcm_cut_condemned(void)
{
	ibcm_cut_begin();
	ibcm_cut_finish();
}

/* For whoever holds @pair: cut it now, if it has been condemned. */
void ibcm_cut_if_due(struct ibcm_pair *pair);

#endif
