/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_CM_LAP_H
#define IBCM_CM_LAP_H

#include "cm/paths.h"

int ibcm_lap_init(void);
void ibcm_lap_exit(void);

/* From the hook, for a REQ that was admitted. */
void ibcm_lap_note_request(const struct ibcm_rx *rx, const struct ibcm_purpose *purpose);
/* From the tap, for a REP. */
void ibcm_lap_note_reply(const struct ibcm_peer *peer, const struct ib_mad_hdr *mad);
/* From the hook, for a LAP. False if ib_cm must not see it. */
bool ibcm_lap_admit(const struct ibcm_rx *rx);

#endif
