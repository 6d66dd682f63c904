/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_CONN_EXPIRE_H
#define IBCM_CONN_EXPIRE_H

int ibcm_expire_init(void);
void ibcm_expire_exit(void);

#endif
