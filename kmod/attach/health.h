/* SPDX-License-Identifier: GPL-2.0 */
/* The health of the probes: what happens when the module cannot see what ib_cm does. */
#ifndef IBCM_ATTACH_HEALTH_H
#define IBCM_ATTACH_HEALTH_H

#include "base/mode.h"

/* From any context. @evidence is a constant, for the log. */
void ibcm_go_blind(enum ibcm_blindness why, const char *evidence);
void ibcm_health_exit(void);

#endif
