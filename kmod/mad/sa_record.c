// SPDX-License-Identifier: GPL-2.0
/* Parses and builds the SA's records. Pure: also built in user space. */
#include <linux/errno.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "mad/sa_record.h"

#define SA_VERSION_IB		2
#define SA_VERSION_OPA		0x80
#define SA_GET_TABLE		0x12
#define ATTR_CLASS_PORT_INFO	0x0001
#define ATTR_NODE_RECORD	0x0011
#define ATTR_PATH_RECORD	0x0035

#define STATUS_BUSY		0x0001
#define STATUS_REDIRECT		0x0002
#define STATUS_UNSUPPORTED	0x001c
#define STATUS_NO_RESOURCES	0x0100
#define STATUS_NO_RECORDS	0x0300
#define STATUS_INVALID_GID	0x0500

/* Offsets in the MAD. */
#define SA_STRIDE		44
#define SA_COMPONENTS		48
#define SA_DATA			56
#define CPI_MASK		(SA_DATA + 2)
#define CPI_MASK2		(SA_DATA + 4)
#define CPI_MASK2_SHIFT		5
#define CPI_LEN_IB		72
#define CPI_LEN_OPA		80

/* Offsets in a PathRecord. OPA's two LIDs are wider, which moves what follows them. */
#define PATH_DGID		8
#define PATH_SGID		24
#define PATH_DLID		40
#define PATH_FLOW(opa)		((opa) ? 48 : 44)
#define PATH_CLASS(opa)		(PATH_FLOW(opa) + 4)
#define PATH_COUNT(opa)		(PATH_FLOW(opa) + 5)
#define PATH_PKEY(opa)		(PATH_FLOW(opa) + 6)
#define PATH_MTU(opa)		((opa) ? 60 : 54)
#define PATH_LEN		64

/* Offsets in a NodeRecord. */
#define NODE_TYPE		6
#define NODE_GUID		16
#define NODE_PORT_GUID		24
#define NODE_DESCRIPTION	44
#define NODE_LEN		108
#define NODE_TYPE_SWITCH	2

#define COMPONENT_LID		(1ULL << 0)
#define COMPONENT_DGID		(1ULL << 2)
#define COMPONENT_SGID		(1ULL << 3)
#define COMPONENT_DLID		(1ULL << 4)
#define COMPONENT_COUNT		(1ULL << 12)
#define COMPONENT_PKEY		(1ULL << 13)

/* A feature's bit, among the six bytes that hold CapMask and the CapMask2 word. */
#define MASK(n)			(1ULL << (32 + (n)))
#define MASK2(n)		(1ULL << (CPI_MASK2_SHIFT + (n)))

