// SPDX-License-Identifier: GPL-2.0
#include "core/event.h"
#include "core/port.h"

#define CREATE_TRACE_POINTS
#include "core/trace.h"
