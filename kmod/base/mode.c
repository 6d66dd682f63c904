// SPDX-License-Identifier: GPL-2.0
/* The variables of mode.h. */
#include "base/mode.h"

bool ibcm_paused;
enum ibcm_blindness ibcm_blindness;