static const struct {
	u64 ib, opa;
} feature_bits[__IBCM_FEATURE_COUNT] = {
	[IBCM_FEATURE_TRAPS]			= { MASK(0),	MASK(0) },
	[IBCM_FEATURE_NOTICES]			= { MASK(1),	MASK(1) },
	[IBCM_FEATURE_CAP_MASK2]		= { MASK(2),	MASK(2) },
	[IBCM_FEATURE_OPTIONAL_RECORDS]		= { MASK(8),	0 },
	[IBCM_FEATURE_UD_MULTICAST]		= { MASK(9),	MASK(9) },
	[IBCM_FEATURE_MULTIPATH]		= { MASK(10),	MASK(10) },
	[IBCM_FEATURE_REINIT]			= { MASK(11),	0 },
	[IBCM_FEATURE_GID_SCOPED_MULTIPATH]	= { MASK(12),	0 },
	[IBCM_FEATURE_PORTINFO_MASK_MATCH]	= { MASK(13),	MASK(13) },
	[IBCM_FEATURE_SPEED_WIDTH_PAIRS]	= { MASK(14),	0 },
	[IBCM_FEATURE_PA_SERVICES]		= { MASK(15),	MASK(15) },
	[IBCM_FEATURE_UNPATH_REPATH]		= { MASK2(0),	0 },
	[IBCM_FEATURE_QOS]			= { MASK2(1),	MASK2(1) },
	[IBCM_FEATURE_REVERSE_PATH_PKEY]	= { MASK2(2),	0 },
	[IBCM_FEATURE_MULTICAST_TOP]		= { MASK2(3),	MASK2(3) },
	[IBCM_FEATURE_HIERARCHY]		= { MASK2(4),	0 },
	[IBCM_FEATURE_ALIAS_GUIDS]		= { MASK2(5),	0 },
	[IBCM_FEATURE_FULL_PORTINFO]		= { MASK2(6),	MASK2(6) },
	[IBCM_FEATURE_EXTENDED_SPEEDS]		= { MASK2(7),	MASK2(7) },
	[IBCM_FEATURE_MULTICAST_SERVICE_RECORDS] = { MASK2(8),	0 },
	[IBCM_FEATURE_CABLE_INFO]		= { MASK2(9),	0 },
	[IBCM_FEATURE_PORTINFO_MASK2_MATCH]	= { MASK2(10),	0 },
	[IBCM_FEATURE_PORTINFO_EXTENDED]	= { MASK2(11),	0 },
	[IBCM_FEATURE_SENDONLY_FULL_MEMBER]	= { MASK2(12),	MASK2(12) },
	[IBCM_FEATURE_LINK_WIDTH_2X]		= { MASK2(13),	0 },
	[IBCM_FEATURE_LINK_SPEED_HDR]		= { MASK2(15),	0 },
	[IBCM_FEATURE_LINK_SPEED_NDR]		= { MASK2(17),	0 },
	[IBCM_FEATURE_DG_DT_RECORDS]		= { 0,		MASK2(24) },
	[IBCM_FEATURE_SWITCH_COST_RECORDS]	= { 0,		MASK2(25) },
	[IBCM_FEATURE_OPA_PATH_RECORD]		= { 0,		MASK2(26) },
};

/* Go by the MAD header: opa-fm puts 0x80 in the attribute's versions for both layouts. */
static bool is_opa(const struct ib_mad_hdr *mad)
{
	return mad->base_version == OPA_MGMT_BASE_VERSION && mad->class_version == SA_VERSION_OPA;
}

static u64 feature_bit(enum ibcm_feature feature, bool opa)
{
	return opa ? feature_bits[feature].opa : feature_bits[feature].ib;
}

/* The CapMask bit that announces CapMask2 is not required: OpenSM leaves it clear. */
enum ibcm_support ibcm_sa_resolve(const struct ibcm_sa_caps *caps, enum ibcm_feature feature,
				  enum ibcm_sa_policy policy)
{
	bool cached = caps->type == IBCM_SA_TYPE_IB || caps->type == IBCM_SA_TYPE_OPA;
	u64 bits = (u64)caps->mask << 32 | (u64)caps->mask2 << CPI_MASK2_SHIFT;
	u64 bit = feature_bit(feature, caps->type == IBCM_SA_TYPE_OPA);

	if (caps->type == IBCM_SA_TYPE_NONE)
		return IBCM_SUPPORT_UNKNOWN;
	if (policy == IBCM_SA_POLICY_DENY || (cached && !bit))
		return IBCM_SUPPORT_UNSUPPORTED;
	if (policy == IBCM_SA_POLICY_ASSUME)
		return IBCM_SUPPORT_SUPPORTED;
	if (!cached)
		return IBCM_SUPPORT_UNKNOWN;
	return bits & bit ? IBCM_SUPPORT_SUPPORTED : IBCM_SUPPORT_UNSUPPORTED;
}

bool ibcm_sa_clear_feature(struct ib_mad_hdr *mad, enum ibcm_feature feature)
{
	u64 data = get_unaligned_be64((u8 *)mad + SA_DATA);
	u64 bit = feature_bit(feature, is_opa(mad));

	put_unaligned_be64(data & ~bit, (u8 *)mad + SA_DATA);
	return data & bit;
}

