// SPDX-License-Identifier: GPL-2.0
/*
 * A table that has missed a step would drop honest messages, and count connections that have
 * gone. So a blind module empties it and stops using it. Listens and bans need no table.
 *
 * What made the taps miss once will do so again. They get another chance only when the
 * administrator writes Y to send_tap.
 */
#include <linux/module.h>

#include "attach/sight.h"
#include "base/shared.h"
#include "conn/survey.h"
#include "conn/table.h"
#include "mgmt/server.h"

/* These three change under the module's parameter lock. */
static bool send_tap = true;
static bool taps_set;
static unsigned int spell = 1;
static const char *missed;

bool ibcm_sight_wanted(void)
{
	return READ_ONCE(send_tap);
}

enum ibcm_blindness ibcm_blindness(void)
{
	if (!READ_ONCE(taps_set))
		return IBCM_BLINDNESS_NO_TAP;
	if (!ibcm_sight_wanted())
		return IBCM_BLINDNESS_SWITCHED_OFF;
	return READ_ONCE(missed) ? IBCM_BLINDNESS_MISSED : IBCM_BLINDNESS_NONE;
}

unsigned int ibcm_sight_spell(void)
{
	return ibcm_blindness() ? 0 : READ_ONCE(spell);
}

static void follow_blindness(void)
{
	const char *why = send_tap ? READ_ONCE(missed) : "send_tap is off";

	if (why)
		pr_warn("blind: %s; listens and bans still refuse, but no connection is guarded\n",
			why);
	else if (ibcm_conn_tracking())
		return;
	ibcm_conn_set_tracking(!why);
	if (!why)
		ibcm_survey_start();
}

static void go_blind(struct work_struct *work)
{
	kernel_param_lock(THIS_MODULE);
	if (taps_set)
		follow_blindness();
	kernel_param_unlock(THIS_MODULE);
}

static DECLARE_WORK(blind_work, go_blind);

void ibcm_sight_lose(const char *evidence)
{
	if (!ibcm_conn_tracking() || cmpxchg(&missed, NULL, evidence))
		return;
	ibcm_conn_distrust();
	queue_work(ibcm_wq, &blind_work);
}

static int set_send_tap(const char *text, const struct kernel_param *param)
{
	int err = param_set_bool(text, param);

	if (err)
		return err;
	if (READ_ONCE(missed))
		WRITE_ONCE(spell, spell + 1);
	WRITE_ONCE(missed, NULL);
	ibcm_servers_set_heard(send_tap);
	if (taps_set)
		follow_blindness();
	return 0;
}

static const struct kernel_param_ops send_tap_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = set_send_tap,
	.get = param_get_bool,
};
module_param_cb(send_tap, &send_tap_ops, &send_tap, 0644);
MODULE_PARM_DESC(send_tap, "Look at outgoing MADs, and so follow connections (default Y)");

void ibcm_sight_set(bool tapped)
{
	kernel_param_lock(THIS_MODULE);
	WRITE_ONCE(taps_set, tapped);
	if (tapped)
		follow_blindness();
	else
		ibcm_conn_set_tracking(false);
	kernel_param_unlock(THIS_MODULE);
	flush_work(&blind_work);
}
