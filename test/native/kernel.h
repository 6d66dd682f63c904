/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Beyond shim.h, what the module's receive path and its table of connections need
 * to build in user space. Locks and atomics are real. Each program brings its own clock.
 * What it never calls is in absent.c.
 */
#ifndef KERNEL_H
#define KERNEL_H

#include <limits.h>
#include <netinet/in.h>
#include <time.h>

typedef __s64 s64;

#define __init
#define __aligned(n) __attribute__((__aligned__(n)))
#define __read_mostly
#define ____cacheline_aligned_in_smp __aligned(64)
#define __must_check
#define fallthrough __attribute__((__fallthrough__))
#define module_is_live(module) true
#define MODULE_NAME_LEN 56
#define IS_ENABLED(CONFIG_OPTION) 1
#define IS_ALIGNED(x, unit) (!((x) % (unit)))
#define BIT(n) (1UL << (n))
#define BIT_ULL BIT
#define U16_MAX UINT16_MAX
#define U64_MAX UINT64_MAX
#define GFP_ATOMIC 0
#define GFP_NOWAIT 0
#define max_t(type, a, b) max((type)(a), (type)(b))
#define clamp_t(type, x, least, most) min_t(type, max_t(type, x, least), most)
#define div_u64(a, b) ((u64)(a) / (b))
#define div64_u64 div_u64
#define DIV_ROUND_UP DIV_ROUND_UP_ULL
#define DIV_ROUND_UP_ULL(a, b) div_u64((a) + (b) - 1, b)
#define hash_64(x, bits) ((x) * 0x9e3779b97f4a7c15ULL >> (64 - (bits)))
#define rol64(x, n) ((x) << (n) | (x) >> (64 - (n)))
#define be32_to_cpu be32toh
#define be64_to_cpu be64toh
#define cpu_to_be64 htobe64
#define le64_to_cpu le64toh
#define le32_to_cpu le32toh
#define le64_to_cpup(at) (*(const u64 *)(at))
#define le32_to_cpup(at) (*(const u32 *)(at))
#define le16_to_cpup(at) (*(const u16 *)(at))
#define get_unaligned_le64(at) ({ u64 raw; memcpy(&raw, at, 8); raw; })
#define get_unaligned_le32 le32_to_cpup
#define get_unaligned_le16 le16_to_cpup
#define strscpy_pad(to, from, size) ((void)stpncpy(to, from, (size) - 1))
#define strscpy(to, from, size) snprintf(to, size, "%s", from)
#define kmalloc kzalloc
#define gfp_t __attribute__((__unused__)) int
#define __GFP_NOWARN 0
#define kmem_cache_alloc kmem_cache_zalloc
#define kmem_cache_create(name, size, ...) ((struct kmem_cache *)(size))
#define cmpxchg __sync_val_compare_and_swap
#define fls(x) ((x) ? 32 - __builtin_clz(x) : 0)
#define trace_ibcm_verdict(report) ((void)(report))
#define trace_ibcm_verdict_enabled() false
#define IBCM_PORT_TRACE_H

#define HZ 250
#define MSEC_PER_SEC 1000L
#define NSEC_PER_USEC 1000L
#define NSEC_PER_MSEC 1000000L
#define NSEC_PER_SEC 1000000000L
extern unsigned long jiffies;
#define get_jiffies_64() ((u64)jiffies)
#define msecs_to_jiffies(ms) ((ms) / 4)
#define time_before32(a, b) ((s32)((a) - (b)) < 0)
#define time_before(a, b) ((long)((a) - (b)) < 0)
#define time_before64 time_before
#define time_after(a, b) time_before(b, a)
#define time_after_eq(a, b) (!time_before(a, b))
#define round_jiffies_relative(delay) (delay)
u64 ktime_get_ns(void);
void usleep_range(unsigned long least, unsigned long most);
#define ktime_get_boottime_ns ktime_get_ns
#define ktime_get_coarse_boottime() (jiffies * (NSEC_PER_SEC / HZ))
#define ktime_get_real_seconds() (jiffies / HZ)
#define ktime_to_ms(time) ((time) / NSEC_PER_MSEC)

/* With threads under test, the other one often gets a turn between two critical sections, however busy the machine is. */
#ifdef __SANITIZE_THREAD__
void let_other_thread_run(void);
#define cpu_relax let_other_thread_run
#else
#define let_other_thread_run barrier
#define cpu_relax __builtin_ia32_pause
#endif

#define spinlock_t int
#define refcount_t int
#define DEFINE_SPINLOCK(name) int name
#define spin_lock_init(lock) (*(lock) = 0)
#define spin_lock(lock) ({ for (int free = 0; !__atomic_compare_exchange_n(lock, &free, 1 + thread_index, false, \
				__ATOMIC_ACQUIRE, __ATOMIC_RELAXED); free = 0) \
				while (READ_ONCE(*(lock))) cpu_relax(); })
