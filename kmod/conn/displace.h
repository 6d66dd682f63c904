/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBCM_CONN_DISPLACE_H
#define IBCM_CONN_DISPLACE_H

#include "conn/table.h"

/* With all shards. True if there is room for an entry with @key, or has been made. */
bool ibcm_make_room(const struct ibcm_bundle_key *key);

#endif
