/* SPDX-License-Identifier: GPL-2.0 */
/* A connection from a port to itself, with real queue pairs. Everything here may sleep. */
#ifndef IBCM_CM_LOOP_H
#define IBCM_CM_LOOP_H

#include "base/error.h"
#include "port/port.h"

struct ibcm_loop;

struct ibcm_loop_progress {
	enum ibcm_selftest_state client, server;
	enum ibcm_selftest_data data;
	bool stopped;	/* both queue pairs are in the error state, where we never put them */
	u16 reason;	/* of the REJ that the client got */
};

/*
 * Listen on @target. The loop must be destroyed before @port goes. Returns an ERR_PTR()
 * with @error set; -EHOSTUNREACH means that the port cannot reach itself.
 */
struct ibcm_loop *ibcm_loop_create(struct ibcm_port *port, u64 target, struct ibcm_error *error);
/* Where its packets will come from. */
struct ibcm_peer ibcm_loop_source(const struct ibcm_loop *loop);
/* Ask for @service, once. */
int ibcm_loop_connect(struct ibcm_loop *loop, u64 service, struct ibcm_error *error);
struct ibcm_loop_progress ibcm_loop_poll(struct ibcm_loop *loop);
void ibcm_loop_destroy(struct ibcm_loop *loop);

#endif
