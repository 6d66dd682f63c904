/* SPDX-License-Identifier: GPL-2.0 */
/* Judges a LAP, by which a peer gives a connection an alternate path. */
#ifndef IBCM_CM_LAP_H
#define IBCM_CM_LAP_H

#include "port/rx.h"

/* Under ibcm_rules_srcu, for a LAP that the guard has passed. False if ib_cm must not see it. */
bool ibcm_lap_admit(const struct ibcm_rx *rx);

#endif
