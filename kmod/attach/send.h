/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_ATTACH_SEND_H
#define IBCM_ATTACH_SEND_H

#include "port/port.h"

/*
 * From the tap, under rcu_read_lock() and perhaps with interrupts off.
 * @buf is valid only during the call.
 */
void ibcm_send_posted(struct ib_mad_send_buf *buf);
void ibcm_send_freed(const struct ib_mad_send_buf *buf);

#endif
