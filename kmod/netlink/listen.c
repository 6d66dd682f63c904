// SPDX-License-Identifier: GPL-2.0
/* Listens to and from netlink, and the commands on them. */
#include "api/consumer.h"
#include "base/mode.h"
#include "netlink/family.h"
#include "netlink/listen.h"
#include "netlink/snapshot.h"
#include "policy/listens.h"

/* A further service, a VLAN or P_Key or a user takes no more room than an address. A device or a group takes more. */
#define LISTEN_MESSAGE_SIZE(terms) \
	(1024 + (terms) * nla_total_size(IBCM_PREFIX_LEN) + 2 * IBCM_LIST_MAX * 64)

/* The attribute for each kind of term that comes in lists. */
static const int list_attrs[] = {
	[IBCM_TERM_FROM] = IBCM_A_LISTEN_FROM,
	[IBCM_TERM_FROM_LID] = IBCM_A_LISTEN_FROM_LID,
	[IBCM_TERM_FROM_GUID] = IBCM_A_LISTEN_FROM_GUID,
	[IBCM_TERM_FROM_GROUP] = IBCM_A_LISTEN_FROM_GROUP,
	[IBCM_TERM_TO] = IBCM_A_LISTEN_TO,
	[IBCM_TERM_CLAIMED_FROM] = IBCM_A_LISTEN_CLAIMED_FROM,
	[IBCM_TERM_VLAN_PKEY] = IBCM_A_LISTEN_VIA,
	[IBCM_TERM_USER] = IBCM_A_LISTEN_USER,
};

/* A dump goes on after the last name that it gave, which works even if that listen is gone. */
struct cursor {
	bool censored;
	bool consumers;
	char name[IBCM_NAME_MAX + 1];
	/* The filter of listen-find. */
	const char *only_name;
	bool by_service, for_anyone;
	u64 service;
	u32 room;
};

struct listed {
	const struct ibcm_listen *listen;
	const struct ibcm_consumer *consumer;
	bool censored;		/* the reader is not the administrator */
};

static int list_kind(const struct nlattr *attr)
{
	int kind;

	for (kind = IBCM_TERM_FROM; kind < ARRAY_SIZE(list_attrs); kind++)
		if (list_attrs[kind] == nla_type(attr))
			return kind;
	return -1;
}

static int get_action(struct nlattr **tb, struct ibcm_draft *draft, struct netlink_ext_ack *extack)
{
	struct nlattr *reason = tb[IBCM_A_LISTEN_REJECT_REASON];
	struct nlattr *first = tb[IBCM_A_LISTEN_STEER_FIRST];
	struct nlattr *data = tb[IBCM_A_LISTEN_REJECT_DATA];
	struct nlattr *last = tb[IBCM_A_LISTEN_STEER_LAST];
	struct ibcm_spec *spec = &draft->spec;

	spec->action = nla_get_u8(tb[IBCM_A_LISTEN_ACTION]);
	if (spec->action != IBCM_ACTION_REJECT && (reason || data))
		return ibcm_nl_invalid(extack, reason ?: data, "only reject takes a reason or data");
	if (spec->action != IBCM_ACTION_STEER && (first || last))
		return ibcm_nl_invalid(extack, first ?: last, "only steer takes a target");

	if (spec->action == IBCM_ACTION_REJECT) {
		spec->reject_reason = reason ? nla_get_u16(reason) : IBCM_REJ_CONSUMER;
		draft->reject_data = data ? nla_data(data) : NULL;
		draft->reject_len = data ? nla_len(data) : 0;
	} else if (spec->action == IBCM_ACTION_STEER) {
		u64 end;

		if (!first)
			return ibcm_nl_invalid(extack, NULL, "steer needs a target");
		spec->steer_first = nla_get_u64(first);
		end = nla_get_u64(last ?: first);
		if (end < spec->steer_first || end - spec->steer_first >= IBCM_STEER_MAX)
			return ibcm_nl_invalid(extack, last, "steer takes 1 to "
					       __stringify(IBCM_STEER_MAX) " targets");
		spec->steer_span = end - spec->steer_first;
	}
	return 0;
}

