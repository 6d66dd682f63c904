// SPDX-License-Identifier: GPL-2.0
/*
 * Sends refusals. On RoCE that takes the peer's MAC address, which can take a
 * second to fail, so it cannot be done in the port's receive path.
 */
#include <linux/wait_bit.h>

#include "base/shared.h"
#include "cm/reject.h"
#include "conn/sender.h"
#include "mad/address.h"
#include "mad/reply.h"

#define WORKERS		16
#define QUEUE_MAX	1024
#define SOURCE_MAX	128	/* so that one source cannot fill the queue */
#define STALE		(2 * HZ)	/* the client is about to ask again anyway */

struct job {
	struct work_struct work;
	struct ibcm_port *port;
	atomic_t *source_count;
	unsigned long expires;
	struct ib_wc wc;
	struct ib_grh grh;
	__be64 tid;
	u8 mad[IBCM_MAD_LEN] __aligned(8);
};

struct reject_port {
	atomic_t jobs;	/* those that will still use the port */
};

static struct workqueue_struct *reject_wq;
static atomic_t queued;
static atomic_t queued_by_source[256];

static struct reject_port *reject_port(struct ibcm_port *port)
{
	return ibcm_port_state(port, &ibcm_reject_part);
}

static void send_reject(struct work_struct *work)
{
	struct job *job = container_of(work, struct job, work);
	struct ibcm_port *port = job->port;
	struct reject_port *own = reject_port(port);

	if (time_after(jiffies, job->expires) || READ_ONCE(port->device->leaving) ||
	    ibcm_reply(ibcm_sender(port), &job->wc, &job->grh, job->tid, job->mad, sizeof(job->mad)))
		ibcm_count(port, IBCM_COUNTER_REJECT_FAILED);
	else
		ibcm_count(port, IBCM_COUNTER_REJECT_SENT);

	atomic_dec(job->source_count);
	atomic_dec(&queued);
	kfree(job);
	/* The wake-up uses only the address, so the port may be gone by then. */
	if (atomic_dec_and_test(&own->jobs))
		wake_up_var(&own->jobs);
}

void ibcm_reject(const struct ibcm_rx *rx, const struct ibcm_refusal *refusal)
{
	struct ibcm_peer source = ibcm_peer_vouched(&rx->source, &rx->subnet);
	u64 hash = siphash(&source, sizeof(source), &ibcm_secret);
	atomic_t *source_count = &queued_by_source[hash & (ARRAY_SIZE(queued_by_source) - 1)];
	struct job *job;

	if (!atomic_add_unless(&queued, 1, QUEUE_MAX))
		goto overflow;
	if (!atomic_add_unless(source_count, 1, SOURCE_MAX))
		goto undo_queued;
	job = kmalloc(sizeof(*job), GFP_NOWAIT | __GFP_NOWARN);
	if (!job)
		goto undo_source;

	INIT_WORK(&job->work, send_reject);
	job->port = rx->port;
	job->source_count = source_count;
	job->expires = jiffies + STALE;
	job->wc = *rx->wc;
	job->wc.src_qp = 1;	/* where ib_cm answers too, whichever QP asked */
	job->grh = *rx->grh;
	job->tid = rx->mad->tid;
	ibcm_cm_build_refusal(job->mad, rx->mad, refusal);
	atomic_inc(&reject_port(rx->port)->jobs);
	queue_work(reject_wq, &job->work);
	return;

undo_source:
	atomic_dec(source_count);
undo_queued:
	atomic_dec(&queued);
overflow:
	ibcm_count(rx->port, IBCM_COUNTER_REJECT_OVERFLOW);
}

static void reject_close(struct ibcm_port *port)
{
	struct reject_port *own = reject_port(port);

	wait_var_event(&own->jobs, !atomic_read(&own->jobs));
}

struct ibcm_port_part ibcm_reject_part = {
	.size = sizeof(struct reject_port),
	.close = reject_close,
};

int ibcm_reject_init(void)
{
	reject_wq = alloc_workqueue("ibcm_reject", WQ_UNBOUND, WORKERS);
	return reject_wq ? 0 : -ENOMEM;
}

void ibcm_reject_exit(void)
{
	destroy_workqueue(reject_wq);
}
