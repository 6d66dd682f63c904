/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The API for kernel consumers.
 *
 * As with ib_cm, every object belongs to one device. A consumer is an ib_client
 * that creates its objects in add() or later and destroys them in remove() at
 * the latest; the device's removal waits for that. Calls may sleep unless they
 * say otherwise.
 */
#ifndef _RDMA_IBCM_H
#define _RDMA_IBCM_H

#include <linux/module.h>
#include <rdma/ib_cm.h>
#include <rdma/ibcm_mad.h>
#include <rdma/ibcm_path.h>
#include <uapi/rdma/ibcm_netlink.h>

struct ibcm_consumer;
struct ibcm_responder;
struct ibcm_request;
struct ibcm_client;

/**
 * struct ibcm_listen_params - which connection requests a consumer wants
 * @name: for "ibcmctl listen list", which adds a number to it; at most 52 bytes
 * @service_id: the service ID, with the bits past @service_bits clear
 * @service_bits: how many of its leading bits count, 0 to 64
 * @priority: as for the administrator's listens
 * @data: what private data must hold, with the bits outside @data_mask clear
 * @data_mask: which bits of private data count; all zero compares nothing
 * @handler: gets the events of each new ib_cm_id, as after ib_cm_listen()
 * @context: the new ID's context
 */
struct ibcm_listen_params {
	const char *name;
	__be64 service_id;
	u8 service_bits;
	s32 priority;
	u8 data[IBCM_DATA_LEN];
	u8 data_mask[IBCM_DATA_LEN];
	ib_cm_handler handler;
	void *context;
};

struct ibcm_consumer *__ibcm_listen(struct ib_device *device,
				    const struct ibcm_listen_params *params, const char *owner);

/**
 * ibcm_listen() - listen on a service prefix, comparing private data
 * @device: the device, on all of its ports
 * @params: a &struct ibcm_listen_params, which is copied
 *
 * The administrator's listens are applied first. A request that passes them and
 * matches goes to the handler, even if a stock listener has its exact service ID.
 * The ib_cm_id and the event carry the ID that was asked for, or steered to.
 *
 * Return: a handle; or as ERR_PTR(), -EADDRINUSE if another consumer has the
 * same match and priority, -ENODEV if ibcm does not serve the device, -EINVAL,
 * -ENOSPC or -ENOMEM.
 */
#define ibcm_listen(device, params) __ibcm_listen(device, params, KBUILD_MODNAME)

/**
 * ibcm_unlisten() - stop listening
 * @consumer: from ibcm_listen()
 *
 * No new request is delivered once this returns. IDs that were delivered stay
 * the consumer's to destroy. Do not call it from the handler.
 */
void ibcm_unlisten(struct ibcm_consumer *consumer);

/**
 * struct ibcm_responder_params - a management class to serve
 * @mgmt_class: the class; not one of subnet management
 * @class_version: its version
 * @oui: for the vendor classes 0x30 to 0x4f
 * @handler: gets each request and "neither", in the port's receive path, so it
 *	must not block. It owns @request until ibcm_request_respond() or
 *	ibcm_request_release(). With 1024 outstanding, further ones are dropped.
 * @context: passed to @handler
 */
struct ibcm_responder_params {
	u8 mgmt_class;
	u8 class_version;
	u8 oui[3];
	void (*handler)(struct ibcm_request *request, const struct ib_mad_recv_wc *wc,
			void *context);
	void *context;
};

/**
 * ibcm_responder_create() - become the one responder of a class on a port
 * @device: the device
 * @port_num: its port
 * @params: copied
 *
 * Return: a handle; or as ERR_PTR(), -EBUSY if the class has a responder, in the
 * kernel or behind umad, -ENODEV, -EINVAL or -ENOMEM.
 */
struct ibcm_responder *ibcm_responder_create(struct ib_device *device, u32 port_num,
					     const struct ibcm_responder_params *params);

/**
 * ibcm_responder_destroy() - give the class up
 * @responder: from ibcm_responder_create()
 *
 * Stops delivery, then waits until each delivered request is answered or released.
 */
void ibcm_responder_destroy(struct ibcm_responder *responder);

/**
 * ibcm_request_in_progress() - say that the response is being made
 * @request: from the responder's handler
 *
 * Copies of the request are suppressed until it is answered or released, however
 * long that takes and whether or not the administrator enabled the class.
 *
 * Context: does not sleep.
 * Return: 0; -EINVAL for a MAD that must never be suppressed; or -ENOSPC if the
 * table is full. On failure copies are delivered as usual.
 */
int ibcm_request_in_progress(struct ibcm_request *request);

