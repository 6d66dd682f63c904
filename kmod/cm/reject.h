/* SPDX-License-Identifier: GPL-2.0 */
/* Sends the REJ or the SIDR REP that refuses a request. */
#ifndef IBCM_CM_REJECT_H
#define IBCM_CM_REJECT_H

#include "port/rx.h"

extern struct ibcm_port_part ibcm_reject_part;

int ibcm_reject_init(void);
void ibcm_reject_exit(void);

/* Queue a refusal. If there is no room the client will ask again. */
void ibcm_reject(const struct ibcm_rx *rx, const struct ibcm_refusal *refusal);

#endif
