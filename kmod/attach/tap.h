/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_ATTACH_TAP_H
#define IBCM_ATTACH_TAP_H

#include <linux/types.h>

int ibcm_tap_init(void);
void ibcm_tap_exit(void);
bool ibcm_tap_is_on(void);

#endif
