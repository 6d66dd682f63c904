// SPDX-License-Identifier: GPL-2.0
#include "port/event.h"
#include "port/port.h"

#define CREATE_TRACE_POINTS
#include "port/trace.h"