/* Everything but the lists. */
static int get_fields(struct nlattr **tb, struct ibcm_draft *draft, struct netlink_ext_ack *extack)
{
	struct nlattr *data = tb[IBCM_A_LISTEN_DATA], *mask = tb[IBCM_A_LISTEN_DATA_MASK];
	struct ibcm_spec *spec = &draft->spec;

	if (!tb[IBCM_A_LISTEN_NAME] || !tb[IBCM_A_LISTEN_SERVICE_FIRST] || !tb[IBCM_A_LISTEN_ACTION])
		return ibcm_nl_invalid(extack, NULL, "a listen needs a name, a service and an action");
	if (!data != !mask)
		return ibcm_nl_invalid(extack, data ?: mask, "data and its mask go together");
	if (tb[IBCM_A_LISTEN_MORE_DEVICE] && !tb[IBCM_A_LISTEN_DEVICE])
		return ibcm_nl_invalid(extack, tb[IBCM_A_LISTEN_MORE_DEVICE],
				       "further devices need a first one");

	draft->name = nla_data(tb[IBCM_A_LISTEN_NAME]);
	spec->service_first = nla_get_u64(tb[IBCM_A_LISTEN_SERVICE_FIRST]);
	spec->service_last = nla_get_u64(tb[IBCM_A_LISTEN_SERVICE_LAST] ?:
					 tb[IBCM_A_LISTEN_SERVICE_FIRST]);
	spec->outgoing = nla_get_flag(tb[IBCM_A_LISTEN_OUTGOING]);
	spec->verbs = nla_get_flag(tb[IBCM_A_LISTEN_VERBS]);
	spec->audit = nla_get_flag(tb[IBCM_A_LISTEN_AUDIT]);
	if (tb[IBCM_A_LISTEN_PRIORITY])
		spec->priority = nla_get_s32(tb[IBCM_A_LISTEN_PRIORITY]);
	if (tb[IBCM_A_LISTEN_LIMIT]) {
		spec->limit = nla_get_u32(tb[IBCM_A_LISTEN_LIMIT]);
		spec->burst = spec->limit;
		spec->limit_period = 1;
	}
	if (tb[IBCM_A_LISTEN_LIMIT_PERIOD])
		spec->limit_period = nla_get_u16(tb[IBCM_A_LISTEN_LIMIT_PERIOD]);
	if (tb[IBCM_A_LISTEN_BURST])
		spec->burst = nla_get_u32(tb[IBCM_A_LISTEN_BURST]);
	if (tb[IBCM_A_LISTEN_LIMIT_PREFIX4])
		spec->limit_prefix4 = nla_get_u8(tb[IBCM_A_LISTEN_LIMIT_PREFIX4]);
	if (tb[IBCM_A_LISTEN_LIMIT_PREFIX6])
		spec->limit_prefix6 = nla_get_u8(tb[IBCM_A_LISTEN_LIMIT_PREFIX6]);
	if (tb[IBCM_A_LISTEN_MAX_CONNECTIONS])
		spec->max_connections = nla_get_u32(tb[IBCM_A_LISTEN_MAX_CONNECTIONS]);
	if (tb[IBCM_A_LISTEN_CLAIMED_SAME])
		draft->terms[spec->term_count++].kind = IBCM_TERM_CLAIMED_SAME;
	if (data)
		ibcm_draft_add_data(draft, nla_data(data), nla_data(mask));
	return get_action(tb, draft, extack);
}

/* @names is the array behind draft->devices. */
static int get_device_term(const struct nlattr *device, const struct nlattr *port,
			   struct ibcm_draft *draft, const char **names,
			   struct netlink_ext_ack *extack)
{
	u64 device_id;
	u8 num;

	if (ibcm_nl_get_scope(device, port, &device_id, &num, extack))
		return -EINVAL;
	if (device) {
		names[draft->device_count++] = nla_data(device);
		ibcm_draft_add_device(draft, device_id, num);
	}
	return 0;
}

/* Fill a zeroed term from an attribute of one of the list kinds. */
static int get_term(const struct nlattr *attr, enum ibcm_term_kind kind, struct ibcm_term *term,
		    struct netlink_ext_ack *extack)
{
	const u8 *bytes = nla_data(attr);
	struct ibcm_error error;

