/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_ATTACH_AUDIT_H
#define IBCM_ATTACH_AUDIT_H

int ibcm_audit_init(void);
void ibcm_audit_exit(void);

#endif
