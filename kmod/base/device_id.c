// SPDX-License-Identifier: GPL-2.0
/* Turns a device's name or GUID into the number by which rules know it. */
#include <linux/ctype.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/stringify.h>
#include <uapi/rdma/ibcm_netlink.h>

#include "base/device_id.h"
#include "base/hash.h"

#define GUID_PREFIX	"guid:0x"
#define GUID_DIGITS	16

static bool names_a_guid(const char *name)
{
	return !strncmp(name, GUID_PREFIX, strlen(GUID_PREFIX)) &&
	       strspn(name + strlen(GUID_PREFIX), "0123456789abcdef") == GUID_DIGITS &&
	       strlen(name) == strlen(GUID_PREFIX) + GUID_DIGITS;
}

/*
 * A device is matched by 48 bits of its name's hash, so a listen can name one
 * that is not there yet. Only the administrator chooses names. A GUID, written
 * out, serves as a second name that a rename does not change.
 */
u64 ibcm_device_id(const char *name)
{
	return ibcm_stable_hash(name, strlen(name)) >> (64 - IBCM_DEVICE_ID_BITS) |
	       (names_a_guid(name) ? IBCM_DEVICE_BY_GUID : 0);
}

u64 ibcm_device_guid_id(u64 guid)
{
	char name[sizeof(GUID_PREFIX) + GUID_DIGITS];

	snprintf(name, sizeof(name), GUID_PREFIX "%016llx", guid);
	return ibcm_device_id(name);
}

int ibcm_device_name_check(const char *name, struct ibcm_error *error)
{
	if (names_a_guid(name))
		return 0;
	if (!*name || strlen(name) > IBCM_DEVICE_MAX)
		return ibcm_refuse(error, -EINVAL, "a device name has 1 to "
				   __stringify(IBCM_DEVICE_MAX) " bytes");
	for (; *name; name++)
		if (!isascii(*name) || !isgraph(*name) || *name == ':')
			return ibcm_refuse(error, -EINVAL,
					   "a device name is ASCII, without spaces or colons");
	return 0;
}
