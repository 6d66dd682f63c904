/* SPDX-License-Identifier: GPL-2.0 */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <rdma/ibcm.h>

#define EXAMPLE_LISTENS 3

struct example_listen {
	struct example *example;
	struct ibcm_consumer *consumer;
	char tag;
};

/* One for each device. */
struct example {
	struct ib_device *device;
	struct workqueue_struct *wq;

	struct ib_pd *pd;
	struct ib_cq *cq;
	struct example_listen listens[EXAMPLE_LISTENS];
	struct mutex lock;		/* the list */
	struct list_head connections;

	struct ibcm_responder *responder;
	struct ibcm_client *client;
	struct work_struct greet_work;
};

/* Each stop also cleans up after a start that failed. */
int example_listen_start(struct example *example);
void example_listen_stop(struct example *example);
int example_echo_start(struct example *example);
void example_echo_stop(struct example *example);

#endif
