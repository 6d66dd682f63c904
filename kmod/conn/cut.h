/* SPDX-License-Identifier: GPL-2.0 */
/* Takes condemned queue pairs out of service. Both functions sleep. */
#ifndef IBCM_CONN_CUT_H
#define IBCM_CONN_CUT_H

#include "conn/pair.h"

/* When this returns, each pair that was condemned before is either idle or held. */
void ibcm_cut_condemned(void);
/* For whoever holds @pair: cut it now, if it has been condemned. */
void ibcm_cut_if_due(struct ibcm_pair *pair);

#endif
