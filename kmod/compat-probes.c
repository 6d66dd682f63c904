// SPDX-License-Identifier: GPL-2.0
/*
 * What this kernel, or its vendor OFED, has. Distributions backport, so a version says nothing.
 * This is no part of the module. scripts/probe compiles it once, and defines the name of each
 * part that draws no error. So no probe may depend on another, or break the syntax.
 */
#include <linux/ftrace.h>
#include <linux/netlink.h>
#include <linux/rbtree.h>
#include <net/genetlink.h>
#include <rdma/ib_cm.h>
#include <rdma/ib_mad.h>

/* The probes are compiled without the kernel's warning flags, and only an error counts. */
#pragma GCC diagnostic error "-Wincompatible-pointer-types"

#line 1 "IBCM_HAVE_LINUX_UNALIGNED"
#if !__has_include("linux/unaligned.h")
#error
#endif

#line 1 "IBCM_HAVE_RB_FIND"
void *rb_find_probe = rb_find_first;

#line 1 "IBCM_HAVE_SPLIT_OPS"
int split_ops_probe = sizeof(struct genl_split_ops);

#line 1 "IBCM_HAVE_FTRACE_REGS"
typeof(ftrace_get_regs) *ftrace_regs_probe;

#line 1 "IBCM_HAVE_FTRACE_ARGUMENTS"
#if !IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)
#error
#elif !defined(ftrace_regs_get_argument)
void *ftrace_arguments_probe = ftrace_regs_get_argument;
#endif

#line 1 "IBCM_HAVE_REGS_ARGUMENT"
void *regs_argument_probe = regs_get_kernel_argument;

#line 1 "IBCM_HAVE_EXTACK_BUFFER"
int extack_buffer_probe = sizeof(((struct netlink_ext_ack *)0)->_msg_buf);

#line 1 "IBCM_HAVE_U32_PORT"
_Static_assert(__builtin_types_compatible_p(typeof(((struct ib_device *)0)->ops.query_pkey),
					    int (*)(struct ib_device *, u32, u16, u16 *)), "");

#line 1 "IBCM_HAVE_MAD_BY_BUFFER"
int mad_by_buffer_probe = sizeof(ib_modify_mad(NULL, 0));

#line 1 "IBCM_HAVE_EXACT_LISTEN"
int exact_listen_probe = sizeof(ib_cm_listen(NULL, 0));

#line 1 "IBCM_HAVE_RESTRACK_DETAILS"
int restrack_details_probe = sizeof(rdma_restrack_count(NULL, RDMA_RESTRACK_QP, true));

/* Only the test modules need these four. */
#line 1 "IBCM_HAVE_CORE_QP"
int core_qp_probe = sizeof(((struct ib_device *)0)->ops.size_ib_qp);

#line 1 "IBCM_HAVE_KERNEL_CAP_FLAGS"
int kernel_cap_flags_probe = IBK_LOCAL_DMA_LKEY;

#line 1 "IBCM_HAVE_SINGLE_PATH"
void single_path(int status, struct sa_path_rec *record, void *context);
int single_path_probe = sizeof(ib_sa_path_rec_get(NULL, NULL, 0, NULL, 0, 0, 0, single_path, NULL, NULL));

#line 1 "IBCM_HAVE_SIGNED_PATH_COUNT"
void signed_count(int status, struct sa_path_rec *record, int count, void *context);
int count_probe = sizeof(ib_sa_path_rec_get(NULL, NULL, 0, NULL, 0, 0, 0, signed_count, NULL, NULL));

/* If the compiler does not get this far, the probes before it have told us nothing. */
#line 1 "IBCM_END_OF_PROBES"
#error
