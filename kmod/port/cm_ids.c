// SPDX-License-Identifier: GPL-2.0
/* The core gives this list to nobody but a netlink socket, so we open one. */
#include <linux/net.h>
#include <net/netlink.h>
#include <rdma/rdma_netlink.h>

#include "port/cm_ids.h"

#define DUMP_BYTES 32768
/* Of the private enum rdma_cm_state. Its numbers are in the uAPI all the same. */
#define CM_STATE_CONNECT	5
#define CM_STATE_DISCONNECT	6

static int ask_for_ids(struct socket *socket, u32 device_index)
{
	struct {
		struct nlmsghdr header;
		struct nlattr attr;
		u32 index;
	} request = {
		{ sizeof(request), RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_RES_CM_ID_GET),
		  NLM_F_REQUEST | NLM_F_DUMP },
		{ nla_attr_size(sizeof(u32)), RDMA_NLDEV_ATTR_DEV_INDEX },
		device_index,
	};
	/* Without an address, the check of our rights would look at the socket's file, and it has none. */
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK };
	struct msghdr message = { .msg_name = &kernel, .msg_namelen = sizeof(kernel) };

	return min(kernel_sendmsg(socket, &message, &(struct kvec){ &request, sizeof(request) }, 1,
				  sizeof(request)), 0);
}

static void visit_ids(const struct nlmsghdr *header, ibcm_cm_id_visitor *visit, void *context)
{
	const struct nlattr *table = nlmsg_find_attr(header, 0, RDMA_NLDEV_ATTR_RES_CM_ID);
	const struct nlattr *entry, *id, *qpn, *state;
	int left;

	if (!table)
		return;
	nla_for_each_nested(entry, table, left) {
		id = nla_find_nested(entry, RDMA_NLDEV_ATTR_RES_CM_IDN);
		qpn = nla_find_nested(entry, RDMA_NLDEV_ATTR_RES_LQPN);
		state = nla_find_nested(entry, RDMA_NLDEV_ATTR_RES_STATE);
		if (id && state &&
		    (nla_get_u8(state) == CM_STATE_CONNECT || nla_get_u8(state) == CM_STATE_DISCONNECT))
			visit(nla_get_u32(id), qpn ? nla_get_u32(qpn) : 0, context);
	}
}

/* The core writes each part of its answer while we read the one before, so there is never a wait. */
static int read_ids(struct socket *socket, void *buffer, ibcm_cm_id_visitor *visit, void *context)
{
	struct kvec space = { buffer, DUMP_BYTES };
	const struct nlmsghdr *header;
	int len;

	for (;;) {
		len = kernel_recvmsg(socket, &(struct msghdr){}, &space, 1, DUMP_BYTES, MSG_DONTWAIT);
		if (len <= 0)
			return len ?: -EPROTO;
		for (header = buffer; nlmsg_ok(header, len); header = nlmsg_next(header, &len)) {
			/* Both begin with an error number. */
			if (header->nlmsg_type == NLMSG_DONE || header->nlmsg_type == NLMSG_ERROR)
				return *(int *)nlmsg_data(header);
			visit_ids(header, visit, context);
		}
		cond_resched();
	}
}

int ibcm_visit_cm_ids(struct ib_device *ibdev, ibcm_cm_id_visitor *visit, void *context)
{
	void *buffer = kvmalloc(DUMP_BYTES, GFP_KERNEL);
	struct socket *socket;
	int err;

	if (!buffer)
		return -ENOMEM;
	err = sock_create_kern(read_pnet(&ibdev->coredev.rdma_net), AF_NETLINK, SOCK_RAW, NETLINK_RDMA, &socket);
	if (!err) {
		err = ask_for_ids(socket, ibdev->index) ?: read_ids(socket, buffer, visit, context);
		sock_release(socket);
	}
	kvfree(buffer);
	return err;
}
