// SPDX-License-Identifier: GPL-2.0
/*
 * Sends refusals. On RoCE that takes the peer's MAC address, which can take a
 * second to fail, so it cannot be done in the port's receive path.
 */
#include <linux/wait_bit.h>

#include "cm/reject.h"
#include "conn/guard.h"
#include "host/source.h"
#include "mad/reply.h"
#include "port/sender.h"

/* Each port has these to itself, so a flood on one costs the others nothing. */
#define WORKERS		16
#define QUEUE_MAX	1024
#define SOURCE_MAX	128	/* so that one source cannot fill the queue */
#define STALE		(2 * HZ)	/* the client is about to ask again anyway */

struct job {
	struct work_struct work;
	struct list_head node;
	u8 *source_count;
	unsigned long expires;
	struct ibcm_rx rx;	/* points at the three that follow, and at no private data */
	struct ib_wc wc;
	struct ib_grh grh;
	u8 mad[IBCM_MAD_LEN] __aligned(8);
};

struct reject_port {
	spinlock_t lock;	/* a leaf; process context */
	struct list_head waiting;
	unsigned int jobs;	/* those that will still use the port */
	u8 by_source[256];
};

static struct workqueue_struct *reject_wq;

static struct reject_port *reject_port(struct ibcm_port *port)
{
	return ibcm_port_state(port, &ibcm_reject_part);
}

static void send_reject(struct work_struct *work)
{
	struct job *job = container_of(work, struct job, work), *next;
	struct ibcm_port *port = job->rx.port;
	struct reject_port *own = reject_port(port);
	bool idle;

	/* If another copy of the request was admitted, its client may have a connection by now. */
	if (ibcm_guard_is_under_way(&job->rx))
		ibcm_count(port, IBCM_COUNTER_REJECT_WITHHELD);
	else if (time_after(jiffies, job->expires) || READ_ONCE(port->device->leaving) ||
		 ibcm_reply(ibcm_sender(port), &job->wc, &job->grh, job->rx.mad->tid, job->mad,
			    sizeof(job->mad)))
		ibcm_count(port, IBCM_COUNTER_REJECT_FAILED);
	else
		ibcm_count(port, IBCM_COUNTER_REJECT_SENT);

	spin_lock(&own->lock);
	--*job->source_count;
	idle = !--own->jobs;
	next = list_first_entry_or_null(&own->waiting, struct job, node);
	if (next) {
		list_del(&next->node);
		queue_work(reject_wq, &next->work);
	}
	spin_unlock(&own->lock);
	kfree(job);
	/* The wake-up uses only the address, so the port may be gone by then. */
	if (idle) {
		smp_mb();	/* as wake_up_var() demands */
		wake_up_var(own);
	}
}

static struct job *make_job(const struct ibcm_rx *rx, const struct ibcm_refusal *refusal)
{
	struct job *job = kmalloc(sizeof(*job), GFP_NOWAIT | __GFP_NOWARN);

	if (!job)
		return NULL;
	INIT_WORK(&job->work, send_reject);
	job->expires = jiffies + STALE;
	job->wc = *rx->wc;
	job->wc.src_qp = 1;	/* where ib_cm answers too, whichever QP asked */
	job->grh = *rx->grh;
	job->rx = *rx;
	job->rx.wc = &job->wc;
	job->rx.grh = &job->grh;
	job->rx.mad = (struct ib_mad_hdr *)job->mad;	/* which has the request's TID */
	job->rx.cm.data = NULL;
	ibcm_cm_build_refusal(job->mad, rx->mad, refusal);
	return job;
}

void ibcm_reject(const struct ibcm_rx *rx, const struct ibcm_refusal *refusal)
{
	struct reject_port *own = reject_port(rx->port);
	u8 *source_count = &own->by_source[(u8)ibcm_rx_source_key(rx)];
	struct job *job = NULL;

	spin_lock(&own->lock);
	if (own->jobs < QUEUE_MAX && *source_count < SOURCE_MAX)
		job = make_job(rx, refusal);
	if (job) {
		job->source_count = source_count;
		++*source_count;
		if (own->jobs++ < WORKERS)
			queue_work(reject_wq, &job->work);
		else
			list_add_tail(&job->node, &own->waiting);
	}
	spin_unlock(&own->lock);
	if (!job)
		ibcm_count(rx->port, IBCM_COUNTER_REJECT_OVERFLOW);
}

static int reject_open(struct ibcm_port *port)
{
	spin_lock_init(&reject_port(port)->lock);
	INIT_LIST_HEAD(&reject_port(port)->waiting);
	return 0;
}

static bool has_no_jobs(struct reject_port *own)
{
	bool idle;

	spin_lock(&own->lock);
	idle = !own->jobs;
	spin_unlock(&own->lock);
	return idle;
}

static void reject_close(struct ibcm_port *port)
{
	wait_var_event(reject_port(port), has_no_jobs(reject_port(port)));
}

struct ibcm_port_part ibcm_reject_part = {
	.size = sizeof(struct reject_port),
	.open = reject_open,
	.close = reject_close,
};

int ibcm_reject_init(void)
{
	reject_wq = alloc_workqueue("ibcm_reject", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return reject_wq ? 0 : -ENOMEM;
}

void ibcm_reject_exit(void)
{
	destroy_workqueue(reject_wq);
}
