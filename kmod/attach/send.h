/* SPDX-License-Identifier: GPL-2.0 */
/* The way into the module for each MAD that this host sends. */
#ifndef IBCM_ATTACH_SEND_H
#define IBCM_ATTACH_SEND_H

#include "port/port.h"

/*
 * From the probe, under rcu_read_lock() and perhaps with interrupts off.
 * @buf is valid only during the call.
 */
void ibcm_send_posted(struct ib_mad_send_buf *buf);
void ibcm_send_freed(const struct ib_mad_send_buf *buf);

#endif