static void build_query(u8 mad[IBCM_MAD_LEN], bool opa, u8 method, u16 attr)
{
	struct ib_mad_hdr hdr = {
		.base_version = opa ? OPA_MGMT_BASE_VERSION : IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_SUBN_ADM,
		.class_version = opa ? SA_VERSION_OPA : SA_VERSION_IB,
		.method = method,
		.attr_id = cpu_to_be16(attr),
	};

	memset(mad, 0, IBCM_MAD_LEN);
	memcpy(mad, &hdr, sizeof(hdr));
}

void ibcm_sa_build_caps_query(u8 mad[IBCM_MAD_LEN], bool opa)
{
	build_query(mad, opa, IB_MGMT_METHOD_GET, ATTR_CLASS_PORT_INFO);
}

void ibcm_sa_build_path_query(u8 mad[IBCM_MAD_LEN], bool opa, const u8 sgid[16],
			      const u8 dgid[16], u16 pkey, unsigned int max)
{
	u8 *record = mad + SA_DATA;

	build_query(mad, opa, max > 1 ? SA_GET_TABLE : IB_MGMT_METHOD_GET, ATTR_PATH_RECORD);
	put_unaligned_be64(COMPONENT_DGID | COMPONENT_SGID | COMPONENT_COUNT |
			   (pkey ? COMPONENT_PKEY : 0), mad + SA_COMPONENTS);
	memcpy(record + PATH_DGID, dgid, 16);
	memcpy(record + PATH_SGID, sgid, 16);
	record[PATH_COUNT(opa)] = min_t(unsigned int, max, IBCM_PATHS_MAX);
	put_unaligned_be16(pkey, record + PATH_PKEY(opa));
}

/* These two are in the IB version, which an OPA SA serves too. A packet vouches for only 16 bits of a LID. */
void ibcm_sa_build_port_query(u8 mad[IBCM_MAD_LEN], const u8 sgid[16], const struct ibcm_node_record *port)
{
	u8 dgid[16] = {};

	if (!port->lid) {
		memcpy(dgid, sgid, 8);
		put_unaligned_be64(port->guid, dgid + 8);
	}
	ibcm_sa_build_path_query(mad, false, sgid, dgid, 0, 1);
	if (port->lid) {
		put_unaligned_be64(COMPONENT_DLID | COMPONENT_SGID | COMPONENT_COUNT, mad + SA_COMPONENTS);
		put_unaligned_be16(port->lid, mad + SA_DATA + PATH_DLID);
	}
}

/* Which fields of its record a query names. */
u64 ibcm_sa_components(const struct ib_mad_hdr *query)
{
	return get_unaligned_be64((const u8 *)query + SA_COMPONENTS);
}

void ibcm_sa_build_node_query(u8 mad[IBCM_MAD_LEN], u16 lid)
{
	build_query(mad, false, SA_GET_TABLE, ATTR_NODE_RECORD);
	put_unaligned_be64(lid ? COMPONENT_LID : 0, mad + SA_COMPONENTS);
	put_unaligned_be16(lid, mad + SA_DATA);
}

int ibcm_sa_absence(u16 status)
{
	if (status & STATUS_UNSUPPORTED)
		return -ENETDOWN;
	return status == STATUS_NO_RESOURCES ? -EBUSY : 0;
}

static int check_response(const struct ib_mad_hdr *mad, u16 attr)
{
	u16 status = be16_to_cpu(mad->status);

	if (status & STATUS_BUSY)
		return -EBUSY;
	if (status & STATUS_REDIRECT)
		return -EREMOTE;
	if (attr != ATTR_CLASS_PORT_INFO &&
	    (status == STATUS_NO_RECORDS || status == STATUS_INVALID_GID))
		return -ENODATA;
	if (status)
		return -EREMOTEIO;
	if (mad->mgmt_class != IB_MGMT_CLASS_SUBN_ADM || mad->attr_id != cpu_to_be16(attr))
		return -EBADMSG;
	return 0;
}

