// SPDX-License-Identifier: GPL-2.0
/* The running configuration: replacing it in one step, and rolling that back. */
#include <linux/module.h>
#include <linux/slab.h>

#include "base/deferred_free.h"
#include "base/shared.h"
#include "base/srcu.h"
#include "policy/config.h"
#include "port/names.h"

#define for_each_section(id) for (id = 0; id < __IBCM_SECTION_COUNT; id++)

static bool start_closed;
module_param(start_closed, bool, 0444);
MODULE_PARM_DESC(start_closed, "Drop all connection requests until the first apply (default N)");

DEFINE_MUTEX(ibcm_config_lock);
struct ibcm_config __rcu *ibcm_running;

static const struct ibcm_section_ops *section_ops[__IBCM_SECTION_COUNT];
static u32 generation = 1, epoch = 1;
static struct ibcm_config *fallback;	/* what returns at the deadline, unless confirmed */
static unsigned long deadline;
static bool evict_due;			/* when it is confirmed */
static enum ibcm_outcome last_outcome;

static void roll_back(struct work_struct *work);
static DECLARE_DELAYED_WORK(rollback_work, roll_back);

void ibcm_config_register(enum ibcm_section id, const struct ibcm_section_ops *ops)
{
	section_ops[id] = ops;
}

struct ibcm_config *ibcm_config_alloc(void)
{
	struct ibcm_config *config = kzalloc(sizeof(*config), GFP_KERNEL);
	enum ibcm_section id;

	if (!config)
		return NULL;
	for_each_section(id) {
		config->sections[id] = kzalloc(section_ops[id]->size, GFP_KERNEL);
		if (!config->sections[id]) {
			ibcm_config_free(config);
			return NULL;
		}
		if (section_ops[id]->init)
			section_ops[id]->init(config->sections[id]);
	}
	return config;
}

static void destroy_config(struct work_struct *work)
{
	struct ibcm_config *config = container_of(to_rcu_work(work), struct ibcm_config, freeing);
	enum ibcm_section id;

	ibcm_rules_sync();
	for_each_section(id) {
		if (config->sections[id] && section_ops[id]->destroy)
			section_ops[id]->destroy(config->sections[id]);
		kfree(config->sections[id]);
	}
	kfree(config);
}

void ibcm_config_free(struct ibcm_config *config)
{
	if (!config)
		return;
	INIT_RCU_WORK(&config->freeing, destroy_config);
	queue_rcu_work(ibcm_wq, &config->freeing);
}

/* Returns the old configuration. */
static struct ibcm_config *replace(struct ibcm_config *new)
{
	struct ibcm_config *old;
	enum ibcm_section id;

	old = rcu_replace_pointer(ibcm_running, new, lockdep_is_held(&ibcm_config_lock));
	epoch++;
	ibcm_rules_sync();
	for_each_section(id)
		if (section_ops[id]->inherit && new->sections[id] != old->sections[id])
			section_ops[id]->inherit(new->sections[id], old->sections[id]);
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

static u32 count_naming(const struct ibcm_config *config, u64 device_id, u8 port)
{
	enum ibcm_section id;
	u32 count = 0;

	for_each_section(id)
		if (section_ops[id]->count_naming)
			count += section_ops[id]->count_naming(config->sections[id], device_id, port);
	return count;
}

u32 ibcm_config_count_naming(u64 device_id, u8 port)
{
	return count_naming(ibcm_config(), device_id, port);
}

static bool some_rule_names(u64 device_id)
{
	return ibcm_config_count_naming(device_id, 0) || (fallback && count_naming(fallback, device_id, 0));
}

void ibcm_config_keep_name(struct ibcm_device *device, const char *name)
{
	if (some_rule_names(ibcm_device_id(name)))
		ibcm_former_name_add(device, name);
}

static void forget_unused_names(void)
{
	struct ibcm_device *device;
	unsigned long index;

	for (index = 0; (device = ibcm_device_next(&index)); index++) {
		ibcm_former_names_prune(device, some_rule_names);
		ibcm_device_put(device);
	}
}

void ibcm_config_note(enum ibcm_change change, const char *name, struct ibcm_detail detail)
{
	u32 next = generation + 1 ?: 1;
	bool group = change == IBCM_CHANGE_GROUP_CHANGED || change == IBCM_CHANGE_GROUP_DELETED;
	const struct ibcm_detail details[] = {
		IBCM_DETAIL(IBCM_A_EVENT_CHANGE, u8, change),
		IBCM_DETAIL(IBCM_A_EVENT_GENERATION, u32, next),
		group ? (struct ibcm_detail){ IBCM_A_EVENT_GROUP, strlen(name) + 1, name } : detail,
		group ? detail : (struct ibcm_detail){},
		{}
	};

	generation = next;
	ibcm_event_emit(&(struct ibcm_report){
		.kind = IBCM_EVENT_CONFIG,
		.listen = group ? NULL : name,
		.details = details,
	});
}

int ibcm_config_end_with(int err, enum ibcm_change change, const char *name, struct ibcm_detail detail)
{
	enum ibcm_section id;

	if (!err) {
		ibcm_config_note(change, name, detail);
		forget_unused_names();
		for_each_section(id)
			if (section_ops[id]->changed)
				section_ops[id]->changed();
	}
	mutex_unlock(&ibcm_config_lock);
	return err;
}

int ibcm_config_flush(enum ibcm_section id, struct ibcm_error *error)
{
	struct ibcm_config *spare = ibcm_config_alloc(), *new, *old;
	int err;

	new = kmalloc(sizeof(*new), GFP_KERNEL);
	if (!spare || !new)
		err = ibcm_refuse(error, -ENOMEM, "out of memory");
	else
		err = ibcm_config_begin(error);
	if (err) {
		kfree(new);
		ibcm_config_free(spare);
		return err;
	}
	/* The new configuration keeps all other sections. The flushed one goes with the spare. */
	*new = *ibcm_config();
	swap(new->sections[id], spare->sections[id]);
	old = replace(new);
	ibcm_config_end(0, IBCM_CHANGE_FLUSHED, NULL);
	ibcm_free_deferred(old);
	ibcm_config_free(spare);
	return 0;
}

/* A timer can be late by an eighth of its length, so aim that much short of the deadline. */
static void await_deadline(void)
{
	long left = max_t(long, deadline - jiffies, 0);

	mod_delayed_work(ibcm_wq, &rollback_work, left - left / 8);
}

int ibcm_config_commit(struct ibcm_config *config, u32 expected, u32 confirm_ms, bool evict,
		       struct ibcm_error *error)
{
	struct ibcm_config *old, *superseded = NULL;

