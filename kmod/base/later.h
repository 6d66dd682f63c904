/* SPDX-License-Identifier: GPL-2.0 */
/* Pure: also built in user space, where it frees at once. */
#ifndef IBCM_BASE_LATER_H
#define IBCM_BASE_LATER_H

/*
 * kvfree() @memory once no RCU reader and no section of settle.h can hold it. This needs no room
 * in the object, and its cache can be destroyed after ibcm_later_exit(). It may sleep,
 * but waits for a grace period only if memory has run out.
 */
void ibcm_free_later(void *memory);
void ibcm_later_exit(void);

#endif
