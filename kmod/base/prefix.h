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

/* Clear the bits of @address past its first @len. */
static inline void ibcm_prefix_cut(u8 *address, unsigned int len)
{
	for (; len < 128; len = len / 8 * 8 + 8)
		address[len / 8] &= 0xff00 >> len % 8;
}

/* An IPv4 address is kept in its mapped form. */
static inline bool ibcm_address_is_ipv4(const u8 *address)
{
	return !get_unaligned_be64(address) && get_unaligned_be32(address + 8) == 0xffff;
}

#endif
