/* SPDX-License-Identifier: GPL-2.0 */
/* Our ftrace probes on the MAD layer and on ib_cm. */
#ifndef IBCM_ATTACH_PROBES_H
#define IBCM_ATTACH_PROBES_H

int ibcm_probes_init(void);
void ibcm_probes_exit(void);

#endif
