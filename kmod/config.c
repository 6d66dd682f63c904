// SPDX-License-Identifier: GPL-2.0
/* The running configuration: replacing it in one step, and rolling that back. */
#include <linux/module.h>
#include <linux/slab.h>

#include "config.h"
#include "main.h"
#include "netlink/monitor.h"
#include "sa/policy.h"

static bool start_closed;
module_param(start_closed, bool, 0444);
MODULE_PARM_DESC(start_closed, "Drop all connection requests until the first apply (default N)");

DEFINE_MUTEX(ibcm_config_lock);
struct ibcm_config __rcu *ibcm_running;

static u32 generation = 1, epoch = 1;
static struct ibcm_config *fallback;	/* what returns at the deadline, unless confirmed */
static unsigned long deadline;

static void roll_back(struct work_struct *work);
static DECLARE_DELAYED_WORK(rollback_work, roll_back);

struct ibcm_config *ibcm_config_alloc(void)
{
	struct ibcm_config *config = kzalloc(sizeof(*config), GFP_KERNEL);

	if (config)
		ibcm_table_init(&config->listens);
	return config;
}

void ibcm_config_free(struct ibcm_config *config)
{
	if (!config)
		return;
	ibcm_table_destroy(&config->listens);
	kfree(rcu_access_pointer(config->sa_rules));
	kfree(config);
}

/* Returns the old configuration, which no reader holds any more. */
static struct ibcm_config *replace(struct ibcm_config *new)
{
	struct ibcm_config *old;

	old = rcu_replace_pointer(ibcm_running, new, lockdep_is_held(&ibcm_config_lock));
	epoch++;
	synchronize_rcu();
	ibcm_table_move_hits(&new->listens, &old->listens);
	return old;
}

int ibcm_config_begin(struct ibcm_error *error)
{
	mutex_lock(&ibcm_config_lock);
	if (!fallback)
		return 0;
	/* The rollback would take the change with it. */
	mutex_unlock(&ibcm_config_lock);
	return ibcm_refuse(error, -EBUSY, "an apply awaits confirmation; confirm it first");
}

int ibcm_config_end(int err, enum ibcm_change change, const char *listen)
{
	if (!err) {
		generation = generation + 1 ?: 1;
		ibcm_monitor_emit(&(struct ibcm_report){
			.kind = IBCM_EVENT_CONFIG,
			.change = change,
			.generation = generation,
			.listen = listen,
		});
	}
	mutex_unlock(&ibcm_config_lock);
	return err;
}

int ibcm_config_flush(struct ibcm_error *error)
{
	struct ibcm_config *new = ibcm_config_alloc(), *old;
	int err;

	if (!new)
		return ibcm_refuse(error, -ENOMEM, "out of memory");
	err = ibcm_config_begin(error);
	if (err) {
		ibcm_config_free(new);
		return err;
	}
	old = ibcm_config();
	memcpy(new->hold_ms, old->hold_ms, sizeof(new->hold_ms));
	new->closed = old->closed;
	RCU_INIT_POINTER(new->sa_rules, rcu_access_pointer(old->sa_rules));
	replace(new);
	RCU_INIT_POINTER(old->sa_rules, NULL);
	ibcm_config_end(0, IBCM_CHANGE_FLUSHED, NULL);
	ibcm_config_free(old);
	return 0;
}

/* A timer can be late by an eighth of its length, so aim that much short of the deadline. */
static void await_deadline(void)
{
	long left = max_t(long, deadline - jiffies, 0);

	mod_delayed_work(ibcm_wq, &rollback_work, left - left / 8);
}

int ibcm_config_commit(struct ibcm_config *config, u32 expected, u32 confirm_ms,
		       struct ibcm_error *error)
{
	struct ibcm_config *old, *superseded = NULL;

	mutex_lock(&ibcm_config_lock);
	if (expected && expected != generation) {
		mutex_unlock(&ibcm_config_lock);
		return ibcm_refuse(error, -ESTALE, "the configuration changed meanwhile");
	}
	old = replace(config);
	if (confirm_ms) {
		/* After two in a row, the one to return to is still the last confirmed. */
		if (!fallback)
			swap(fallback, old);
		deadline = jiffies + msecs_to_jiffies(confirm_ms);
		await_deadline();
	} else {
		swap(fallback, superseded);
	}
	ibcm_config_end(0, IBCM_CHANGE_APPLIED, NULL);
	ibcm_config_free(old);
	ibcm_config_free(superseded);
	return 0;
}

