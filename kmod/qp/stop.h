/* SPDX-License-Identifier: GPL-2.0 */
/* Stops queue pairs, by moving them to the error state. */
#ifndef IBCM_QP_STOP_H
#define IBCM_QP_STOP_H

#include "qp/qp.h"

/* Under ibcm_records_lock: mark a live QP to be stopped. That happens at the next ibcm_stop_finish(). */
void ibcm_qp_mark_for_stop(struct ibcm_qp *qp);

/*
 * When the second of these returns, each marked QP has either stopped or is in the state STOP_FAILED. Between
 * the two no other task stops any, so that no application wakes up while many QPs are still being marked.
 */
void ibcm_stop_begin(void);
void ibcm_stop_finish(void);

static inline void ibcm_stop_marked(void)
{
	ibcm_stop_begin();
	ibcm_stop_finish();
}

/* With the record's lock: stop the QP now if it is marked. */
void ibcm_qp_stop_if_marked(struct ibcm_qp *qp);

/* Call this before the wrappers are removed. Without them, nothing would tell us that a QP has been destroyed. */
void ibcm_stop_exit(void);

#endif
