/* SPDX-License-Identifier: GPL-2.0 */
/* The deadlines of connections. None of them ends a connection. */
#ifndef IBCM_CONN_EXPIRE_H
#define IBCM_CONN_EXPIRE_H

int ibcm_expire_init(void);
void ibcm_expire_exit(void);

#endif