#define spin_unlock(lock) ({ __atomic_store_n(lock, 0, __ATOMIC_RELEASE); let_other_thread_run(); })
#define spin_lock_irq spin_lock
#define spin_unlock_irq spin_unlock
#define spin_lock_irqsave(lock, flags) ({ (flags) = 0; spin_lock(lock); })
#define spin_unlock_irqrestore(lock, flags) ({ (void)(flags); spin_unlock(lock); })
#ifdef CONFIG_LOCKDEP
#define lockdep_assert_held(lock) assert(READ_ONCE(*(lock)) == 1 + thread_index)
#else
#define lockdep_assert_held(lock) barrier()
#endif
#define rcu_read_lock barrier
#define rcu_read_unlock barrier
#define rcu_dereference READ_ONCE
#define rcu_dereference_check(pointer, condition) READ_ONCE(pointer)
#define rcu_dereference_protected rcu_dereference_check
#define rcu_replace_pointer(pointer, value, condition) __atomic_exchange_n(&(pointer), value, __ATOMIC_RELAXED)
#define atomic64_inc(count) __atomic_add_fetch(count, 1, __ATOMIC_RELAXED)
#define atomic64_inc_return atomic64_inc
#define ATOMIC64_INIT(value) (value)
#define refcount_inc_not_zero atomic64_inc
#define atomic_long_t long
#define atomic_long_inc atomic64_inc

/* Which of two threads this is. No test changes the rules while the other thread reads them. */
extern __thread unsigned int thread_index;
#define srcu_read_lock(domain) 0
#define srcu_read_unlock(domain, index) ((void)(index))
#define synchronize_srcu_expedited(domain) barrier()

#define DECLARE_BITMAP(name, bits) u64 name[(bits) / 64]
#define test_bit(bit, map) (READ_ONCE((map)[(bit) / 64]) >> (bit) % 64 & 1)
#define test_and_set_bit(bit, map) (__sync_fetch_and_or(&(map)[(bit) / 64], 1ULL << (bit) % 64) >> (bit) % 64 & 1)
#define set_bit(bit, map) ((void)test_and_set_bit(bit, map))
#define smp_rmb barrier
#define get_random_u32 random
#define get_random_bytes(to, size) memset(to, 7, size)
#define time_after_eq64(a, b) (!time_before(a, b))

/* As the kernel's for indices of 12 bits: two levels of 64. */
struct xarray { void **nodes[64]; };
#define xa_load(array, index) ((array)->nodes[(index) / 64] ? (array)->nodes[(index) / 64][(index) % 64] : NULL)
#define XA_PRESENT 0
void *xa_find(struct xarray *array, unsigned long *index, unsigned long last, int filter);

struct list_head { struct list_head *next, *prev; };
struct hlist_head { struct hlist_node *first; };
struct hlist_node { struct hlist_node *next, **pprev; };
#define LIST_POISON1 NULL
#define LIST_POISON2 NULL
#include <linux/list.h>
#include <linux/rbtree.h>

struct mutex {};
struct completion {};
struct rcu_head {};
struct rcu_work {};
#define DEFINE_MUTEX(name) struct mutex name
#define mutex_lock(lock) barrier()
#define mutex_unlock(lock) barrier()

/* Delayed work is the same as any other. */
struct work_struct { void (*run)(struct work_struct *work); struct list_head node; unsigned long due; };
struct delayed_work { struct work_struct work; };
#define DECLARE_DELAYED_WORK(name, function) struct work_struct name = { function }
#define INIT_WORK(work, function) ((work)->run = (function))
#define queue_work(queue, work) queue_delayed_work(queue, work, 0)
#define alloc_workqueue(name, flags, most) ((void *)(name))
#define destroy_workqueue(queue) barrier()
void queue_delayed_work(void *queue, struct work_struct *work, unsigned long delay);
void mod_delayed_work(void *queue, struct work_struct *work, unsigned long delay);
void cancel_delayed_work_sync(struct work_struct *work);

/* The test is a thread of the kernel. */
#define PF_KTHREAD 1
struct task_struct { int flags, tgid; };
#define current (&(struct task_struct){ PF_KTHREAD })

