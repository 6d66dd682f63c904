/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_ATTACH_DEVICE_H
#define IBCM_ATTACH_DEVICE_H

int ibcm_device_init(void);
void ibcm_device_exit(void);

#endif
