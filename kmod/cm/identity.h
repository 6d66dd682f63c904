/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_CM_IDENTITY_H
#define IBCM_CM_IDENTITY_H

int ibcm_identity_init(void);

#endif