	mutex_lock(&ibcm_config_lock);
	if (expected && expected != generation) {
		mutex_unlock(&ibcm_config_lock);
		return ibcm_refuse(error, -ESTALE, "the configuration changed meanwhile");
	}
	old = replace(config);
	last_outcome = IBCM_OUTCOME_NONE;
	if (confirm_ms) {
		/* After two in a row, the first one's eviction is still due, and the way back is the same. */
		evict_due = evict || (fallback && evict_due);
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

int ibcm_config_confirm(bool *evict, struct ibcm_error *error)
{
	struct ibcm_config *old = NULL;

	mutex_lock(&ibcm_config_lock);
	swap(fallback, old);
	*evict = old && evict_due;
	if (old)
		last_outcome = IBCM_OUTCOME_CONFIRMED;
	if (ibcm_config_end(old ? 0 : -ENOENT, IBCM_CHANGE_CONFIRMED, NULL))
		return ibcm_refuse(error, -ENOENT,
				   "no apply awaits confirmation; it may have been rolled back");
	ibcm_config_free(old);
	return 0;
}

/* With the lock held, which this drops. */
static void fall_back(void)
{
	struct ibcm_config *old = replace(fallback);

	fallback = NULL;
	last_outcome = IBCM_OUTCOME_ROLLED_BACK;
	ibcm_config_end(0, IBCM_CHANGE_ROLLED_BACK, NULL);
	ibcm_config_free(old);
}

int ibcm_config_roll_back(struct ibcm_error *error)
{
	mutex_lock(&ibcm_config_lock);
	if (!fallback) {
		mutex_unlock(&ibcm_config_lock);
		return ibcm_refuse(error, -ENOENT,
				   "no apply awaits confirmation, so there is nothing to return to");
	}
	fall_back();
	return 0;
}

/*
 * The work may run before the deadline: because await_deadline() aims short, or
 * because an earlier apply queued it. Then it queues itself again. So as long as
 * there is a fallback, the work is either queued or has yet to take the lock.
 */
static void roll_back(struct work_struct *work)
{
	mutex_lock(&ibcm_config_lock);
	if (!fallback || time_before(jiffies, deadline)) {
		if (fallback)
			await_deadline();
		mutex_unlock(&ibcm_config_lock);
		return;
	}
	fall_back();
	pr_notice("the configuration was not confirmed in time and is rolled back\n");
}

void ibcm_config_inherit(u32 earlier, enum ibcm_outcome outcome)
{
	lockdep_assert_held(&ibcm_config_lock);
	generation = earlier;
	last_outcome = outcome;
}

struct ibcm_config_state ibcm_config_state(void)
{
	long left = deadline - jiffies;

	lockdep_assert_held(&ibcm_config_lock);
	return (struct ibcm_config_state){
		.generation = generation,
		.epoch = epoch,
		.unconfirmed = fallback,
		.evict_due = fallback && evict_due,
		.confirm_ms = left > 0 ? jiffies_to_msecs(left) : 0,
		.outcome = last_outcome,
	};
}

int ibcm_config_init(void)
{
	struct ibcm_config *config = ibcm_config_alloc();

	if (!config) {
		ibcm_config_exit();
		return -ENOMEM;
	}
	config->closed = start_closed;
	RCU_INIT_POINTER(ibcm_running, config);
	return 0;
}

void ibcm_config_exit(void)
{
	cancel_delayed_work_sync(&rollback_work);
	ibcm_config_free(fallback);
	ibcm_config_free(rcu_access_pointer(ibcm_running));
	rcu_barrier();
	flush_workqueue(ibcm_wq);
}

u32 ibcm_config_sections(void)
{
	enum ibcm_section id;
	u32 used = 0;

	for_each_section(id)
		if (!section_ops[id]->is_empty(ibcm_config()->sections[id]))
			used |= BIT(id);
	return used;
}
