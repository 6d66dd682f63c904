/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernels. Kbuild includes this in each file, after running compat-probes.c. */
#if !defined(IBCM_COMPAT_H) && !defined(IBCM_PROBING)
#define IBCM_COMPAT_H

#include "probed.h"

#if !IS_ENABLED(CONFIG_INFINIBAND)
#error "ibcm needs a kernel with CONFIG_INFINIBAND"
#endif
#if IS_ENABLED(CONFIG_PREEMPTION) && !IS_ENABLED(CONFIG_TASKS_RCU)
#error "ibcm needs CONFIG_TASKS_RCU to unload safely; CONFIG_KPROBES selects it"
#endif
#if IS_ENABLED(CONFIG_PREEMPT_RT)
#error "ibcm does not support PREEMPT_RT: its probes take spinlocks inside ftrace"
#endif
#if !IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) && !IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_REGS)
#error "ibcm needs a kernel with CONFIG_DYNAMIC_FTRACE to see outgoing MADs"
#endif

/* A vendor OFED's own header comes before this one, and has brought in the default. */
#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#ifdef IBCM_HAVE_LINUX_UNALIGNED
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

/* Older kernels give an ftrace callback its arguments through full registers only. */
#ifndef IBCM_HAVE_FTRACE_REGS
#define ftrace_regs pt_regs
#define ftrace_get_regs(regs) (regs)
#endif
#if defined(IBCM_HAVE_REGS_ARGUMENT) || !defined(CONFIG_X86_64)
#define ibcm_regs_argument(regs, n) regs_get_kernel_argument(regs, n)
#else
#define ibcm_regs_argument(regs, n) IBCM_ARGUMENT_##n(regs)
#define IBCM_ARGUMENT_0(regs) ((regs)->di)
#define IBCM_ARGUMENT_1(regs) ((regs)->si)
#define IBCM_ARGUMENT_2(regs) ((regs)->dx)
#endif
#ifdef IBCM_HAVE_FTRACE_ARGUMENTS
#define IBCM_FTRACE_FLAGS 0
#define ibcm_ftrace_argument(fregs, n) ftrace_regs_get_argument(fregs, n)
#define ibcm_ftrace_divert ftrace_regs_set_instruction_pointer
#else
#define IBCM_FTRACE_FLAGS FTRACE_OPS_FL_SAVE_REGS
#define ibcm_ftrace_argument(fregs, n) ibcm_regs_argument(ftrace_get_regs(fregs), n)
#define ibcm_ftrace_divert(fregs, to) instruction_pointer_set(ftrace_get_regs(fregs), to)
#endif

/* How far into a function a kprobe must go to be a breakpoint, and not one more user of ftrace. */
#if IS_ENABLED(CONFIG_X86)
#define IBCM_KPROBE_OFFSET (MCOUNT_INSN_SIZE + (IS_ENABLED(CONFIG_X86_KERNEL_IBT) ? 4 : 0))
#else
#define IBCM_KPROBE_OFFSET 0
#endif

/* Where the function is not exported, setting an empty filter frees the old one. */
#ifdef IBCM_HAVE_FTRACE_FREE_FILTER
#define ibcm_ftrace_free_filter ftrace_free_filter
#else
#define ibcm_ftrace_free_filter(ops) ftrace_set_filter(ops, NULL, 0, 1)
#endif

/*
 * Where an extended ACK has no buffer of its own, the text is read after the
 * handler returns. A reused slot could garble a message, no more.
 */
#ifdef IBCM_HAVE_EXTACK_BUFFER
#define IBCM_SET_ERR_MSG_FMT NL_SET_ERR_MSG_FMT
#else
#define IBCM_SET_ERR_MSG_FMT(extack, fmt, args...) do {				\
	static char __texts[16][80];						\
	static atomic_t __next;							\
	char *__text = __texts[atomic_inc_return(&__next) & 15];		\
										\
	snprintf(__text, sizeof(__texts[0]), fmt, ##args);			\
	(extack)->_msg = __text;						\
} while (0)
#endif

/* What a generic netlink family's pre_doit and post_doit are given. */
#ifndef IBCM_HAVE_SPLIT_OPS
#define genl_split_ops genl_ops
#endif

/* The type of a port's number in a driver's methods. */
#ifdef IBCM_HAVE_U32_PORT
#define ibcm_port_t u32
#else
#define ibcm_port_t u8
#endif

#ifdef IBCM_HAVE_MAD_BY_BUFFER
#define ibcm_modify_mad ib_modify_mad
#else
#define ibcm_modify_mad(buf, timeout_ms) ib_modify_mad((buf)->mad_agent, buf, timeout_ms)
#endif

/* A mask of 0 asks for the exact ID, which is all that later kernels have. */
#ifdef IBCM_HAVE_EXACT_LISTEN
#define ibcm_cm_listen ib_cm_listen
#else
#define ibcm_cm_listen(id, service) ib_cm_listen(id, service, 0)
#endif

/* With the driver's own objects, where the kernel tells those apart. */
#ifdef IBCM_HAVE_RESTRACK_DETAILS
#define ibcm_restrack_count(ibdev, type) rdma_restrack_count(ibdev, type, true)
#else
#define ibcm_restrack_count rdma_restrack_count
#endif

#ifndef IBCM_HAVE_RB_FIND
#include "compat-rbtree.h"
#endif

#endif
