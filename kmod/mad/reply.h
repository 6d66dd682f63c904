/* SPDX-License-Identifier: GPL-2.0 */
/* Sends a MAD back to the sender of one that has arrived. */
#ifndef IBCM_MAD_REPLY_H
#define IBCM_MAD_REPLY_H

#include "mad/wire.h"

/* A send buffer that holds @len bytes of @mad, with RMPP if they need it; or an ERR_PTR(). */
struct ib_mad_send_buf *ibcm_send_buf_create(struct ib_mad_agent *agent, u32 qpn, u16 pkey_index,
					     const struct ib_mad_hdr *mad, size_t len);

/* Send @mad, and expect no response. Takes @ah over, which may be an ERR_PTR(). */
int ibcm_send_once(struct ib_mad_agent *agent, struct ib_ah *ah, u32 qpn, u16 pkey_index,
		   __be64 tid, const void *mad, size_t len);
/* Send @mad back to where @wc came from. On RoCE this can sleep for a second. */
int ibcm_reply(struct ib_mad_agent *agent, const struct ib_wc *wc, const struct ib_grh *grh,
	       __be64 tid, const void *mad, size_t len);
/* The send handler of an agent that is used with these two. */
void ibcm_reply_done(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc);

#endif
