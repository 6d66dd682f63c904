/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_CM_ADMIT_H
#define IBCM_CM_ADMIT_H

#include "core/port.h"

/* Decide on a REQ or a SIDR REQ, and maybe rewrite it. False if ib_cm must not see it. */
bool ibcm_admit(const struct ibcm_rx *rx);

#endif
