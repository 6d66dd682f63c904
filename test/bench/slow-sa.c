// SPDX-License-Identifier: GPL-2.0
/* Preloaded into OpenSM, this makes each of the SA's answers take 40 ms longer, at no cost in CPU. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <infiniband/umad.h>
#include <infiniband/umad_types.h>
#include <unistd.h>

int umad_send(int port, int agent, void *umad, int length, int timeout_ms, int retries)
{
	typeof(umad_send) *real = dlsym(RTLD_NEXT, "umad_send");
	const struct umad_hdr *mad = umad_get_mad(umad);

	if (mad->mgmt_class == UMAD_CLASS_SUBN_ADM)
		usleep(40000);
	return real(port, agent, umad, length, timeout_ms, retries);
}
