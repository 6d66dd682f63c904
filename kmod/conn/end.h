/* SPDX-License-Identifier: GPL-2.0 */
/* Ends connections at both hosts, in the background. */
#ifndef IBCM_CONN_END_H
#define IBCM_CONN_END_H

#include "conn/table.h"

int ibcm_end_init(void);
void ibcm_end_exit(void);

/*
 * Under ibcm_records_lock. Mark the connection's queue pair to be stopped, and start to tell both hosts. A request
 * that has no REP yet is only refused for now, and follow.c calls this again if the application accepts it.
 */
void ibcm_conn_end(struct ibcm_conn *conn, enum ibcm_closer closer);
/* Under that lock. Send the DREQs once more, for a connection that is being ended. */
void ibcm_conn_tell_again(struct ibcm_conn *conn);

#endif
