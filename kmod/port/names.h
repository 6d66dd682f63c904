/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A device answers to its former names for as long as a rule has them, so a rename takes no rule away.
 * The caller serializes these calls. They may sleep.
 */
#ifndef IBCM_PORT_NAMES_H
#define IBCM_PORT_NAMES_H

#include "port/port.h"

void ibcm_former_name_add(struct ibcm_device *device, const char *name);
/* Forget those whose ID is not @wanted; with NULL, all. */
void ibcm_former_names_prune(struct ibcm_device *device, bool (*wanted)(u64 id));

#endif
