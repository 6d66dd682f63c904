// SPDX-License-Identifier: GPL-2.0
#include "attach/ledger.h"

struct ibcm_port_part ibcm_audit_part = { .size = IBCM_DIRECTIONS * sizeof(struct ibcm_ledger) };

static bool is_audited(const struct ib_mad_hdr *mad)
{
	return (u16)(be16_to_cpu(mad->attr_id) - IBCM_CM_REQ) < IBCM_AUDITED_ATTRS;
}

void ibcm_audit_received(struct ibcm_port *port, const struct ib_mad_hdr *mad)
{
	if (is_audited(mad) && ibcm_cm_is_delivered(mad))
		atomic_long_inc(&ibcm_ledger_of(port, IBCM_RECEIVED)->passed);
}

void ibcm_audit_posted(struct ibcm_port *port, const struct ib_mad_hdr *mad)
{
	if (port && is_audited(mad))
		atomic_long_inc(&ibcm_ledger_of(port, IBCM_SENT)->passed);
}

void ibcm_audit_freed(struct ibcm_port *port, const struct ib_mad_hdr *mad)
{
	if (port && is_audited(mad))
		atomic_long_inc(&ibcm_ledger_of(port, IBCM_SENT)->freed);
}