	term->kind = kind;
	if (kind == IBCM_TERM_FROM_LID || kind == IBCM_TERM_USER) {
		memcpy(&term->lid, bytes, sizeof(term->lid));
	} else if (kind == IBCM_TERM_VLAN_PKEY) {
		put_unaligned_be64(nla_get_u16(attr), term->number);
	} else {
		memcpy(term->address, bytes, sizeof(term->address));
		term->prefix_len = bytes[sizeof(term->address)];
	}
	return ibcm_term_check(term, &error) ? ibcm_nl_invalid(extack, attr, error.text) : 0;
}

/* Add @attr to @draft, if it is a value of one of the lists. */
static int get_list_value(const struct nlattr *attr, const struct ibcm_config *config,
			  struct ibcm_draft *draft, const char **names,
			  struct netlink_ext_ack *extack)
{
	const struct ibcm_group *group;
	struct ibcm_range range;
	struct nlattr *device;

	switch (nla_type(attr)) {
	case IBCM_A_LISTEN_MORE_SERVICE:
		nla_memcpy(&range, attr, sizeof(range));
		ibcm_draft_add_service(draft, range);
		return 0;
	case IBCM_A_LISTEN_FROM_GUID:
		ibcm_draft_add_number(draft, IBCM_TERM_FROM_GUID, nla_get_u64(attr));
		return 0;
	case IBCM_A_LISTEN_FROM_GROUP:
		group = ibcm_groups_by_name(ibcm_groups(config), nla_data(attr));
		if (!group)
			return ibcm_nl_invalid(extack, attr, "from names a group that does not exist");
		ibcm_draft_add_number(draft, IBCM_TERM_FROM_GROUP, group->id);
		return 0;
	case IBCM_A_LISTEN_MORE_DEVICE:
		device = nla_find_nested(attr, IBCM_A_SCOPE_DEVICE);
		if (!device)
			return ibcm_nl_invalid(extack, attr, "a further device needs a name");
		return get_device_term(device, nla_find_nested(attr, IBCM_A_SCOPE_PORT), draft,
				       names, extack);
	}
	if (list_kind(attr) < 0)
		return 0;
	return get_term(attr, list_kind(attr), &draft->terms[draft->spec.term_count++], extack);
}

/* Returns how many values all lists have together, or an error if one has too many. */
static int count_list_values(const struct nlattr *attrs, int len, struct netlink_ext_ack *extack)
{
	unsigned int addresses = 0, services = 0, devices = 0, groups = 0;
	const struct nlattr *attr;
	int rem;

	nla_for_each_attr(attr, attrs, len, rem) {
		addresses += list_kind(attr) >= 0;
		services += nla_type(attr) == IBCM_A_LISTEN_MORE_SERVICE;
		devices += nla_type(attr) == IBCM_A_LISTEN_MORE_DEVICE;
		groups += nla_type(attr) == IBCM_A_LISTEN_FROM_GROUP;
		if (groups > IBCM_LIST_MAX)
			return ibcm_nl_invalid(extack, attr, "a listen has at most "
					       __stringify(IBCM_LIST_MAX) " groups");
		if (addresses > IBCM_VALUES_MAX)
			return ibcm_nl_invalid(extack, attr, "a listen has at most "
					       __stringify(IBCM_VALUES_MAX) " addresses, vias and users");
		if (max(services, devices) >= IBCM_LIST_MAX)
			return ibcm_nl_invalid(extack, attr, "a listen has at most "
					       __stringify(IBCM_LIST_MAX)
					       " services, and as many devices");
	}
	return addresses + services + devices;
}

/* These listens need the table of connections. A blind module would refuse too much under them, or too little. */
static int check_that_it_can_work(const struct ibcm_spec *spec, struct netlink_ext_ack *extack)
{
	if (!ibcm_is_blind() || (ibcm_spec_scope(spec) == IBCM_SCOPE_IN && !spec->max_connections))
		return 0;
	NL_SET_ERR_MSG(extack, "the module is blind: no outgoing or verbs listen and no max-connections can work");
	return -EOPNOTSUPP;
}

