/* SPDX-License-Identifier: GPL-2.0 */
/* The counts and the events of connections. Any context may call these. */
#ifndef IBCM_CONN_REPORT_H
#define IBCM_CONN_REPORT_H

#include "conn/pair.h"
#include "policy/judge.h"

void ibcm_report_open(const struct ibcm_route *route, const char *listen);
/* @since is when it began, in nanoseconds since boot. */
void ibcm_report_close(const struct ibcm_route *route, const char *listen, enum ibcm_conn_kind kind, u64 since,
		       u8 closer);
/* What has become of an attempt to connect by @owner, which is on this host. @ban may be NULL. */
void ibcm_report_own(const struct ibcm_route *route, enum ibcm_scope scope, const struct ibcm_ruling *ruling,
		     const struct ibcm_member *ban, const struct ibcm_owner *owner);

#endif
