// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the scan at load for each new device: first its queue pairs, and then rdma_cm's IDs. This is a work item,
 * because listing those IDs needs a lock that the RDMA core holds while it tells us of a device.
 */
#include "attach/scan.h"
#include "base/shared.h"
#include "conn/scan.h"
#include "qp/scan.h"

static void scan_devices(struct work_struct *work);

static DECLARE_DELAYED_WORK(scan_work, scan_devices);
static DECLARE_WAIT_QUEUE_HEAD(scan_ended);
static atomic_t scans_wanted, scans_done;
static bool scan_has_failed;
/* While the module loads, the scan waits until all devices are hooked, so that it can take them together. */
static bool scan_enabled;
static DEFINE_MUTEX(scan_lock);	/* guards that flag */

static void scan_devices(struct work_struct *work)
{
	int wanted = atomic_read(&scans_wanted);
	struct ibcm_device *device;
	unsigned long index;
	bool failed = false;

	for (index = 0; (device = ibcm_device_next(&index)); index++) {
		if (!device->scanned) {
			if (ibcm_qp_scan(device))
				failed = true;
			else
				ibcm_conn_scan(device);
		}
		ibcm_device_put(device);
	}
	WRITE_ONCE(scan_has_failed, failed);
	if (failed)
		queue_delayed_work(ibcm_wq, &scan_work, HZ);
	atomic_set_release(&scans_done, wanted);
	wake_up_all(&scan_ended);
}

void ibcm_scan_start(void)
{
	mutex_lock(&scan_lock);
	if (scan_enabled) {
		atomic_inc(&scans_wanted);
		mod_delayed_work(ibcm_wq, &scan_work, 0);
	}
	mutex_unlock(&scan_lock);
}

/* The wait is an idle one, or the scan would take the waiter for a task that is blocked in a driver. */
void ibcm_scan_await(void)
{
	int wanted = atomic_read(&scans_wanted);

	wait_event_idle(scan_ended, atomic_read_acquire(&scans_done) - wanted >= 0);
}

bool ibcm_scan_failed(void)
{
	return READ_ONCE(scan_has_failed);
}

static void enable_scan(bool enabled)
{
	mutex_lock(&scan_lock);
	scan_enabled = enabled;
	mutex_unlock(&scan_lock);
}

/* So that pre-existing connections are guarded and counted by the time that insmod returns. */
int ibcm_scan_init(void)
{
	enable_scan(true);
	ibcm_scan_start();
	ibcm_scan_await();
	return 0;
}

/* The scan touches queue pairs, which is safe only while the wrappers are in place. */
void ibcm_scan_exit(void)
{
	enable_scan(false);
	cancel_delayed_work_sync(&scan_work);
}
