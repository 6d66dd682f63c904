/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_MAIN_H
#define IBCM_MAIN_H

#include <linux/siphash.h>
#include <linux/workqueue.h>

/* For work that may sleep for long, and that no peer can cause in bulk. */
extern struct workqueue_struct *ibcm_wq;

/* Keys every hash of a peer's bytes, so that a peer cannot aim at a bucket. */
extern siphash_key_t ibcm_secret;

#endif
