// SPDX-License-Identifier: GPL-2.0
/* A kernel consumer of ibcm: listen.c takes connections, and echo.c exchanges MADs. */
#include "example.h"

static struct ib_client client;

static void example_remove(struct ib_device *device, void *data)
{
	struct example *example = data;

	example_echo_stop(example);
	example_listen_stop(example);
	destroy_workqueue(example->wq);
	kfree(example);
}

static int example_add(struct ib_device *device)
{
	struct example *example = kzalloc(sizeof(*example), GFP_KERNEL);
	int err;

	if (!example)
		return -ENOMEM;
	example->device = device;
	example->wq = alloc_workqueue("ibcm_example", WQ_UNBOUND, 0);
	if (!example->wq) {
		kfree(example);
		return -ENOMEM;
	}
	err = example_listen_start(example) ?: example_echo_start(example);
	if (err) {
		pr_info("%s is not served: %d\n", device->name, err);
		example_remove(device, example);
		return err;
	}
	ib_set_client_data(device, &client, example);
	return 0;
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = example_add,
	.remove = example_remove,
};

module_driver(client, ib_register_client, ib_unregister_client);

MODULE_DESCRIPTION("Example consumer of the ibcm API");
MODULE_LICENSE("GPL");
