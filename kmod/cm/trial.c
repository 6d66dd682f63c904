// SPDX-License-Identifier: GPL-2.0
/*
 * A trial's request is judged by the same code as any other, but by a configuration of its own.
 * So a selftest works whatever the administrator's rules are, and has nothing of them to put
 * back. That opens no door: the request must come from the port's own address and ask for a
 * random ID, and it can lead only to the trial's listener.
 */
#include <linux/random.h>
#include <net/sock.h>

#include "base/later.h"
#include "cm/trial.h"
#include "policy/listens.h"

struct trial {
	struct sock *owner;
	struct ibcm_config *rules;
	struct ibcm_loop *loop;
	struct ibcm_peer source;
	u64 service, target;
	bool arrived;
};

/* Guards each port's trial. Process context; it ranks above ibcm_config_lock. */
static DEFINE_MUTEX(trials_lock);

static struct trial __rcu **trial_slot(struct ibcm_port *port)
{
	return ibcm_port_state(port, &ibcm_trial_part);
}

static struct trial *trial_of(struct ibcm_port *port)
{
	return rcu_dereference_check(*trial_slot(port), ibcm_rules_held() || lockdep_is_held(&trials_lock));
}

const struct ibcm_config *__ibcm_trial_rules(const struct ibcm_rx *rx)
{
	struct trial *trial = trial_of(rx->port);

	if (!trial || rx->cm.attr != IBCM_CM_REQ || rx->cm.service != trial->service ||
	    !ibcm_source_is(&rx->source, &trial->source))
		return NULL;
	WRITE_ONCE(trial->arrived, true);
	return trial->rules;
}

static void trial_free(struct trial *trial)
{
	if (!IS_ERR_OR_NULL(trial->loop))
		ibcm_loop_destroy(trial->loop);
	ibcm_config_free(trial->rules);
	sock_put(trial->owner);
	ibcm_free_later(trial);
}

static void trial_end(struct ibcm_port *port)
{
	struct trial *trial = trial_of(port);

	RCU_INIT_POINTER(*trial_slot(port), NULL);
	if (trial)
		trial_free(trial);
}

static int write_rules(struct trial *trial, enum ibcm_action action, struct ibcm_error *error)
{
	struct ibcm_term terms[IBCM_TERMS_FIXED] = {};
	struct ibcm_draft draft = {
		.spec = { .service_first = trial->service, .service_last = trial->service, .action = action },
		.terms = terms,
		.name = "selftest",
	};

	if (action == IBCM_ACTION_STEER)
		draft.spec.steer_first = trial->target;
	else if (action == IBCM_ACTION_REJECT)
		draft.spec.reject_reason = IBCM_REJ_CONSUMER;
	trial->rules = ibcm_config_alloc();
	if (!trial->rules)
		return ibcm_refuse(error, -ENOMEM, "out of memory");
	return PTR_ERR_OR_ZERO(ibcm_table_add(ibcm_listens(trial->rules), &draft, error));
}

/* Unless it is steered, the request has a listener. So if it is refused, the listen did that. */
static int trial_begin(struct ibcm_port *port, struct sock *owner, enum ibcm_action action,
		       struct ibcm_error *error)
{
	struct trial *trial = kzalloc(sizeof(*trial), GFP_KERNEL);
	int err;

	if (!trial)
		return ibcm_refuse(error, -ENOMEM, "out of memory");
	sock_hold(owner);
	trial->owner = owner;
	trial->target = IBCM_OWN_SERVICES | IBCM_OWN_SELFTEST | get_random_u32();
	trial->service = trial->target ^ (action == IBCM_ACTION_STEER);
	err = write_rules(trial, action, error);
	if (!err) {
		trial->loop = ibcm_loop_create(port, trial->target, error);
		err = PTR_ERR_OR_ZERO(trial->loop);
	}
	if (err) {
		trial_free(trial);
		return err;
	}
	trial->source = ibcm_loop_source(trial->loop);
	rcu_assign_pointer(*trial_slot(port), trial);
	return ibcm_loop_connect(trial->loop, trial->service, error);
}

int ibcm_trial_start(struct ibcm_port *port, struct sock *owner, enum ibcm_action action,
		     struct ibcm_error *error)
{
	struct trial *last;
	int err;

	mutex_lock(&trials_lock);
	last = trial_of(port);
	if (READ_ONCE(port->device->leaving)) {
		err = ibcm_refuse(error, -ENODEV, "the device is being removed");
	} else if (last && last->owner != owner) {
		err = ibcm_refuse(error, -EBUSY, "another selftest is using this port");
	} else {
		trial_end(port);
		err = trial_begin(port, owner, action, error);
	}
	mutex_unlock(&trials_lock);
	return err;
}

int ibcm_trial_poll(struct ibcm_port *port, const struct sock *owner, struct ibcm_trial_report *report,
		    struct ibcm_error *error)
{
	struct trial *trial;
	int err = 0;

	mutex_lock(&trials_lock);
	trial = trial_of(port);
	if (trial && trial->owner == owner)
		*report = (struct ibcm_trial_report){
			trial->service, trial->target, READ_ONCE(trial->arrived), ibcm_loop_poll(trial->loop)
		};
	else
		err = ibcm_refuse(error, -EINVAL, "this socket has started no selftest on this port");
	mutex_unlock(&trials_lock);
	return err;
}

void ibcm_trial_end_if(struct ibcm_port *port, bool (*is_over)(const struct sock *owner))
{
	mutex_lock(&trials_lock);
	if (trial_of(port) && (!is_over || is_over(trial_of(port)->owner)))
		trial_end(port);
	mutex_unlock(&trials_lock);
}

/* A trial holds no reference on the device, so a selftest that is stopped cannot hold its removal up. */
static void trial_abort(struct ibcm_port *port)
{
	ibcm_trial_end_if(port, NULL);
}

struct ibcm_port_part ibcm_trial_part = { .size = sizeof(struct trial *), .abort = trial_abort };
