/* SPDX-License-Identifier: GPL-2.0 */
/* What the module's pure files, and the kernel's lib/rbtree.c, need to build in user space. */
#ifndef SHIM_H
#define SHIM_H

#include <assert.h>
#include <ctype.h>
#include <endian.h>
#include <errno.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __s32 s32;
typedef __u64 u64;

#define __rcu
#define EXPORT_SYMBOL(name)
#define GFP_KERNEL 0
#define noinline __attribute__((__noinline__))
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define S32_MIN INT32_MIN
#define U32_MAX UINT32_MAX
#define struct_size(of, array, count) (sizeof(*(of)) + (count) * sizeof(*(of)->array))
#define ALIGN(x, unit) (((x) + (unit) - 1) / (unit) * (unit))
#define container_of(ptr, type, member) ((type *)((char *)(ptr) - offsetof(type, member)))
#undef static_assert
#define static_assert(condition) _Static_assert(condition, #condition)
#define shim_quote(x) #x
#define __stringify(x) shim_quote(x)
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define min_t(type, a, b) min((type)(a), (type)(b))
#define swap(a, b) ({ typeof(a) held = (a); (a) = (b); (b) = held; })
#define sort(base, count, size, compare, exchange) qsort(base, count, size, compare)

#define __ffs64(x) ((unsigned int)__builtin_ctzll(x))
#define fls64(x) ((x) ? 64 - __builtin_clzll(x) : 0)
#define hweight8(x) __builtin_popcount((u8)(x))
#define hweight64(x) __builtin_popcountll(x)

#define cpu_to_be16 htobe16
#define cpu_to_be32 htobe32
#define be16_to_cpu be16toh
#define shim_get(bits, at) ({ u##bits raw; memcpy(&raw, at, sizeof(raw)); be##bits##toh(raw); })
#define shim_put(bits, value, at) \
	({ u##bits raw = htobe##bits(value); memcpy(at, &raw, sizeof(raw)); })
#define get_unaligned_be16(at) shim_get(16, at)
#define get_unaligned_be32(at) shim_get(32, at)
#define get_unaligned_be64(at) shim_get(64, at)
#define put_unaligned_be16(value, at) shim_put(16, value, at)
#define put_unaligned_be32(value, at) shim_put(32, value, at)
#define put_unaligned_be64(value, at) shim_put(64, value, at)

#define ERR_PTR(err) ((void *)(long)(err))
#define PTR_ERR(ptr) ((long)(ptr))
#define IS_ERR(ptr) ((unsigned long)(ptr) > -4096UL)

/* Readers pay what they do in the kernel on x86. No test here writes while another reads. */
#define barrier() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define READ_ONCE(x) __atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value) __atomic_store_n(&(x), value, __ATOMIC_RELAXED)
#define rcu_dereference_raw READ_ONCE
#define rcu_access_pointer READ_ONCE
#define rcu_assign_pointer WRITE_ONCE
#define smp_store_release(at, value) WRITE_ONCE(*(at), value)
#define RCU_INIT_POINTER WRITE_ONCE
#define smp_load_acquire(at) __atomic_load_n(at, __ATOMIC_ACQUIRE)
#define cond_resched shim_yield
#define get_random_u64() ((u64)random())
#define roundup_pow_of_two(n) (1ULL << (64 - __builtin_clzll((n) - 1)))
#define seqlock_t struct { unsigned int seqcount; }
#define seqlock_init(lock) ((lock)->seqcount = 0)
#define write_seqlock_irq(lock) ((lock)->seqcount++)
#define write_sequnlock_irq(lock) ((lock)->seqcount++)
#define raw_seqcount_begin(seq) ({ unsigned int start = READ_ONCE(*(seq)); barrier(); start & ~1U; })
#define read_seqretry(lock, start) ({ barrier(); READ_ONCE((lock)->seqcount) != (start); })
#define read_seqlock_excl_irqsave(lock, flags) ({ (flags) = 0; barrier(); })
#define read_sequnlock_excl_irqrestore(lock, flags) ({ (void)(flags); barrier(); })
#define atomic64_t u64
#define atomic64_read(count) READ_ONCE(*(count))
#define atomic64_add(value, count) __atomic_add_fetch(count, value, __ATOMIC_RELAXED)
#define atomic64_xchg(count, value) __atomic_exchange_n(count, value, __ATOMIC_RELAXED)

/* Each program brings these. The allocator returns zeroed memory. */
void shim_yield(void);
void *shim_alloc(size_t size);
void shim_free(void *memory);
#define kzalloc(size, flags) shim_alloc(size)
#define kvzalloc(size, flags) shim_alloc(size)
#define kvcalloc(count, size, flags) shim_alloc((count) * (size))
#define ibcm_free_deferred shim_free
#define kfree shim_free
#define kvfree shim_free
#define KMEM_CACHE(type, flags) ((struct kmem_cache *)sizeof(struct type))
#define kmem_cache_zalloc(cache, flags) shim_alloc((size_t)(cache))
#define kmem_cache_free(cache, memory) shim_free(memory)
#define kmem_cache_destroy(cache) ((void)(cache))

static inline const void *memchr_inv(const void *bytes, int value, size_t len)
{
	for (const u8 *at = bytes; len--; at++)
		if (*at != value)
			return at;
	return NULL;
}

#endif