/* @attrs have passed the policy. */
static struct ibcm_listen *new_listen(struct ibcm_config *config, const struct nlattr *attrs,
				      int len, struct netlink_ext_ack *extack)
{
	int values = count_list_values(attrs, len, extack), err, rem;
	struct nlattr *tb[IBCM_A_LISTEN_MAX + 1];
	struct ibcm_draft draft = {};
	struct ibcm_listen *listen;
	const struct nlattr *attr;
	struct ibcm_error error;
	struct {
		const char *names[IBCM_LIST_MAX];
		struct ibcm_term terms[];
	} *room;

	if (values < 0)
		return ERR_PTR(values);
	room = kvzalloc(struct_size(room, terms, values + IBCM_TERMS_FIXED), GFP_KERNEL);
	if (!room) {
		NL_SET_ERR_MSG(extack, "out of memory for a listen");
		return ERR_PTR(-ENOMEM);
	}
	draft.terms = room->terms;
	draft.devices = room->names;

	err = nla_parse(tb, IBCM_A_LISTEN_MAX, attrs, len, NULL, extack) ?:
	      get_fields(tb, &draft, extack) ?:
	      get_device_term(tb[IBCM_A_LISTEN_DEVICE], tb[IBCM_A_LISTEN_PORT], &draft, room->names,
			      extack);
	nla_for_each_attr(attr, attrs, len, rem)
		if (!err)
			err = get_list_value(attr, config, &draft, room->names, extack);
	err = err ?: check_that_it_can_work(&draft.spec, extack);
	if (err) {
		listen = ERR_PTR(err);
	} else {
		listen = ibcm_table_add(ibcm_listens(config), &draft, &error);
		ibcm_nl_result(extack, PTR_ERR_OR_ZERO(listen), &error);
	}
	kvfree(room);
	return listen;
}

int ibcm_nl_stage_listen(struct ibcm_config *config, const struct nlattr *nest,
			 struct netlink_ext_ack *extack)
{
	return PTR_ERR_OR_ZERO(new_listen(config, nla_data(nest), nla_len(nest), extack));
}

