/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_ATTACH_AUDIT_H
#define IBCM_ATTACH_AUDIT_H

#include "port/port.h"

extern struct ibcm_port_part ibcm_audit_part;

int ibcm_audit_init(void);
void ibcm_audit_exit(void);

/* In any context. The hook lets a CM message through. */
void ibcm_audit_received(struct ibcm_port *port, const struct ib_mad_hdr *mad);
/* ib_cm posts a message, and frees it. @port may be NULL. */
void ibcm_audit_posted(struct ibcm_port *port, const struct ib_mad_hdr *mad);
void ibcm_audit_freed(struct ibcm_port *port, const struct ib_mad_hdr *mad);

#endif
