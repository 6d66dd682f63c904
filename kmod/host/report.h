/* SPDX-License-Identifier: GPL-2.0 */
/* Counts and reports that a connection has opened or closed. Any context may call these. */
#ifndef IBCM_HOST_REPORT_H
#define IBCM_HOST_REPORT_H

#include "host/tuple.h"
#include "port/event.h"

void ibcm_report_open(const struct ibcm_tuple *tuple, const char *listen);
/* @since is when it began, in nanoseconds since boot. */
void ibcm_report_close(const struct ibcm_tuple *tuple, const char *listen, enum ibcm_conn_kind kind, u64 since,
		       u8 closer);

/* Complete @report from @tuple, and emit it. After its first @count, @details must have two that are empty. */
void ibcm_report_tuple(struct ibcm_report *report, const struct ibcm_tuple *tuple, enum ibcm_conn_kind kind,
		       struct ibcm_detail *details, unsigned int count);

#endif
