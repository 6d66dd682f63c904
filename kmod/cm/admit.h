/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_CM_ADMIT_H
#define IBCM_CM_ADMIT_H

#include "port/rx.h"

/* Under rcu_read_lock(), for a REQ or a SIDR REQ. May rewrite it. False if ib_cm must not see it. */
bool ibcm_admit(const struct ibcm_rx *rx);

#endif
