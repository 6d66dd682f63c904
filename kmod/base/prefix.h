/* SPDX-License-Identifier: GPL-2.0 */
/* Prefixes of 16-byte addresses. Pure: also built in user space. */
#ifndef IBCM_BASE_PREFIX_H
#define IBCM_BASE_PREFIX_H

#include <linux/bitops.h>

static inline bool ibcm_address_bit(const u8 *address, unsigned int bit)
{
	return address[bit / 8] & (0x80 >> bit % 8);
}

/* True if @network has no bit set past its first @len. */
static inline bool ibcm_prefix_is_exact(const u8 *network, unsigned int len)
{
	for (; len < 128; len++)
		if (ibcm_address_bit(network, len))
			return false;
	return true;
}

static inline bool ibcm_prefix_contains(const u8 *network, unsigned int len, const u8 *address)
{
	while (len--)
		if (ibcm_address_bit(network, len) != ibcm_address_bit(address, len))
			return false;
	return true;
}

#endif
