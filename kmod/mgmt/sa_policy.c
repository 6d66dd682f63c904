// SPDX-License-Identifier: GPL-2.0
/* The policy on the SA's capabilities: its section of the configuration, and applying it. */
#include "mad/sa_record.h"
#include "mgmt/sa_policy.h"
#include "port/client.h"

struct policy_section {
	struct ibcm_sa_rules __rcu *rules;
};

static const struct ibcm_sa_rules *rules_in(const struct policy_section *section)
{
	return rcu_dereference_check(section->rules, lockdep_is_held(&ibcm_config_lock));
}

const struct ibcm_sa_rules *ibcm_sa_running_rules(void)
{
	return rules_in(ibcm_config()->sections[IBCM_SECTION_SA_POLICY]);
}

static void policy_destroy(void *section)
{
	struct policy_section *policy = section;

	kfree(rcu_access_pointer(policy->rules));
}

static bool policy_is_empty(const void *section)
{
	const struct ibcm_sa_rules *rules = rules_in(section);

	return !rules || !rules->count;
}

static u32 policy_count_naming(const void *section, u64 device_id, u8 port)
{
	const struct ibcm_sa_rules *rules = rules_in(section);
	u32 count = 0, i;

	for (i = 0; rules && i < rules->count; i++) {
		const struct ibcm_sa_rule *rule = &rules->rules[i];

		count += rule->device_id == device_id && (!port || !rule->port || rule->port == port);
	}
	return count;
}

const struct ibcm_section_ops ibcm_sa_policy_section = {
	.size = sizeof(struct policy_section),
	.destroy = policy_destroy,
	.is_empty = policy_is_empty,
	.count_naming = policy_count_naming,
};

/* True if every port in @inner's scope is in @outer's, and the feature is the same. */
static bool covers(const struct ibcm_sa_rule *outer, const struct ibcm_sa_rule *inner)
{
	return outer->feature == inner->feature &&
	       (!outer->device_id || outer->device_id == inner->device_id) &&
	       (!outer->port || outer->port == inner->port);
}

int ibcm_sa_rule_set(struct ibcm_config *config, const struct ibcm_sa_rule *rule, bool override,
		     struct ibcm_error *error)
{
	struct policy_section *section = config->sections[IBCM_SECTION_SA_POLICY];
	struct ibcm_sa_rules *old = rcu_dereference_protected(section->rules, true), *new;
	unsigned int i, count = old ? old->count : 0;
	/* "auto" needs no rule, unless it makes an exception to a wider one. */
	bool needed = !override || rule->policy != IBCM_SA_POLICY_AUTO;

	new = kzalloc(struct_size(new, rules, count + 1), GFP_KERNEL | __GFP_NOWARN);
	if (!new)
		return ibcm_refuse(error, -ENOMEM, "out of memory for an SA policy");
	for (i = 0; i < count; i++) {
		const struct ibcm_sa_rule *other = &old->rules[i];

		if (covers(rule, other) && (override || covers(other, rule)))
			continue;
		needed |= covers(other, rule);
		new->rules[new->count++] = *other;
	}
	if (needed)
		new->rules[new->count++] = *rule;
	if (new->count > IBCM_POLICIES_MAX) {
		kfree(new);
		return ibcm_refuse(error, -ENOSPC, "there are at most "
				   __stringify(IBCM_POLICIES_MAX) " SA policies");
	}

	rcu_assign_pointer(section->rules, new);
	if (old)
		kfree_rcu(old, rcu);
	return 0;
}

/* A port is narrower than a device. Of two rules for one scope, that by GUID holds. */
static unsigned int narrowness(const struct ibcm_sa_rule *rule)
{
	return 4 * !!rule->port + 2 * !!rule->device_id + !!(rule->device_id & IBCM_DEVICE_BY_GUID);
}

static enum ibcm_sa_policy policy_in(const struct ibcm_sa_rules *rules,
				     const struct ibcm_port *port, enum ibcm_feature feature)
{
	const struct ibcm_sa_rule *best = NULL;
	unsigned int i;

	for (i = 0; rules && i < rules->count; i++) {
		const struct ibcm_sa_rule *rule = &rules->rules[i];

		if (rule->feature == feature &&
		    ibcm_port_in_scope(port, rule->device_id, rule->port) &&
		    (!best || narrowness(rule) > narrowness(best)))
			best = rule;
	}
	return best ? best->policy : IBCM_SA_POLICY_AUTO;
}

enum ibcm_sa_policy ibcm_sa_policy_of(const struct ibcm_port *port, enum ibcm_feature feature)
{
	enum ibcm_sa_policy policy;

	rcu_read_lock();
	policy = policy_in(ibcm_sa_running_rules(), port, feature);
	rcu_read_unlock();
	return policy;
}

void ibcm_sa_apply_policy(const struct ibcm_rx *rx)
{
	const struct ibcm_sa_rules *rules;
	enum ibcm_feature feature;
	struct ibcm_sa_caps caps;
	bool masked = false;

	/* The whole buffer, not rx->len: the stack hands a short reply on as if it were whole. */
	if (ibcm_sa_parse_caps(rx->mad, IBCM_MAD_LEN, &caps) || ibcm_client_is_internal(rx->mad))
		return;
	rcu_read_lock();
	rules = ibcm_sa_running_rules();
	for (feature = 0; feature < __IBCM_FEATURE_COUNT; feature++)
		if (policy_in(rules, rx->port, feature) == IBCM_SA_POLICY_DENY)
			masked |= ibcm_sa_clear_feature(rx->mad, feature);
	rcu_read_unlock();
	if (masked)
		ibcm_count(rx->port, IBCM_COUNTER_SA_MASKED);
}