/**
 * ibcm_request_respond() - answer a request and release it, also on failure
 * @request: from the responder's handler
 * @mad: the whole response, headers included; its TID is taken from the request
 * @len: its length. RMPP is used past one MAD, or if the header's Active flag is set.
 *
 * On RoCE this may wait a second for the peer's MAC address: call it from a
 * work item, not from the handler.
 *
 * Return: 0 once the response is posted, or a negative errno.
 */
int ibcm_request_respond(struct ibcm_request *request, const void *mad, size_t len);

/**
 * ibcm_request_release() - finish with a request or a "neither" without answering
 * @request: from the responder's handler
 *
 * Context: does not sleep.
 */
void ibcm_request_release(struct ibcm_request *request);

/**
 * ibcm_client_create() - become one of any number of clients of a class
 * @device: the device
 * @port_num: its port
 * @mgmt_class: the class; not one of subnet management
 *
 * Return: a handle; or as ERR_PTR(), -ENODEV, -EINVAL or -ENOMEM.
 */
struct ibcm_client *ibcm_client_create(struct ib_device *device, u32 port_num, u8 mgmt_class);

/**
 * ibcm_client_abort() - fail the client's present and future sends with -ECANCELED
 * @client: from ibcm_client_create()
 *
 * Context: does not sleep.
 */
void ibcm_client_abort(struct ibcm_client *client);

/**
 * ibcm_client_destroy() - free a client
 * @client: one with no ibcm_client_send() in progress
 */
void ibcm_client_destroy(struct ibcm_client *client);

/**
 * struct ibcm_send_params - where a MAD goes, and how long to wait
 * @ah_attr: the destination
 * @qpn: its queue pair, usually 1
 * @pkey_index: the local index of the partition
 * @timeout_ms: how long each try waits for a response to start
 * @retries: how often the request is sent again
 * @stall_ms: how long an RMPP response may pause; 0 means as long as all tries together
 */
struct ibcm_send_params {
	struct rdma_ah_attr ah_attr;
	u32 qpn;
	u16 pkey_index;
	u32 timeout_ms;
	u32 retries;
	u32 stall_ms;
};

/**
 * struct ibcm_response - a response in one piece; free it with kvfree()
 * @len: the length of @mad, at least that of a MAD header
 * @mad: the first segment's headers, then the data of all segments
 */
struct ibcm_response {
	size_t len;
	u8 mad[];
};

/**
 * ibcm_client_send() - send a request and wait for its response, or send a "neither"
 * @client: from ibcm_client_create(); many threads may share it
 * @params: the destination and the timing
 * @mad: one MAD of the client's class. A request gets a unique TID; a "neither"
 *	keeps its own.
 * @len: its length; the rest of the MAD is zero
 * @response: takes the response; may be NULL for a "neither"
 *
 * Once the first RMPP segment of the response is in, the request is not sent
 * again. A response may have at most 16,384 segments.
 *
 * Return: 0, -ETIMEDOUT, -ECANCELED, -EINTR on a fatal signal, or another errno.
 */
int ibcm_client_send(struct ibcm_client *client, const struct ibcm_send_params *params,
		     const void *mad, size_t len, struct ibcm_response **response);

/**
 * ibcm_sa_supports() - ask whether a port's SA supports a feature
 * @device: the device
 * @port_num: its port
 * @feature: the feature
 *
 * Context: does not sleep.
 * Return: the cached answer after policy. %IBCM_SUPPORT_UNKNOWN is 0 and is not a no.
 */
enum ibcm_support ibcm_sa_supports(struct ib_device *device, u32 port_num,
				   enum ibcm_feature feature);

/**
 * struct ibcm_path_query - the path wanted, from the port's first GID
 * @dgid: the destination
 * @pkey: the partition, or 0 for any
 * @timeout_ms: how long to wait for the SA, over all tries
 */
struct ibcm_path_query {
	union ib_gid dgid;
	u16 pkey;
	u32 timeout_ms;
};

/**
 * ibcm_sa_query_path() - ask the SA for paths
 * @device: the device
 * @port_num: its port
 * @query: the path wanted
 * @paths: takes the records
 * @max: room in @paths. 1 asks with Get, more with GetTable.
 *
 * The query is an OPA one if %IBCM_FEATURE_OPA_PATH_RECORD is supported.
 *
 * Return: how many records there are; or -ENODATA if there is no path,
 * -ETIMEDOUT, -EBUSY, -ENETDOWN with no subnet manager, -EREMOTE for a redirect,
 * -EREMOTEIO for an error status, -EBADMSG for a short reply, -EOPNOTSUPP on a
 * port with no SA, or another errno.
 */
int ibcm_sa_query_path(struct ib_device *device, u32 port_num,
		       const struct ibcm_path_query *query, struct ibcm_path *paths,
		       unsigned int max);

#endif
