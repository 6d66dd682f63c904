// SPDX-License-Identifier: GPL-2.0
/*
 * A selftest's request is judged by the same code as any other, but by a configuration of its own.
 * So a selftest works whatever the administrator's rules are, and has nothing of them to put
 * back. That opens no door: the request must come from the port's own address and ask for a
 * random ID, and it can lead only to the selftest's listener.
 */
#include <linux/random.h>
#include <net/sock.h>

#include "base/deferred_free.h"
#include "cm/selftest.h"
#include "policy/listens.h"

struct selftest {
	struct sock *owner;
	struct ibcm_config *rules;
	struct ibcm_loop *loop;
	struct ibcm_peer source;
	u64 service, target;
	bool arrived;
};

/* Guards each port's selftest. Process context; it ranks above ibcm_config_lock. */
static DEFINE_MUTEX(selftests_lock);

static struct selftest __rcu **selftest_slot(struct ibcm_port *port)
{
	return ibcm_port_state(port, &ibcm_selftest_part);
}

static struct selftest *selftest_of(struct ibcm_port *port)
{
	return rcu_dereference_check(*selftest_slot(port), ibcm_rules_held() || lockdep_is_held(&selftests_lock));
}

const struct ibcm_config *__ibcm_selftest_rules(const struct ibcm_rx *rx)
{
	struct selftest *selftest = selftest_of(rx->port);

	if (!selftest || rx->cm.attr != IBCM_CM_REQ || rx->cm.service != selftest->service ||
	    !ibcm_source_is(&rx->source, &selftest->source))
		return NULL;
	WRITE_ONCE(selftest->arrived, true);
	return selftest->rules;
}

static void selftest_free(struct selftest *selftest)
{
	if (!IS_ERR_OR_NULL(selftest->loop))
		ibcm_loop_destroy(selftest->loop);
	ibcm_config_free(selftest->rules);
	sock_put(selftest->owner);
	ibcm_free_deferred(selftest);
}

static void selftest_end(struct ibcm_port *port)
{
	struct selftest *selftest = selftest_of(port);

	RCU_INIT_POINTER(*selftest_slot(port), NULL);
	if (selftest)
		selftest_free(selftest);
}

static int write_rules(struct selftest *selftest, enum ibcm_action action, struct ibcm_error *error)
{
	struct ibcm_term terms[IBCM_TERMS_FIXED] = {};
	struct ibcm_draft draft = {
		.spec = { .service_first = selftest->service, .service_last = selftest->service, .action = action },
		.terms = terms,
		.name = "selftest",
	};

	if (action == IBCM_ACTION_STEER)
		draft.spec.steer_first = selftest->target;
	else if (action == IBCM_ACTION_REJECT)
		draft.spec.reject_reason = IBCM_REJ_CONSUMER;
	selftest->rules = ibcm_config_alloc();
	if (!selftest->rules)
		return ibcm_refuse(error, -ENOMEM, "out of memory");
	return PTR_ERR_OR_ZERO(ibcm_table_add(ibcm_listens(selftest->rules), &draft, error));
}

/* Unless it is steered, the request has a listener. So if it is refused, the listen did that. */
static int selftest_begin(struct ibcm_port *port, struct sock *owner, enum ibcm_action action,
			  struct ibcm_error *error)
{
	struct selftest *selftest = kzalloc(sizeof(*selftest), GFP_KERNEL);
	int err;

	if (!selftest)
		return ibcm_refuse(error, -ENOMEM, "out of memory");
	sock_hold(owner);
	selftest->owner = owner;
	selftest->target = IBCM_OWN_SERVICES | IBCM_OWN_SELFTEST | get_random_u32();
	selftest->service = selftest->target ^ (action == IBCM_ACTION_STEER);
	err = write_rules(selftest, action, error);
	if (!err) {
		selftest->loop = ibcm_loop_create(port, selftest->target, error);
		err = PTR_ERR_OR_ZERO(selftest->loop);
	}
	if (err) {
		selftest_free(selftest);
		return err;
	}
	selftest->source = ibcm_loop_source(selftest->loop);
	rcu_assign_pointer(*selftest_slot(port), selftest);
	return ibcm_loop_connect(selftest->loop, selftest->service, error);
}

int ibcm_selftest_start(struct ibcm_port *port, struct sock *owner, enum ibcm_action action,
			struct ibcm_error *error)
{
	struct selftest *last;
	int err;

	mutex_lock(&selftests_lock);
	last = selftest_of(port);
	if (READ_ONCE(port->device->leaving)) {
		err = ibcm_refuse(error, -ENODEV, "the device is being removed");
	} else if (last && last->owner != owner) {
		err = ibcm_refuse(error, -EBUSY, "another selftest is using this port");
	} else {
		selftest_end(port);
		err = selftest_begin(port, owner, action, error);
	}
	mutex_unlock(&selftests_lock);
	return err;
}

int ibcm_selftest_poll(struct ibcm_port *port, const struct sock *owner, struct ibcm_selftest_report *report,
		       struct ibcm_error *error)
{
	struct selftest *selftest;
	int err = 0;

	mutex_lock(&selftests_lock);
	selftest = selftest_of(port);
	if (selftest && selftest->owner == owner)
		*report = (struct ibcm_selftest_report){
			selftest->service, selftest->target, READ_ONCE(selftest->arrived),
				ibcm_loop_poll(selftest->loop)
		};
	else
		err = ibcm_refuse(error, -EINVAL, "this socket has started no selftest on this port");
	mutex_unlock(&selftests_lock);
	return err;
}

void ibcm_selftest_end_if(struct ibcm_port *port, bool (*is_over)(const struct sock *owner))
{
	mutex_lock(&selftests_lock);
	if (selftest_of(port) && (!is_over || is_over(selftest_of(port)->owner)))
		selftest_end(port);
	mutex_unlock(&selftests_lock);
}

/* A selftest holds no reference on the device, so a selftest that is stopped cannot hold its removal up. */
static void selftest_abort(struct ibcm_port *port)
{
	ibcm_selftest_end_if(port, NULL);
}

struct ibcm_port_part ibcm_selftest_part = { .size = sizeof(struct selftest *), .abort = selftest_abort };