/* A listen's first device has attributes of its own. Each further one is a nest. */
static int put_device_term(struct sk_buff *skb, const char *name, u8 port, bool first)
{
	struct nlattr *nest;

	if (first)
		return (*name && nla_put_string(skb, IBCM_A_LISTEN_DEVICE, name)) ||
		       (port && nla_put_u8(skb, IBCM_A_LISTEN_PORT, port));
	nest = nla_nest_start(skb, IBCM_A_LISTEN_MORE_DEVICE);
	if (!nest || nla_put_string(skb, IBCM_A_SCOPE_DEVICE, name) ||
	    (port && nla_put_u8(skb, IBCM_A_SCOPE_PORT, port)))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_terms(struct sk_buff *skb, const struct ibcm_spec *spec, bool censored)
{
	u8 data[IBCM_DATA_LEN + IBCM_TERM_DATA_LEN] = {}, mask[sizeof(data)] = {};
	const struct ibcm_term *term = spec->terms, *end = term + spec->term_count;
	const char *device = ibcm_spec_devices(spec);
	const struct ibcm_group *group;
	u8 prefix[IBCM_PREFIX_LEN];
	struct ibcm_range range;
	bool has_data;
	int err = 0;

	for (; !err && term < end; term++) {
		switch (term->kind) {
		case IBCM_TERM_SERVICE:
			range = ibcm_term_range(term);
			err = nla_put(skb, IBCM_A_LISTEN_MORE_SERVICE, sizeof(range), &range);
			break;
		case IBCM_TERM_DATA:
			memcpy(data + term->offset, term->data.value, IBCM_TERM_DATA_LEN);
			memcpy(mask + term->offset, term->data.mask, IBCM_TERM_DATA_LEN);
			break;
		case IBCM_TERM_DEVICE:
			err = put_device_term(skb, device, term->port,
					      device == ibcm_spec_devices(spec));
			device += strlen(device) + 1;
			break;
		case IBCM_TERM_FROM_GUID:
			err = ibcm_nl_put_u64(skb, IBCM_A_LISTEN_FROM_GUID,
					      get_unaligned_be64(term->number));
			break;
		case IBCM_TERM_FROM_GROUP:
			group = ibcm_groups_by_id(ibcm_groups(ibcm_config()),
						  get_unaligned_be64(term->number));
			err = nla_put_string(skb, IBCM_A_LISTEN_FROM_GROUP, group->name);
			break;
		case IBCM_TERM_CLAIMED_SAME:
			err = nla_put_flag(skb, IBCM_A_LISTEN_CLAIMED_SAME);
			break;
		case IBCM_TERM_VLAN_PKEY:
			err = nla_put_u16(skb, IBCM_A_LISTEN_VIA, get_unaligned_be64(term->number));
			break;
		case IBCM_TERM_FROM_LID:
		case IBCM_TERM_USER:
			err = nla_put(skb, list_attrs[term->kind], sizeof(term->lid), &term->lid);
			break;
		default:
			memcpy(prefix, term->address, sizeof(term->address));
			prefix[sizeof(term->address)] = term->prefix_len;
			err = nla_put(skb, list_attrs[term->kind], sizeof(prefix), prefix);
		}
	}
	has_data = memchr_inv(mask, 0, sizeof(mask));
	if (censored)
		return err ?: ibcm_nl_put_flag(skb, IBCM_A_LISTEN_HIDDEN, has_data || spec->reject_len);
	if (err || !has_data)
		return err;
	return nla_put(skb, IBCM_A_LISTEN_DATA, IBCM_DATA_LEN, data) ||
	       nla_put(skb, IBCM_A_LISTEN_DATA_MASK, IBCM_DATA_LEN, mask);
}

static int put_action(struct sk_buff *skb, const struct ibcm_spec *spec, bool censored)
{
	if (nla_put_u8(skb, IBCM_A_LISTEN_ACTION, spec->action))
		return -EMSGSIZE;
	if (spec->action == IBCM_ACTION_STEER)
		return ibcm_nl_put_u64(skb, IBCM_A_LISTEN_STEER_FIRST, spec->steer_first) ||
		       ibcm_nl_put_u64(skb, IBCM_A_LISTEN_STEER_LAST,
				       spec->steer_first + spec->steer_span);
	if (spec->action == IBCM_ACTION_REJECT)
		return nla_put_u16(skb, IBCM_A_LISTEN_REJECT_REASON, spec->reject_reason) ||
		       (spec->reject_len && !censored &&
			nla_put(skb, IBCM_A_LISTEN_REJECT_DATA, spec->reject_len, ibcm_spec_reject_data(spec)));
	return 0;
}

static int fill_listen(struct sk_buff *skb, const void *object)
{
	const struct listed *listed = object;
	const struct ibcm_spec *spec = &listed->listen->spec;

	if (nla_put_string(skb, IBCM_A_LISTEN_NAME, ibcm_spec_name(spec)) ||
	    ibcm_nl_put_u64(skb, IBCM_A_LISTEN_SERVICE_FIRST, spec->service_first) ||
	    ibcm_nl_put_u64(skb, IBCM_A_LISTEN_SERVICE_LAST, spec->service_last) ||
	    put_terms(skb, spec, listed->censored) ||
	    nla_put_s32(skb, IBCM_A_LISTEN_PRIORITY, spec->priority) ||
	    ibcm_nl_put_u64(skb, IBCM_A_LISTEN_HITS, atomic64_read(&listed->listen->hits)) ||
	    nla_put_u32(skb, IBCM_A_LISTEN_GENERATION, ibcm_config_state().generation))
		return -EMSGSIZE;
	/* A consumer's listen steers to its anchor. That is internal, so it is listed as accept. */
	if (listed->consumer)
		return nla_put_u8(skb, IBCM_A_LISTEN_ACTION, IBCM_ACTION_ACCEPT) ||
		       nla_put_string(skb, IBCM_A_LISTEN_OWNER, listed->consumer->owner) ||
		       ibcm_nl_put_device(skb, IBCM_A_LISTEN_DEVICE, listed->consumer->device);
	if (spec->limit &&
	    (nla_put_u32(skb, IBCM_A_LISTEN_LIMIT, spec->limit) ||
	     nla_put_u16(skb, IBCM_A_LISTEN_LIMIT_PERIOD, spec->limit_period) ||
	     nla_put_u32(skb, IBCM_A_LISTEN_BURST, spec->burst)))
		return -EMSGSIZE;
	return put_action(skb, spec, listed->censored) ||
	       ibcm_nl_put_flag(skb, IBCM_A_LISTEN_AUDIT, spec->audit) ||
	       ibcm_nl_put_flag(skb, IBCM_A_LISTEN_OUTGOING, spec->outgoing) ||
	       ibcm_nl_put_flag(skb, IBCM_A_LISTEN_VERBS, spec->verbs) ||
	       (spec->max_connections &&
		nla_put_u32(skb, IBCM_A_LISTEN_MAX_CONNECTIONS, spec->max_connections)) ||
	       (spec->limit_prefix4 &&
		nla_put_u8(skb, IBCM_A_LISTEN_LIMIT_PREFIX4, spec->limit_prefix4)) ||
	       (spec->limit_prefix6 &&
		nla_put_u8(skb, IBCM_A_LISTEN_LIMIT_PREFIX6, spec->limit_prefix6));
}

int ibcm_nl_listen_add_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct ibcm_error error = {};
	struct ibcm_listen *listen;
	int err;

	err = ibcm_config_begin(&error);
	if (err)
		return ibcm_nl_result(info->extack, err, &error);
	listen = new_listen(ibcm_config(), genlmsg_data(info->genlhdr), genlmsg_len(info->genlhdr),
			    info->extack);
	if (IS_ERR(listen))
		return ibcm_config_end(PTR_ERR(listen), IBCM_CHANGE_LISTEN_ADDED, NULL);

	err = ibcm_nl_reply(info, LISTEN_MESSAGE_SIZE(listen->spec.term_count), fill_listen,
			    &(struct listed){ listen });
	/* An error means that nothing changed. */
	if (err)
		ibcm_table_del(ibcm_listens(ibcm_config()), listen);
	return ibcm_config_end(err, IBCM_CHANGE_LISTEN_ADDED,
			       nla_data(info->attrs[IBCM_A_LISTEN_NAME]));
}