/* The RDMA core, as far as those files look at it. */
#define IB_DEVICE_NAME_MAX 64
enum { IB_WC_GRH = 1, IB_WC_WITH_NETWORK_HDR_TYPE = 2, IB_WC_WITH_VLAN = 4, IB_AH_GRH = 1, RDMA_NETWORK_IPV4 = 2 };
enum { RDMA_AH_ATTR_TYPE_ROCE, RDMA_AH_ATTR_TYPE_OPA };
enum ib_gid_type { IB_GID_TYPE_IB, IB_GID_TYPE_ROCE, IB_GID_TYPE_ROCE_UDP_ENCAP };
union ib_gid { u8 raw[16]; };
struct ib_grh { u8 first[6], next_hdr, hop_limit; union ib_gid sgid, dgid; };
union rdma_network_hdr { struct ib_grh grh; };
struct ib_wc { u32 byte_len, src_qp, slid; int wc_flags; u8 network_hdr_type; u16 vlan_id, pkey_index; };
struct ib_device { u32 index, phys_port_cnt, max_mad_size; bool roce, opa; struct { int driver_id; } ops; };
enum { RDMA_DRIVER_RXE, RDMA_DRIVER_MLX5, RDMA_DRIVER_MLX4, RDMA_DRIVER_BNXT_RE, RDMA_DRIVER_QEDR, RDMA_DRIVER_HNS };
struct ib_event_handler {};
struct ib_gid_attr { union ib_gid gid; enum ib_gid_type gid_type; u32 port_num; };
struct ib_ah { const struct ib_gid_attr *sgid_attr; int type; };
struct ib_global_route { union ib_gid dgid; const struct ib_gid_attr *sgid_attr; };
struct rdma_ah_attr { struct ib_global_route grh; u32 dlid, port_num; int type, flags; u8 sl; };
struct ib_qp_attr { struct rdma_ah_attr ah_attr, alt_ah_attr; u32 qp_state, port_num, dest_qp_num; u16 pkey_index, alt_pkey_index; };
enum ib_qp_state { IB_QPS_INIT, IB_QPS_RTR, IB_QPS_SQE };
enum { IB_QPT_RC, IB_QPT_UC, IB_QPT_XRC_INI, IB_QPT_XRC_TGT };
enum ib_cm_state { IB_CM_IDLE, IB_CM_REQ_RCVD, IB_CM_MRA_REQ_SENT, IB_CM_REP_RCVD, IB_CM_ESTABLISHED, IB_CM_DREQ_RCVD, IB_CM_TIMEWAIT };
struct ib_cm_id { struct ib_device *device; __be64 service_id; enum ib_cm_state state; __be32 local_id, remote_id; };
int ib_cm_init_qp_attr(struct ib_cm_id *id, struct ib_qp_attr *attr, int *mask);
#define IB_QP_ALT_PATH 1
#define rdma_ah_get_port_num(attr) ((attr)->port_num)
#define rdma_ah_get_sl(attr) ((attr)->sl)
struct ib_mad_send_buf { void *mad; struct ib_ah *ah; };
struct ib_mad_recv_wc;
struct ib_mad_agent;
struct ib_qp { int qp_type; };
typedef void *ib_cm_handler;
#include <rdma/ib_mad.h>
struct ib_mad { struct ib_mad_hdr mad_hdr; u8 data[232]; };
struct ib_rmpp_hdr { u8 version, rmpp_type, rmpp_rtime_flags, status; __be32 seg_num; };
struct ib_rmpp_mad { struct ib_mad_hdr mad_hdr; struct ib_rmpp_hdr rmpp_hdr; };
#define rdma_protocol_roce(device, port) ((device)->roce)
#define rdma_cap_ib_sa(device, port) (!(device)->roce)
#define rdma_cap_opa_mad(device, port) ((device)->opa)
#define rdma_max_mad_size(device, port) ((device)->max_mad_size)
#define rdma_ah_get_dlid(attr) ((attr)->dlid)
#define rdma_ah_get_ah_flags(attr) ((attr)->flags)
#define rdma_ah_read_grh(attr) (&(attr)->grh)
bool ib_is_mad_class_rmpp(u8 mgmt_class);
bool ib_is_opa_gid(const union ib_gid *gid);
u32 opa_get_lid_from_gid(const union ib_gid *gid);
int ib_get_rdma_header_version(const void *header);
int ib_get_gids_from_rdma_hdr(const void *header, int type, union ib_gid *from, union ib_gid *to);
int ib_get_cached_pkey(struct ib_device *device, u32 port, int index, u16 *pkey);
int ib_get_cached_lmc(struct ib_device *device, u32 port, u8 *lmc);
int rdma_query_gid(struct ib_device *device, u32 port, int index, union ib_gid *gid);
int rdma_query_ah(struct ib_ah *ah, struct rdma_ah_attr *attr);
const struct ib_gid_attr *rdma_find_gid(struct ib_device *device, const void *gid, int type, void *net);
int rdma_read_gid_l2_fields(const struct ib_gid_attr *attr, u16 *vlan, u8 *mac);
void rdma_put_gid_attr(const struct ib_gid_attr *attr);

#endif
