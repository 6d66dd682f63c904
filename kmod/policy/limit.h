/* SPDX-License-Identifier: GPL-2.0 */
/* The rate limits of listens. */
#ifndef IBCM_POLICY_LIMIT_H
#define IBCM_POLICY_LIMIT_H

#include "match/spec.h"
#include "port/rx.h"

int ibcm_limit_init(void);
void ibcm_limit_exit(void);

/* Charge a request to its source, unless it repeats one that was allowed. */
bool ibcm_limit_allows(const struct ibcm_spec *spec, const struct ibcm_rx *rx);

#endif