int ibcm_nl_listen_del_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct ibcm_error error = {};
	struct ibcm_listen *listen;
	const char *name;
	int err;

	if (!info->attrs[IBCM_A_LISTEN_NAME])
		return ibcm_nl_invalid(info->extack, NULL, "the name is missing");
	name = nla_data(info->attrs[IBCM_A_LISTEN_NAME]);
	err = ibcm_config_begin(&error);
	if (err)
		return ibcm_nl_result(info->extack, err, &error);

	listen = ibcm_table_find(ibcm_listens(ibcm_config()), name);
	if (listen)
		ibcm_table_del(ibcm_listens(ibcm_config()), listen);
	else if (ibcm_table_find(&ibcm_consumers, name))
		err = ibcm_refuse(&error, -EBUSY, "a kernel module owns this listen; unload it");
	else
		err = ibcm_refuse(&error, -ENOENT, "there is no listen of this name");
	/* This also lets a client tell the EBUSY above from that of ibcm_config_begin(). */
	if (err)
		NL_SET_BAD_ATTR(info->extack, info->attrs[IBCM_A_LISTEN_NAME]);
	return ibcm_nl_result(info->extack, ibcm_config_end(err, IBCM_CHANGE_LISTEN_DELETED, name),
			      &error);
}

int ibcm_nl_listen_flush_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct ibcm_error error = {};

	return ibcm_nl_result(info->extack, ibcm_config_flush(IBCM_SECTION_LISTEN, &error), &error);
}

int ibcm_nl_listen_get_start(struct netlink_callback *cb)
{
	struct cursor *cursor = kzalloc(sizeof(*cursor), GFP_KERNEL);

	if (!cursor)
		return ibcm_nl_no_memory(cb->extack);
	cursor->room = U32_MAX;
	cursor->censored = !netlink_capable(cb->skb, CAP_NET_ADMIN);
	cb->min_dump_alloc = LISTEN_MESSAGE_SIZE(IBCM_VALUES_MAX + 2 * IBCM_LIST_MAX);
	cb->args[0] = (long)cursor;
	return 0;
}

