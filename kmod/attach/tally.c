// SPDX-License-Identifier: GPL-2.0
/*
 * Once a second, compares the messages that we have seen with ib_cm's own counters. If ib_cm
 * has sent or received more, it has a way round our probes or our hook, and we are blind.
 *
 * We can have seen more than ib_cm, as when a send fails. That does no harm.
 */
#include <linux/kernfs.h>
#include <linux/sysfs.h>

#include "attach/health.h"
#include "attach/tally.h"
#include "base/shared.h"

/* Nothing here is read in one step, so one round's difference proves nothing. */
#define ROUNDS_BEHIND 2

static const char * const evidence[] = {
	[IBCM_RECEIVED] = "ib_cm has received messages that the hook did not see",
	[IBCM_SENT] = "ib_cm has sent messages that the probe did not see",
};

static const char * const files[IBCM_TALLIED_ATTRS] = { "req", "mra", "rej", "rep", "rtu", "dreq", "drep" };

static void compare_ports(struct work_struct *work);
static DECLARE_DELAYED_WORK(tally_work, compare_ports);
struct ibcm_port_part ibcm_tally_part = { .size = IBCM_DIRECTIONS * sizeof(struct ibcm_tally) };
static char *page;	/* for sysfs, which writes up to a whole one */

/* Takes the reference on @parent, which may be NULL, and hands back one on its child. */
static struct kernfs_node *descend(struct kernfs_node *parent, const char *name)
{
	struct kernfs_node *child = parent ? sysfs_get_dirent(parent, name) : NULL;

	sysfs_put(parent);
	return child;
}

static int read_counter(struct kernfs_node *folder, const char *name, long *value)
{
	struct kernfs_node *file = sysfs_get_dirent(folder, name);
	struct kobject *owner = folder->priv;
	ssize_t len = file ? owner->ktype->sysfs_ops->show(owner, file->priv, page) : -ENOENT;

	sysfs_put(file);
	return len < 0 ? len : kstrtol(page, 10, value);
}

/*
 * sysfs is the only place where ib_cm shows its counters. They outlast our reference on the
 * device, because ib_cm became its client before we did, and so loses it after.
 */
static int read_counters(struct ibcm_port *port, const char *group, long *sum)
{
	struct kernfs_node *folder = sysfs_get(port->device->ibdev->dev.kobj.sd);
	char number[sizeof("4294967295")];
	int i, err;
	long value;

	snprintf(number, sizeof(number), "%u", port->num);
	folder = descend(descend(descend(folder, "ports"), number), group);
	err = folder ? 0 : -ENOENT;
	for (*sum = 0, i = 0; !err && i < ARRAY_SIZE(files); i++) {
		err = read_counter(folder, files[i], &value);
		*sum += err ? 0 : value;
	}
	sysfs_put(folder);
	return err;
}

/* The MAD layer repeats a message without posting it again, so the repeats are left out. */
static int read_theirs(struct ibcm_port *port, enum ibcm_direction direction, long *count)
{
	long repeats;
	int err;

	if (direction == IBCM_RECEIVED)
		return read_counters(port, "cm_rx_msgs", count);
	err = read_counters(port, "cm_tx_retries", &repeats) ?: read_counters(port, "cm_tx_msgs", count);
	if (!err)
		*count -= repeats;
	return err;
}

/* Their count of the last round meets ours of this one, so that nothing in between is held against us. */
static void compare_port(struct ibcm_port *port, enum ibcm_direction direction)
{
	struct ibcm_tally *tally = ibcm_tally_of(port, direction);
	long freed = atomic_long_read(&tally->freed), passed = atomic_long_read(&tally->passed);
	long ours = max(passed, freed), theirs;

	if (ibcm_is_blind() || read_theirs(port, direction, &theirs))
		return;
	if (!tally->begun) {
		tally->begun = true;
		/* A port receives one MAD at a time, which may be between the hook and ib_cm now. */
		tally->lead = theirs - (direction == IBCM_RECEIVED ? passed - 1 : freed);
	} else if (tally->theirs - ours <= tally->lead) {
		tally->behind = 0;
	} else if (++tally->behind == ROUNDS_BEHIND) {
		ibcm_go_blind(IBCM_BLINDNESS_MISSED, evidence[direction]);
	}
	tally->theirs = theirs;
}

static void compare_ports(struct work_struct *work)
{
	struct ibcm_port *port;
	u64 cursor;

	for (cursor = 0; (port = ibcm_port_next(&cursor)); cursor++) {
		compare_port(port, IBCM_RECEIVED);
		compare_port(port, IBCM_SENT);
		ibcm_port_put(port);
	}
	queue_delayed_work(ibcm_wq, &tally_work, round_jiffies_relative(HZ));
}

int ibcm_tally_init(void)
{
	page = (char *)get_zeroed_page(GFP_KERNEL);
	if (!page)
		return -ENOMEM;
	queue_delayed_work(ibcm_wq, &tally_work, 0);
	return 0;
}

void ibcm_tally_exit(void)
{
	cancel_delayed_work_sync(&tally_work);
	free_page((unsigned long)page);
}
