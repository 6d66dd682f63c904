// SPDX-License-Identifier: GPL-2.0
/*
 * Delivers events to subscribers. Each has its own filter and its own count of
 * losses, which a multicast group could not give. Events arise under spinlocks with
 * interrupts off, where netlink cannot send, so each goes through a bounded queue.
 */
#include <linux/audit.h>

#include "base/mode.h"
#include "base/shared.h"
#include "host/source.h"
#include "netlink/family.h"
#include "netlink/monitor.h"
#include "port/event.h"

#define SUBSCRIBERS_MAX	16
#define QUEUE_MAX	1024
#define EVENT_SIZE	576
#define LOSS_RETRY	(HZ / 5)

struct filter {
	unsigned long kinds;
	u64 device_id;
	u64 service_first, service_last;
	struct ibcm_member from;
	char listen[IBCM_NAME_MAX + 1];
	u8 port;
	u8 action;
	bool by_service, by_source, by_action, notable, connections;
};

struct subscriber {
	struct list_head node;
	struct sock *socket;	/* with a reference */
	struct filter filter;
	struct sk_buff_head queue;
	struct subscriber *next_leaving;
	struct delayed_work work;
	atomic64_t lost;	/* and not yet reported */
};

/* Guards changes to the list and the mask. Process context, with no other lock. */
static DEFINE_MUTEX(subscribers_lock);
static LIST_HEAD(subscribers);

static bool has_service(const struct filter *filter, u64 service)
{
	return service >= filter->service_first && service <= filter->service_last;
}

static bool is_about_host(const struct ibcm_report *report, const struct ibcm_member *hosts)
{
	struct ibcm_source source;

	if (!report->peer)
		return false;
	ibcm_source_init(&source, report->port, report->peer, NULL);
	return ibcm_member_has_source(hosts, &source);
}

/* An event that lacks what a filter asks about does not pass it. */
static bool passes(const struct filter *filter, const struct ibcm_report *report)
{
	if (!(filter->kinds & BIT(report->kind)))
		return false;
	if (filter->notable && report->routine && (!filter->connections || report->kind == IBCM_EVENT_REQUEST))
		return false;
	if (filter->device_id &&
	    !(report->port && ibcm_port_in_scope(report->port, filter->device_id, filter->port)))
		return false;
	if (filter->by_source && !is_about_host(report, &filter->from))
		return false;
	if (filter->by_service &&
	    !(report->has_service &&
	      (has_service(filter, report->service) || has_service(filter, report->target))))
		return false;
	if (filter->by_action &&
	    !(report->kind == IBCM_EVENT_REQUEST && report->action == filter->action))
		return false;
	return !filter->listen[0] || (report->listen && !strcmp(filter->listen, report->listen));
}

static int put_mad(struct sk_buff *skb, const struct ibcm_report *report)
{
	const struct ib_mad_hdr *mad = report->mad;

	if (nla_put_u8(skb, IBCM_A_EVENT_CLASS, mad->mgmt_class) ||
	    ibcm_nl_put_u64(skb, IBCM_A_EVENT_TID, be64_to_cpu(mad->tid)))
		return -EMSGSIZE;
	if (mad->mgmt_class != IB_MGMT_CLASS_CM)
		return ibcm_nl_put_u64(skb, IBCM_A_EVENT_SERVICE, be16_to_cpu(mad->attr_id));
	return ibcm_nl_put_flag(skb, IBCM_A_EVENT_SIDR, ibcm_cm_is(mad, IBCM_CM_SIDR_REQ) ||
						       ibcm_cm_is(mad, IBCM_CM_SIDR_REP));
}

static int put_verdict(struct sk_buff *skb, const struct ibcm_report *report)
{
	return nla_put_u8(skb, IBCM_A_EVENT_ACTION, report->action) ||
	       nla_put_u8(skb, IBCM_A_EVENT_CAUSE, report->cause);
}

/* Where the source is in doubt, the port on record may be the wrong one. */
static int put_identity(struct sk_buff *skb, const struct ibcm_report *report)
{
	struct ibcm_node_record node;

	if (!report->peer->lid || report->kind == IBCM_EVENT_MAD ||
	    report->cause == IBCM_CAUSE_UNKNOWN_SOURCE ||
	    !ibcm_node_of(report->port, report->peer->lid, &node))
		return 0;
	return ibcm_nl_put_u64(skb, IBCM_A_EVENT_GUID, node.guid) ||
	       nla_put_string(skb, IBCM_A_EVENT_DESCRIPTION, node.description);
}

static bool is_change(const struct ibcm_report *report)
{
	return report->kind == IBCM_EVENT_CONFIG || report->kind == IBCM_EVENT_BAN;
}

