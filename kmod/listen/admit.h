/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_LISTEN_ADMIT_H
#define IBCM_LISTEN_ADMIT_H

#include "device.h"

/* Decide on a REQ or a SIDR REQ, and maybe rewrite it. False if ib_cm must not see it. */
bool ibcm_admit(const struct ibcm_rx *rx);

#endif
