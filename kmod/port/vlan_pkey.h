/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the VLAN or P_Key of what a port receives and sends. Nothing here sleeps. */
#ifndef IBCM_PORT_VLAN_PKEY_H
#define IBCM_PORT_VLAN_PKEY_H

#include "port/port.h"

/* True for a RoCE port on which no VLAN or P_Key is ever known. */
bool ibcm_port_hides_vlans(const struct ibcm_port *port);

u16 ibcm_vlan_pkey_of_packet(const struct ibcm_port *port, const struct ib_wc *wc);
/* On RoCE, that of the interface which has the address @source. Unknown elsewhere, and for NULL. */
u16 ibcm_vlan_pkey_of_address(const struct ibcm_port *port, const struct ib_gid_attr *source);
/* @source counts on RoCE, and @pkey_index elsewhere. */
u16 ibcm_vlan_pkey_of_path(const struct ibcm_port *port, const struct ib_gid_attr *source, u16 pkey_index);

#endif