/* A change is reported in the context of whoever made it. What runs out does so in a work item. */
static int put_changer(struct sk_buff *skb)
{
	kuid_t login = audit_get_loginuid(current);
	char name[TASK_COMM_LEN];

	if (current->flags & PF_KTHREAD)
		return 0;
	strscpy(name, current->group_leader->comm, sizeof(name));
	return nla_put_u32(skb, IBCM_A_EVENT_PID, current->tgid) ||
	       nla_put_string(skb, IBCM_A_EVENT_OWNER, name) ||
	       nla_put_u32(skb, IBCM_A_EVENT_UID, from_kuid_munged(&init_user_ns, current_uid())) ||
	       (uid_valid(login) && nla_put_u32(skb, IBCM_A_EVENT_LOGIN_UID, from_kuid(&init_user_ns, login)));
}

static int put_named(struct sk_buff *skb, const struct ibcm_peer *named)
{
	return ibcm_nl_put_peer_as(skb, IBCM_A_EVENT_NAMED_ADDRESS, IBCM_A_EVENT_NAMED_LID, named) ||
	       ibcm_nl_put_vlan_pkey(skb, IBCM_A_EVENT_NAMED_VIA, named->vlan_pkey);
}

static int put_details(struct sk_buff *skb, const struct ibcm_detail *detail)
{
	for (; detail && detail->attr; detail++)
		if (nla_put(skb, detail->attr, detail->len, detail->value))
			return -EMSGSIZE;
	return 0;
}

static int fill_event(struct sk_buff *skb, const void *object)
{
	const struct ibcm_report *report = object;

	return nla_put_u8(skb, IBCM_A_EVENT_KIND, report->kind) ||
	       ibcm_nl_put_u64(skb, IBCM_A_EVENT_TIME_NS, ktime_get_real_ns()) ||
	       (report->port && ibcm_nl_put_port(skb, report->port)) ||
	       (report->peer && (ibcm_nl_put_peer(skb, report->peer) || put_identity(skb, report))) ||
	       (report->peer && ibcm_nl_put_vlan_pkey(skb, IBCM_A_EVENT_VIA, report->peer->vlan_pkey)) ||
	       (report->named && put_named(skb, report->named)) ||
	       (report->mad && put_mad(skb, report)) ||
	       (report->has_service &&
		ibcm_nl_put_u64(skb, IBCM_A_EVENT_SERVICE, report->service)) ||
	       ((report->target != report->service || report->action == IBCM_ACTION_STEER) &&
		ibcm_nl_put_u64(skb, IBCM_A_EVENT_TARGET, report->target)) ||
	       (report->listen && nla_put_string(skb, IBCM_A_EVENT_LISTEN, report->listen)) ||
	       (report->reason && nla_put_u16(skb, IBCM_A_EVENT_REASON, report->reason)) ||
	       (report->data && nla_put(skb, IBCM_A_EVENT_DATA, report->data_len, report->data)) ||
	       ibcm_nl_put_flag(skb, IBCM_A_EVENT_AUDIT, report->audit) ||
	       ibcm_nl_put_flag(skb, IBCM_A_EVENT_REPEAT, report->repeat) ||
	       ibcm_nl_put_flag(skb, IBCM_A_EVENT_SENT, report->sent) ||
	       ibcm_nl_put_flag(skb, IBCM_A_EVENT_OURS, report->ours) ||
	       (report->kind == IBCM_EVENT_REQUEST && put_verdict(skb, report)) ||
	       (is_change(report) && put_changer(skb)) ||
	       put_details(skb, report->details);
}

static struct sk_buff *event_message(const struct ibcm_report *report, gfp_t gfp)
{
	size_t size = EVENT_SIZE + report->data_len;
	const struct ibcm_detail *detail;

	for (detail = report->details; detail && detail->attr; detail++)
		size += detail->len;
	return ibcm_nl_message(0, 0, IBCM_CMD_EVENT_NTF, size, gfp, fill_event, report);
}

/* What a swap does to the rules and the bans only hands them over, and changes nothing. */
static bool is_hand_over(const struct ibcm_report *report)
{
	return READ_ONCE(ibcm_paused) && is_change(report) && !(current->flags & PF_KTHREAD);
}

static void queue_event(const struct ibcm_report *report)
{
	struct subscriber *sub;
	struct sk_buff *skb;

	if (is_hand_over(report))
		return;
	rcu_read_lock();
	list_for_each_entry_rcu(sub, &subscribers, node) {
		if (!passes(&sub->filter, report))
			continue;
		skb = skb_queue_len_lockless(&sub->queue) < QUEUE_MAX ?
		      event_message(report, GFP_NOWAIT) : NULL;
		if (skb)
			skb_queue_tail(&sub->queue, skb);
		else
			atomic64_inc(&sub->lost);
		mod_delayed_work(ibcm_wq, &sub->work, 0);
	}
	rcu_read_unlock();
}

