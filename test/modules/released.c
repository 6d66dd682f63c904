// SPDX-License-Identifier: GPL-2.0
/*
 * The released kernel API, as a module that was written against it sees it. This
 * does not build if a function is no longer exported, or if its type or that of a
 * member has changed. Lines are only ever added. The module is never loaded.
 */
#include <rdma/ibcm.h>

#define FUNCTION(name, type) \
	static_assert(__same_type(name, type)); \
	static const void *const uses_##name __used = name
#define MEMBER(of, name, type) static_assert(__same_type(((struct of *)0)->name, type))

FUNCTION(__ibcm_listen, struct ibcm_consumer *(struct ib_device *,
	 const struct ibcm_listen_params *, const char *));
FUNCTION(ibcm_unlisten, void (struct ibcm_consumer *));
FUNCTION(ibcm_responder_create, struct ibcm_responder *(struct ib_device *, u32,
	 const struct ibcm_responder_params *));
FUNCTION(ibcm_responder_destroy, void (struct ibcm_responder *));
FUNCTION(ibcm_request_in_progress, int (struct ibcm_request *));
FUNCTION(ibcm_request_respond, int (struct ibcm_request *, const void *, size_t));
FUNCTION(ibcm_request_release, void (struct ibcm_request *));
FUNCTION(ibcm_client_create, struct ibcm_client *(struct ib_device *, u32, u8));
FUNCTION(ibcm_client_abort, void (struct ibcm_client *));
FUNCTION(ibcm_client_destroy, void (struct ibcm_client *));
FUNCTION(ibcm_client_send, int (struct ibcm_client *, const struct ibcm_send_params *,
	 const void *, size_t, struct ibcm_response **));
FUNCTION(ibcm_sa_supports, enum ibcm_support (struct ib_device *, u32, enum ibcm_feature));
FUNCTION(ibcm_sa_query_path, int (struct ib_device *, u32, const struct ibcm_path_query *,
	 struct ibcm_path *, unsigned int));

MEMBER(ibcm_listen_params, name, const char *);
MEMBER(ibcm_listen_params, service_id, __be64);
MEMBER(ibcm_listen_params, service_bits, u8);
MEMBER(ibcm_listen_params, priority, s32);
MEMBER(ibcm_listen_params, data, u8[92]);
MEMBER(ibcm_listen_params, data_mask, u8[92]);
MEMBER(ibcm_listen_params, handler, ib_cm_handler);
MEMBER(ibcm_listen_params, context, void *);

MEMBER(ibcm_responder_params, mgmt_class, u8);
MEMBER(ibcm_responder_params, class_version, u8);
MEMBER(ibcm_responder_params, oui, u8[3]);
MEMBER(ibcm_responder_params, handler, void (*)(struct ibcm_request *,
						const struct ib_mad_recv_wc *, void *));
MEMBER(ibcm_responder_params, context, void *);

MEMBER(ibcm_send_params, ah_attr, struct rdma_ah_attr);
MEMBER(ibcm_send_params, qpn, u32);
MEMBER(ibcm_send_params, pkey_index, u16);
MEMBER(ibcm_send_params, timeout_ms, u32);
MEMBER(ibcm_send_params, retries, u32);
MEMBER(ibcm_send_params, stall_ms, u32);

MEMBER(ibcm_response, len, size_t);
MEMBER(ibcm_response, mad, u8[]);

MEMBER(ibcm_path_query, dgid, union ib_gid);
MEMBER(ibcm_path_query, pkey, u16);
MEMBER(ibcm_path_query, timeout_ms, u32);

MEMBER(ibcm_path, dgid, u8[16]);
MEMBER(ibcm_path, sgid, u8[16]);
MEMBER(ibcm_path, dlid, u32);
MEMBER(ibcm_path, slid, u32);
MEMBER(ibcm_path, flow_label, u32);
MEMBER(ibcm_path, pkey, u16);
MEMBER(ibcm_path, hop_limit, u8);
MEMBER(ibcm_path, traffic_class, u8);
MEMBER(ibcm_path, sl, u8);
MEMBER(ibcm_path, mtu, u8);
MEMBER(ibcm_path, rate, u8);
MEMBER(ibcm_path, lifetime, u8);
MEMBER(ibcm_path, preference, u8);
MEMBER(ibcm_path, reversible, bool);
MEMBER(ibcm_path, opa, bool);

static_assert(__same_type(ibcm_listen(NULL, NULL), struct ibcm_consumer *));
static_assert(__same_type(ibcm_mad_classify, enum ibcm_mad_kind (const struct ib_mad_hdr *)));
static_assert(IBCM_MAD_REQUEST == 0 && IBCM_MAD_RESPONSE == 1 && IBCM_MAD_NEITHER == 2);

MODULE_DESCRIPTION("Builds only while ibcm's released kernel API holds");
MODULE_LICENSE("GPL");
