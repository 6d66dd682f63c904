/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernel versions. Kbuild includes this in each file. */
#ifndef IBCM_COMPAT_H
#define IBCM_COMPAT_H

#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "ibcm needs Linux 6.1 or newer"
#endif
#if !IS_ENABLED(CONFIG_INFINIBAND)
#error "ibcm needs a kernel with CONFIG_INFINIBAND"
#endif
#if IS_ENABLED(CONFIG_PREEMPTION) && !IS_ENABLED(CONFIG_TASKS_RCU)
#error "ibcm needs CONFIG_TASKS_RCU to unload safely; CONFIG_KPROBES selects it"
#endif
#if IS_ENABLED(CONFIG_PREEMPT_RT)
#error "ibcm does not support PREEMPT_RT: its send tap takes spinlocks inside ftrace"
#endif
#if !IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) && !IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_REGS)
#error "ibcm needs a kernel with CONFIG_DYNAMIC_FTRACE to see outgoing MADs"
#endif

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

/* 6.12 moved this header. */
#ifdef IBCM_HAVE_LINUX_UNALIGNED
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

/* Before 6.2 an ftrace callback reaches its arguments through full registers only. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0) || !IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)
#define IBCM_FTRACE_FLAGS FTRACE_OPS_FL_SAVE_REGS
#define ibcm_ftrace_argument(fregs, n) regs_get_kernel_argument(ftrace_get_regs(fregs), n)
#else
#define IBCM_FTRACE_FLAGS 0
#define ibcm_ftrace_argument(fregs, n) ftrace_regs_get_argument(fregs, n)
#endif

/*
 * Before 6.2 an extended ACK has no buffer of its own, and the text is read
 * after the handler returns. A reused slot could garble a message, no more.
 */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 2, 0)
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

#endif