static void deliver(struct work_struct *work)
{
	struct subscriber *sub = container_of(to_delayed_work(work), struct subscriber, work);
	u64 lost;
	const struct ibcm_detail details[] = { { IBCM_A_EVENT_LOST, sizeof(lost), &lost }, {} };
	const struct ibcm_report loss = { .kind = IBCM_EVENT_LOST, .details = details };
	struct sk_buff *skb;

	while ((skb = skb_dequeue(&sub->queue))) {
		if (!ibcm_nl_send(sub->socket, skb))
			atomic64_inc(&sub->lost);
		cond_resched();
	}
	lost = atomic64_read(&sub->lost);
	if (!lost)
		return;
	/* A socket that is full cannot take this either, and no other event may follow. */
	if (ibcm_nl_send(sub->socket, event_message(&loss, GFP_KERNEL)))
		atomic64_sub(lost, &sub->lost);
	else
		queue_delayed_work(ibcm_wq, &sub->work, LOSS_RETRY);
}

/* Recompute the mask. Returns how many subscribers are still there to read. */
static unsigned int recount(void)
{
	unsigned long kinds = 0;
	struct subscriber *sub;
	unsigned int count = 0;

	lockdep_assert_held(&subscribers_lock);
	list_for_each_entry(sub, &subscribers, node) {
		kinds |= sub->filter.kinds;
		count += !ibcm_nl_closed(sub->socket);
	}
	ibcm_event_set_sink(queue_event, kinds);
	return count;
}

void ibcm_nl_monitor_release(bool all)
{
	const struct ibcm_report farewell = { .kind = IBCM_EVENT_UNLOAD };
	struct subscriber *sub, *tmp, *leaving = NULL;

	mutex_lock(&subscribers_lock);
	list_for_each_entry_safe(sub, tmp, &subscribers, node) {
		if (!all && !ibcm_nl_closed(sub->socket))
			continue;
		list_del_rcu(&sub->node);
		sub->next_leaving = leaving;
		leaving = sub;
	}
	recount();
	mutex_unlock(&subscribers_lock);

	if (leaving)
		synchronize_rcu();
	while ((sub = leaving)) {
		leaving = sub->next_leaving;
		flush_delayed_work(&sub->work);
		cancel_delayed_work_sync(&sub->work);
		/* Without this, a reader would wait for ever. */
		ibcm_nl_send_last(sub->socket, event_message(&farewell, GFP_KERNEL | __GFP_NOFAIL));
		skb_queue_purge(&sub->queue);
		sock_put(sub->socket);
		kfree(sub);
	}
}

static int get_filter(struct genl_info *info, struct filter *filter)
{
	struct nlattr **tb = info->attrs, *events = tb[IBCM_A_FILTER_EVENTS];
	struct nlattr *first = tb[IBCM_A_FILTER_SERVICE_FIRST], *listen = tb[IBCM_A_FILTER_LISTEN];

	if (!events || !nla_get_u32(events) || nla_get_u32(events) >> __IBCM_EVENT_COUNT)
		return ibcm_nl_invalid(info->extack, events, "name at least one known kind of event");
	if (listen && strscpy(filter->listen, nla_data(listen), sizeof(filter->listen)) < 0)
		return ibcm_nl_invalid(info->extack, listen, "no listen has so long a name");

	filter->kinds = nla_get_u32(events);
	filter->notable = nla_get_flag(tb[IBCM_A_FILTER_NOTABLE]);
	filter->connections = nla_get_flag(tb[IBCM_A_FILTER_CONNECTIONS]);
	filter->by_service = first;
	if (first) {
		filter->service_first = nla_get_u64(first);
		filter->service_last = nla_get_u64(tb[IBCM_A_FILTER_SERVICE_LAST] ?: first);
	}
	filter->by_action = tb[IBCM_A_FILTER_ACTION];
	if (filter->by_action)
		filter->action = nla_get_u8(tb[IBCM_A_FILTER_ACTION]);
	filter->by_source = tb[IBCM_A_FILTER_MEMBER];
	if (filter->by_source && ibcm_nl_get_member(tb[IBCM_A_FILTER_MEMBER], &filter->from, info->extack))
		return -EINVAL;
	return ibcm_nl_get_scope(tb[IBCM_A_FILTER_DEVICE], tb[IBCM_A_FILTER_PORT],
				 &filter->device_id, &filter->port, info->extack);
}

int ibcm_nl_subscribe_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct subscriber *sub = kzalloc(sizeof(*sub), GFP_KERNEL);
	int err;

	if (!sub)
		return ibcm_nl_no_memory(info->extack);
	skb_queue_head_init(&sub->queue);
	INIT_DELAYED_WORK(&sub->work, deliver);
	err = get_filter(info, &sub->filter);

	mutex_lock(&subscribers_lock);
	if (!err && recount() >= SUBSCRIBERS_MAX) {
		GENL_SET_ERR_MSG(info, __stringify(SUBSCRIBERS_MAX) " monitors are running already");
		err = -EBUSY;
	}
	if (!err) {
		sub->socket = ibcm_nl_hold_sender(skb);
		list_add_tail_rcu(&sub->node, &subscribers);
		recount();
	}
	mutex_unlock(&subscribers_lock);
	if (err)
		kfree(sub);
	return err;
}
