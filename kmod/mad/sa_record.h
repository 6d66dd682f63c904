/* SPDX-License-Identifier: GPL-2.0 */
/* The SA's attributes and what their bits mean. Pure: also built in user space. */
#ifndef IBCM_MAD_SA_RECORD_H
#define IBCM_MAD_SA_RECORD_H

#include <rdma/ibcm_path.h>
#include <uapi/rdma/ibcm_netlink.h>

#include "mad/wire.h"

struct ibcm_sa_caps {
	enum ibcm_sa_type type;
	u16 mask;
	u32 mask2;
};

#define IBCM_DESCRIPTION_LEN 64

/* One port of the subnet. */
struct ibcm_node_record {
	u64 guid;
	u64 node_guid;
	u16 lid;
	bool is_switch;
	char description[IBCM_DESCRIPTION_LEN + 1];
};

/* In each of these @mad has at least a MAD header, and @len bytes in all. */
void ibcm_sa_build_caps_query(u8 mad[IBCM_MAD_LEN], bool opa);
void ibcm_sa_build_path_query(u8 mad[IBCM_MAD_LEN], bool opa, const u8 sgid[16],
			      const u8 dgid[16], u16 pkey, unsigned int max);

/* For the path from our port to the one that has the LID of @port, or if that is 0, its GUID. */
void ibcm_sa_build_port_query(u8 mad[IBCM_MAD_LEN], const u8 sgid[16], const struct ibcm_node_record *port);
/* For the port that has @lid, or with 0 for all. */
void ibcm_sa_build_node_query(u8 mad[IBCM_MAD_LEN], u16 lid);

/*
 * Non-zero if an answer with @status says nothing about the subnet. A port with no SA behind it answers
 * "unsupported" from its MAD layer, which gives -ENETDOWN. An SA that is out of resources gives -EBUSY.
 */
int ibcm_sa_absence(u16 status);

/* These give -EBUSY, -EREMOTE (redirect), -ENODATA, -EREMOTEIO (other status) or -EBADMSG. */
int ibcm_sa_parse_caps(const struct ib_mad_hdr *mad, size_t len, struct ibcm_sa_caps *caps);
int ibcm_sa_parse_paths(const struct ib_mad_hdr *mad, size_t len, struct ibcm_path *paths,
			unsigned int max);
/* Gives -ENODATA past the last record. */
int ibcm_sa_parse_node(const struct ib_mad_hdr *mad, size_t len, size_t index,
		       struct ibcm_node_record *node);

/* Clear a feature's bit in a response that ibcm_sa_parse_caps() took. True if it was set. */
bool ibcm_sa_clear_feature(struct ib_mad_hdr *mad, enum ibcm_feature feature);

enum ibcm_support ibcm_sa_resolve(const struct ibcm_sa_caps *caps, enum ibcm_feature feature,
				  enum ibcm_sa_policy policy);
u64 ibcm_sa_components(const struct ib_mad_hdr *query);

#endif