int ibcm_sa_parse_caps(const struct ib_mad_hdr *mad, size_t len, struct ibcm_sa_caps *caps)
{
	const u8 *bytes = (const u8 *)mad;
	int err = check_response(mad, ATTR_CLASS_PORT_INFO);

	if (err)
		return err;
	if (mad->method != IB_MGMT_METHOD_GET_RESP ||
	    len < SA_DATA + (is_opa(mad) ? CPI_LEN_OPA : CPI_LEN_IB))
		return -EBADMSG;
	caps->type = is_opa(mad) ? IBCM_SA_TYPE_OPA : IBCM_SA_TYPE_IB;
	caps->mask = get_unaligned_be16(bytes + CPI_MASK);
	caps->mask2 = get_unaligned_be32(bytes + CPI_MASK2) >> CPI_MASK2_SHIFT;
	return 0;
}

static void parse_path(const u8 *record, bool opa, struct ibcm_path *path)
{
	u32 flow = get_unaligned_be32(record + PATH_FLOW(opa));
	const u8 *mtu = record + PATH_MTU(opa);

	memcpy(path->dgid, record + PATH_DGID, sizeof(path->dgid));
	memcpy(path->sgid, record + PATH_SGID, sizeof(path->sgid));
	if (opa) {
		path->dlid = get_unaligned_be32(record + PATH_DLID);
		path->slid = get_unaligned_be32(record + PATH_DLID + 4);
		path->sl = record[58] & 0x1f;
	} else {
		path->dlid = get_unaligned_be16(record + PATH_DLID);
		path->slid = get_unaligned_be16(record + PATH_DLID + 2);
		path->sl = record[53] & 0xf;
	}
	path->flow_label = flow >> 8 & 0xfffff;
	path->hop_limit = flow & 0xff;
	path->traffic_class = record[PATH_CLASS(opa)];
	path->reversible = record[PATH_COUNT(opa)] & 0x80;
	path->pkey = get_unaligned_be16(record + PATH_PKEY(opa));
	path->mtu = mtu[0] & 0x3f;
	path->rate = mtu[1] & 0x3f;
	path->lifetime = mtu[2] & 0x3f;
	path->preference = mtu[3];
	path->opa = opa;
}

/* Returns how many records it stored. */
int ibcm_sa_parse_paths(const struct ib_mad_hdr *mad, size_t len, struct ibcm_path *paths,
			unsigned int max)
{
	const u8 *bytes = (const u8 *)mad;
	int err = check_response(mad, ATTR_PATH_RECORD);
	size_t stride = PATH_LEN, count = 1, i;

	if (err)
		return err;
	if (len < SA_DATA)
		return -EBADMSG;
	if (mad->method == (SA_GET_TABLE | IB_MGMT_METHOD_RESP)) {
		stride = get_unaligned_be16(bytes + SA_STRIDE) * 8;
		if (len == SA_DATA || !stride)
			return -ENODATA;
		count = min_t(size_t, (len - SA_DATA) / stride, max);
	}
	if (stride < PATH_LEN || len < SA_DATA + stride)
		return -EBADMSG;
	for (i = 0; i < count; i++)
		parse_path(bytes + SA_DATA + i * stride, is_opa(mad), &paths[i]);
	return count;
}

int ibcm_sa_parse_node(const struct ib_mad_hdr *mad, size_t len, size_t index,
		       struct ibcm_node_record *node)
{
	int err = check_response(mad, ATTR_NODE_RECORD);
	const u8 *record = (const u8 *)mad + SA_DATA;
	size_t stride;

	if (err)
		return err;
	if (len < SA_DATA)
		return -EBADMSG;
	stride = get_unaligned_be16((const u8 *)mad + SA_STRIDE) * 8;
	if (stride && stride < NODE_LEN)
		return -EBADMSG;
	if (!stride || len < SA_DATA + index * stride + NODE_LEN)
		return -ENODATA;
	record += index * stride;
	*node = (struct ibcm_node_record){
		.lid = get_unaligned_be16(record),
		.guid = get_unaligned_be64(record + NODE_PORT_GUID),
		.node_guid = get_unaligned_be64(record + NODE_GUID),
		.is_switch = record[NODE_TYPE] == NODE_TYPE_SWITCH,
	};
	memcpy(node->description, record + NODE_DESCRIPTION, IBCM_DESCRIPTION_LEN);
	return 0;
}
