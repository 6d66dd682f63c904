/* SPDX-License-Identifier: GPL-2.0 */
/* What all parts of the module share. */
#ifndef IBCM_BASE_SHARED_H
#define IBCM_BASE_SHARED_H

#include <linux/siphash.h>
#include <linux/workqueue.h>

/* For work that may sleep for long, and that no peer can cause in bulk. */
extern struct workqueue_struct *ibcm_wq;

/* Keys every hash of a peer's bytes, so that a peer cannot aim at a bucket. */
extern siphash_key_t ibcm_secret;

int ibcm_shared_init(void);
void ibcm_shared_exit(void);

#endif
