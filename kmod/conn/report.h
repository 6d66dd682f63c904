/* SPDX-License-Identifier: GPL-2.0 */
/* The counts and the events of connections. Any context may call these. */
#ifndef IBCM_CONN_REPORT_H
#define IBCM_CONN_REPORT_H

#include "conn/pair.h"
#include "match/member.h"

void ibcm_report_open(const struct ibcm_route *route);
/* @since is when it began, in nanoseconds since boot. */
void ibcm_report_close(const struct ibcm_route *route, enum ibcm_conn_kind kind, u64 since, u8 closer);
/* @ban has kept @owner, which is on this host, from connecting. */
void ibcm_report_ban(const struct ibcm_route *route, enum ibcm_conn_kind kind,
		     const struct ibcm_member *ban, const struct ibcm_owner *owner);

#endif