int ibcm_config_confirm(struct ibcm_error *error)
{
	struct ibcm_config *old = NULL;

	mutex_lock(&ibcm_config_lock);
	swap(fallback, old);
	if (ibcm_config_end(old ? 0 : -ENOENT, IBCM_CHANGE_CONFIRMED, NULL))
		return ibcm_refuse(error, -ENOENT,
				   "no apply awaits confirmation; it may have been rolled back");
	ibcm_config_free(old);
	return 0;
}

/*
 * The work may run before the deadline: because await_deadline() aims short, or
 * because an earlier apply queued it. Then it queues itself again. So as long as
 * there is a fallback, the work is either queued or has yet to take the lock.
 */
static void roll_back(struct work_struct *work)
{
	struct ibcm_config *old;

	mutex_lock(&ibcm_config_lock);
	if (!fallback || time_before(jiffies, deadline)) {
		if (fallback)
			await_deadline();
		mutex_unlock(&ibcm_config_lock);
		return;
	}
	old = replace(fallback);
	fallback = NULL;
	ibcm_config_end(0, IBCM_CHANGE_ROLLED_BACK, NULL);
	pr_notice("the configuration was not confirmed in time and is rolled back\n");
	ibcm_config_free(old);
}

static const struct ibcm_sa_rules *running_rules(void)
{
	return rcu_dereference_protected(ibcm_config()->sa_rules,
					 lockdep_is_held(&ibcm_config_lock));
}

void ibcm_config_count_renamed(const struct ibcm_port *port, u64 old_id, u32 *lost, u32 *gained)
{
	u64 new_id = port->device->name_id, guid_id = port->device->guid_id;
	const struct ibcm_sa_rules *rules;
	const struct ibcm_listen *listen;
	unsigned int i;

	*lost = 0;
	*gained = 0;
	mutex_lock(&ibcm_config_lock);
	for (listen = ibcm_table_after(&ibcm_config()->listens, ""); listen;
	     listen = ibcm_table_next(listen)) {
		bool before = ibcm_spec_covers_port(&listen->spec, old_id, guid_id, port->num);
		bool after = ibcm_spec_covers_port(&listen->spec, new_id, guid_id, port->num);

		*lost += before && !after;
		*gained += after && !before;
		cond_resched();
	}
	rules = running_rules();
	for (i = 0; rules && i < rules->count; i++) {
		if (rules->rules[i].port && rules->rules[i].port != port->num)
			continue;
		*lost += rules->rules[i].device_id == old_id;
		*gained += rules->rules[i].device_id == new_id;
	}
	mutex_unlock(&ibcm_config_lock);
}

struct ibcm_config_state ibcm_config_state(void)
{
	long left = deadline - jiffies;

	lockdep_assert_held(&ibcm_config_lock);
	return (struct ibcm_config_state){
		.generation = generation,
		.epoch = epoch,
		.unconfirmed = fallback,
		.confirm_ms = left > 0 ? jiffies_to_msecs(left) : 0,
	};
}

int ibcm_config_init(void)
{
	struct ibcm_config *config = ibcm_config_alloc();

	if (!config)
		return -ENOMEM;
	config->closed = start_closed;
	RCU_INIT_POINTER(ibcm_running, config);
	return 0;
}

void ibcm_config_exit(void)
{
	cancel_delayed_work_sync(&rollback_work);
	ibcm_config_free(fallback);
	ibcm_config_free(rcu_access_pointer(ibcm_running));
}

u32 ibcm_config_sections(void)
{
	const struct ibcm_config *config = ibcm_config();

	return (config->listens.listen_count ? BIT(IBCM_SECTION_LISTEN) : 0) |
	       (memchr_inv(config->hold_ms, 0, sizeof(config->hold_ms)) ?
		BIT(IBCM_SECTION_DEDUP) : 0) |
	       (running_rules() && running_rules()->count ? BIT(IBCM_SECTION_SA_POLICY) : 0);
}
