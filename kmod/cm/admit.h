/* SPDX-License-Identifier: GPL-2.0 */
/* Judges a connection request that has arrived, and carries the verdict out. */
#ifndef IBCM_CM_ADMIT_H
#define IBCM_CM_ADMIT_H

#include "port/rx.h"

/* Under ibcm_rules_srcu, for a REQ or a SIDR REQ. May rewrite it. False if ib_cm must not see it. */
bool ibcm_admit(const struct ibcm_rx *rx);

#endif
