// SPDX-License-Identifier: GPL-2.0
/*
 * Prefix listens for kernel consumers. ib_cm matches exact service IDs only, so
 * each consumer gets a real listener on an anchor ID of its own. The hook
 * readdresses a request to the anchor and stashes the original ID in the MAD,
 * and the anchor's handler puts it back.
 */
#include <linux/xarray.h>

#include "api/consumer.h"
#include "policy/config.h"

static DEFINE_XARRAY_ALLOC1(serials);
static u32 next_serial;

const struct ibcm_consumer *ibcm_consumer_of(const struct ibcm_listen *listen)
{
	lockdep_assert_held(&ibcm_config_lock);
	return xa_load(&serials, listen->spec.steer_first & IBCM_OWN_SERIAL);
}

/*
 * A new ID inherits this handler, and its first event is the request. ib_cm
 * holds the listener until that returns, so the consumer is still there. The
 * event's private data points into the received MAD.
 */
static int anchor_handler(struct ib_cm_id *id, const struct ib_cm_event *const_event)
{
	struct ib_cm_event *event = (struct ib_cm_event *)const_event;
	bool sidr = event->event == IB_CM_SIDR_REQ_RECEIVED;
	const struct ibcm_consumer *consumer = id->context;
	const void *mad = event->private_data - (sidr ? IBCM_SIDR_REQ_DATA : IBCM_REQ_DATA);

	id->service_id = cpu_to_be64(ibcm_cm_stashed_service(mad));
	if (sidr) {
		event->param.sidr_req_rcvd.service_id = id->service_id;
	} else {
		event->param.req_rcvd.primary_path->service_id = id->service_id;
		if (event->param.req_rcvd.alternate_path)
			event->param.req_rcvd.alternate_path->service_id = id->service_id;
	}
	id->cm_handler = consumer->handler;
	id->context = consumer->context;
	return id->cm_handler(id, event);
}

static int add_listen(struct ibcm_consumer *consumer, const struct ibcm_listen_params *params)
{
	u64 span = params->service_bits < 64 ? ~0ULL >> params->service_bits : 0;
	struct ibcm_term terms[IBCM_TERMS_FIXED] = {};
	u64 service = be64_to_cpu(params->service_id);
	char name[IBCM_NAME_MAX + 1];
	struct ibcm_draft draft = {
		.spec = {
			.service_first = service,
			.service_last = service | span,
			.priority = params->priority,
			.action = IBCM_ACTION_STEER,
			.steer_first = IBCM_OWN_SERVICES | consumer->serial,
		},
		.terms = terms,
		.name = name,
	};
	struct ibcm_error error;

	if (service & span ||
	    snprintf(name, sizeof(name), "%s.%u", params->name, consumer->serial) >= sizeof(name))
		return -EINVAL;
	ibcm_draft_add_data(&draft, params->data, params->data_mask);
	ibcm_draft_add_device(&draft, consumer->device->ibdev->index, 0);

	mutex_lock(&ibcm_config_lock);
	consumer->listen = ibcm_table_add(&ibcm_consumers, &draft, &error);
	mutex_unlock(&ibcm_config_lock);
	return PTR_ERR_OR_ZERO(consumer->listen);
}

static void consumer_free(struct ibcm_consumer *consumer)
{
	if (!IS_ERR_OR_NULL(consumer->anchor))
		ib_destroy_cm_id(consumer->anchor);
	if (consumer->serial)
		xa_erase(&serials, consumer->serial);
	if (consumer->device)
		ibcm_device_put(consumer->device);
	kfree(consumer);
}

struct ibcm_consumer *__ibcm_listen(struct ib_device *device,
				    const struct ibcm_listen_params *params, const char *owner)
{
	struct ibcm_consumer *consumer;
	int err = -ENODEV;

	if (!params->name || !params->handler || params->service_bits > 64)
		return ERR_PTR(-EINVAL);
	consumer = kzalloc(sizeof(*consumer), GFP_KERNEL);
	if (!consumer)
		return ERR_PTR(-ENOMEM);
	consumer->handler = params->handler;
	consumer->context = params->context;
	strscpy(consumer->owner, owner, sizeof(consumer->owner));

	consumer->device = ibcm_device_get(device);
	if (!consumer->device)
		goto fail;
	/* Cyclic, so that a request on its way to a dead anchor does not reach a new one. */
	err = xa_alloc_cyclic(&serials, &consumer->serial, consumer, xa_limit_31b, &next_serial,
			      GFP_KERNEL);
	if (err < 0)
		goto fail;
	consumer->anchor = ib_create_cm_id(device, anchor_handler, consumer);
	err = PTR_ERR_OR_ZERO(consumer->anchor) ?:
	      ibcm_cm_listen(consumer->anchor, cpu_to_be64(IBCM_OWN_SERVICES | consumer->serial)) ?:
	      add_listen(consumer, params);
	if (!err)
		return consumer;
fail:
	consumer_free(consumer);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(__ibcm_listen);

void ibcm_unlisten(struct ibcm_consumer *consumer)
{
	mutex_lock(&ibcm_config_lock);
	ibcm_table_del(&ibcm_consumers, consumer->listen);
	mutex_unlock(&ibcm_config_lock);
	consumer_free(consumer);
}
EXPORT_SYMBOL_GPL(ibcm_unlisten);

int ibcm_consumer_init(void)
{
	ibcm_table_init(&ibcm_consumers);
	return 0;
}

void ibcm_consumer_exit(void)
{
	ibcm_table_destroy(&ibcm_consumers);
}
