/* SPDX-License-Identifier: GPL-2.0 */
/* The number by which a rule names a device. Pure: also built in user space. */
#ifndef IBCM_BASE_DEVICE_ID_H
#define IBCM_BASE_DEVICE_ID_H

#include <linux/bitops.h>

#include "base/error.h"

#define IBCM_DEVICE_ID_BITS	48
/* Set, above those bits, in a device ID that was made from a GUID and not from a name. */
#define IBCM_DEVICE_BY_GUID	(1ULL << IBCM_DEVICE_ID_BITS)

u64 ibcm_device_id(const char *name);
u64 ibcm_device_guid_id(u64 guid);
int ibcm_device_name_check(const char *name, struct ibcm_error *error);

#endif
