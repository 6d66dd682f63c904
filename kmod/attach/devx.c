// SPDX-License-Identifier: GPL-2.0
/*
 * Finds out whether a context that mlx5 makes has DEVX.
 *
 * The program asks for DEVX in its own memory, which it can change between our reading and the
 * driver's. So we watch what the driver does: it calls mlx5_ib_devx_create() if it is asked.
 * That function comes and goes with mlx5_ib, and so must the probe.
 */
#include <linux/module.h>

#include "attach/devx.h"
#include "attach/ftrace.h"

/* A task that is inside the driver's alloc_ucontext. */
struct opener {
	struct list_head node;
	const struct task_struct *task;
	bool devx;
};

static DEFINE_SPINLOCK(openers_lock);	/* a leaf; process context only */
static LIST_HEAD(openers);

static DEFINE_MUTEX(devx_probe_lock);	/* guards setting and removing the probe */
static struct ibcm_ftrace devx_probe;
static bool devx_probe_set;

static void on_devx_create(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			   struct ftrace_regs *fregs)
{
	struct opener *opener;

	spin_lock(&openers_lock);
	list_for_each_entry(opener, &openers, node)
		opener->devx |= opener->task == current;
	spin_unlock(&openers_lock);
}

int ibcm_devx_watch(ibcm_alloc_ucontext_fn driver, struct ib_ucontext *context, struct ib_udata *udata, bool *devx)
{
	struct opener opener = { .task = current };
	int err;

	spin_lock(&openers_lock);
	list_add(&opener.node, &openers);
	spin_unlock(&openers_lock);
	err = driver(context, udata);
	spin_lock(&openers_lock);
	list_del(&opener.node);
	spin_unlock(&openers_lock);
	*devx = opener.devx;
	return err;
}

bool ibcm_devx_probe_is_set(void)
{
	return READ_ONCE(devx_probe_set);
}

/* Without the probe, every context counts as DEVX. So a failure is safe, and the tool reports it. */
static void set_devx_probe(bool wanted)
{
	mutex_lock(&devx_probe_lock);
	if (devx_probe_set) {
		WRITE_ONCE(devx_probe_set, false);
		ibcm_ftrace_stop(&devx_probe);
	}
	devx_probe = (struct ibcm_ftrace){ "mlx5_ib_devx_create", { .func = on_devx_create } };
	if (wanted)
		WRITE_ONCE(devx_probe_set, !ibcm_ftrace_start(&devx_probe));
	mutex_unlock(&devx_probe_lock);
}

/* A module has no device before it is COMING, and none once it is GOING. */
static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = data;

	if (state != MODULE_STATE_LIVE && !strcmp(module->name, "mlx5_ib"))
		set_devx_probe(state == MODULE_STATE_COMING);
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = { .notifier_call = on_module };

int ibcm_devx_init(void)
{
	int err = register_module_notifier(&module_notifier);

	if (!err)
		set_devx_probe(true);
	return err;
}

void ibcm_devx_exit(void)
{
	unregister_module_notifier(&module_notifier);
	set_devx_probe(false);
}
