// SPDX-License-Identifier: GPL-2.0
/* Keeps a renamed device's former names. */
#include <linux/slab.h>

#include "base/deferred_free.h"
#include "port/names.h"

void ibcm_former_name_add(struct ibcm_device *device, const char *name)
{
	struct ibcm_former_name __rcu **link = &device->former_names;
	struct ibcm_former_name *former;
	u64 id = ibcm_device_id(name);

	for (; (former = rcu_dereference_protected(*link, true)); link = &former->next)
		if (former->id == id)
			return;
	/* A rename cannot be refused. */
	former = kzalloc(sizeof(*former), GFP_KERNEL | __GFP_NOFAIL);
	former->id = id;
	strscpy(former->name, name, sizeof(former->name));
	rcu_assign_pointer(*link, former);
}

void ibcm_former_names_prune(struct ibcm_device *device, bool (*wanted)(u64 id))
{
	struct ibcm_former_name __rcu **link = &device->former_names;
	struct ibcm_former_name *former;

	while ((former = rcu_dereference_protected(*link, true))) {
		if (wanted && wanted(former->id)) {
			link = &former->next;
			continue;
		}
		rcu_assign_pointer(*link, rcu_dereference_protected(former->next, true));
		ibcm_free_deferred(former);
	}
}