/* The request has passed the policy, and lasts as long as the dump. */
int ibcm_nl_listen_find_start(struct netlink_callback *cb)
{
	struct nlattr *tb[IBCM_A_LISTEN_FILTER_MAX + 1];
	struct cursor *cursor;
	int err;

	err = nlmsg_parse(cb->nlh, GENL_HDRLEN, tb, IBCM_A_LISTEN_FILTER_MAX, NULL, cb->extack) ?:
	      ibcm_nl_listen_get_start(cb);
	if (err)
		return err;
	cursor = (struct cursor *)cb->args[0];
	cursor->for_anyone = nla_get_flag(tb[IBCM_A_LISTEN_FILTER_FOR_ANYONE]);
	cursor->by_service = tb[IBCM_A_LISTEN_FILTER_SERVICE];
	if (cursor->by_service)
		cursor->service = nla_get_u64(tb[IBCM_A_LISTEN_FILTER_SERVICE]);
	if (tb[IBCM_A_LISTEN_FILTER_NAME])
		cursor->only_name = nla_data(tb[IBCM_A_LISTEN_FILTER_NAME]);
	if (tb[IBCM_A_LISTEN_FILTER_MOST])
		cursor->room = nla_get_u32(tb[IBCM_A_LISTEN_FILTER_MOST]);
	return 0;
}

int ibcm_nl_listen_get_done(struct netlink_callback *cb)
{
	kfree((void *)cb->args[0]);
	return 0;
}

static bool passes_filter(const struct cursor *cursor, const struct ibcm_spec *spec)
{
	return (!cursor->by_service || ibcm_spec_concerns(spec, cursor->service)) &&
	       (!cursor->for_anyone || !ibcm_spec_names_sources(spec)) &&
	       (!cursor->only_name || !strcmp(cursor->only_name, ibcm_spec_name(spec)));
}

static int dump_table(struct sk_buff *skb, struct netlink_callback *cb, struct cursor *cursor,
		      const struct ibcm_table *table)
{
	struct listed listed = { ibcm_table_after(table, cursor->name), .censored = cursor->censored };
	unsigned int steps = 0;

	for (; listed.listen && cursor->room; listed.listen = ibcm_table_next(listed.listen)) {
		if (!(++steps % 1024))
			cond_resched();
		if (!passes_filter(cursor, &listed.listen->spec))
			continue;
		if (cursor->consumers)
			listed.consumer = ibcm_consumer_of(listed.listen);
		if (ibcm_nl_dump_one(skb, cb, fill_listen, &listed))
			return -EMSGSIZE;
		strscpy(cursor->name, ibcm_spec_name(&listed.listen->spec), sizeof(cursor->name));
		cursor->room--;
	}
	return 0;
}

int ibcm_nl_listen_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct cursor *cursor = (struct cursor *)cb->args[0];
	int err = 0;

	mutex_lock(&ibcm_config_lock);
	cb->seq = ibcm_config_state().generation;
	if (!cursor->consumers) {
		err = dump_table(skb, cb, cursor, ibcm_listens(ibcm_config()));
		if (!err) {
			cursor->consumers = true;
			cursor->name[0] = 0;
		}
	}
	if (!err)
		err = dump_table(skb, cb, cursor, &ibcm_consumers);
	mutex_unlock(&ibcm_config_lock);
	return ibcm_nl_dump_result(skb, err);
}

int ibcm_nl_listen_find_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return ibcm_nl_listen_get_dumpit(skb, cb);
}

int ibcm_nl_copy_listens(struct sk_buff_head *copy)
{
	struct listed listed = { ibcm_table_after(ibcm_listens(ibcm_config()), "") };
	int err = 0;

	for (; !err && listed.listen; listed.listen = ibcm_table_next(listed.listen))
		err = ibcm_nl_copy_object(copy, IBCM_A_CONFIG_LISTEN, fill_listen, &listed);
	return err;
}
