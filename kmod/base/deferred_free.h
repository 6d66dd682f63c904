/* SPDX-License-Identifier: GPL-2.0 */
/* Frees memory once no reader can see it. The native tests free it at once. */
#ifndef IBCM_BASE_DEFERRED_FREE_H
#define IBCM_BASE_DEFERRED_FREE_H

/*
 * kvfree() @memory once no reader under RCU or SRCU can hold it. This needs no room
 * in the object, and its cache can be destroyed after ibcm_deferred_free_exit(). It may sleep,
 * but waits for a grace period only if memory has run out.
 */
void ibcm_free_deferred(void *memory);
void ibcm_deferred_free_exit(void);

#endif
