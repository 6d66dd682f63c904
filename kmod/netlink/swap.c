// SPDX-License-Identifier: GPL-2.0
/*
 * The pause, during which one process reads all that a module knows, or gives that to its
 * successor. No peer and no other process can change any of it meanwhile.
 */
#include <linux/module.h>

#include "base/mode.h"
#include "base/srcu.h"
#include "netlink/family.h"
#include "netlink/swap.h"

module_param_named(paused, ibcm_paused, bool, 0444);
MODULE_PARM_DESC(paused, "For \"ibcmctl swap\": drop all CM messages until that has finished (default N)");

/* Each command that may change something holds this for reading. It guards the pause and its owner. */
static DECLARE_RWSEM(command_lock);
static struct pid *pause_owner;

static bool may_change(const struct genl_split_ops *ops)
{
	return (ops->flags & GENL_ADMIN_PERM) && ops->cmd != IBCM_CMD_SUBSCRIBE &&
	       ops->cmd != IBCM_CMD_SWAP_PAUSE && ops->cmd != IBCM_CMD_SWAP_RESUME;
}

static int refuse_in_pause(struct genl_info *info)
{
	GENL_SET_ERR_MSG(info, "the module is being replaced; if this lasts, run \"ibcmctl swap\"");
	return -EAGAIN;
}

int ibcm_nl_command_begin(const struct genl_split_ops *ops, struct sk_buff *skb, struct genl_info *info)
{
	if (!may_change(ops))
		return 0;
	down_read(&command_lock);
	if (ibcm_paused ? pause_owner == task_tgid(current) : ops->cmd != IBCM_CMD_SWAP_INHERIT)
		return 0;
	up_read(&command_lock);
	if (ops->cmd == IBCM_CMD_SWAP_INHERIT)
		return ibcm_nl_invalid(info->extack, NULL, "this process has not paused the module");
	return refuse_in_pause(info);
}

void ibcm_nl_command_end(const struct genl_split_ops *ops, struct sk_buff *skb, struct genl_info *info)
{
	if (may_change(ops))
		up_read(&command_lock);
}

/* The last owner may have been killed, so any process can take the pause over. */
int ibcm_nl_swap_pause_doit(struct sk_buff *skb, struct genl_info *info)
{
	down_write(&command_lock);
	put_pid(pause_owner);
	pause_owner = get_pid(task_tgid(current));
	WRITE_ONCE(ibcm_paused, true);
	ibcm_rules_sync();
	up_write(&command_lock);
	return 0;
}

int ibcm_nl_swap_resume_doit(struct sk_buff *skb, struct genl_info *info)
{
	int err = 0;

	down_write(&command_lock);
	if (ibcm_paused && pause_owner != task_tgid(current))
		err = refuse_in_pause(info);
	else
		WRITE_ONCE(ibcm_paused, false);
	up_write(&command_lock);
	return err;
}

void ibcm_nl_swap_exit(void)
{
	put_pid(pause_owner);
}
