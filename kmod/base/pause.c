// SPDX-License-Identifier: GPL-2.0
#include "base/pause.h"

bool ibcm_paused;
