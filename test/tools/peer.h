/* SPDX-License-Identifier: GPL-2.0 */
/* The commands of wiretool that listen as well as send. */
#ifndef PEER_H
#define PEER_H

int handshake(void);
int expect(void);
int crowd(void);
int storm(void);

#endif
