// SPDX-License-Identifier: GPL-2.0
/* The module's work queue, and the secret key of its hashes. */
#include <linux/random.h>

#include "base/shared.h"
#include "base/srcu.h"

DEFINE_SRCU(ibcm_rules_srcu);
struct workqueue_struct *ibcm_wq;
siphash_key_t ibcm_secret __read_mostly;

int ibcm_shared_init(void)
{
	get_random_bytes(&ibcm_secret, sizeof(ibcm_secret));
	ibcm_wq = alloc_workqueue("ibcm", WQ_UNBOUND, 0);
	return ibcm_wq ? 0 : -ENOMEM;
}

void ibcm_shared_exit(void)
{
	destroy_workqueue(ibcm_wq);
}
