/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the rules that name ports by GUID in step with what the SA says. */
#ifndef IBCM_CM_IDENTITY_H
#define IBCM_CM_IDENTITY_H

int ibcm_identity_init(void);

#endif
