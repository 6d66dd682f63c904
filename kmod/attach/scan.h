/* SPDX-License-Identifier: GPL-2.0 */
/* The scan at load, which finds the queue pairs and connections that are older than the module. */
#ifndef IBCM_ATTACH_SCAN_H
#define IBCM_ATTACH_SCAN_H

#include <linux/types.h>

/* A device has been hooked. */
void ibcm_scan_start(void);
/* Wait for the scan, which takes a few seconds at most. */
void ibcm_scan_await(void);
/* True if it has failed for some device. It is tried again each second. */
bool ibcm_scan_failed(void);

int ibcm_scan_init(void);
void ibcm_scan_exit(void);

#endif
