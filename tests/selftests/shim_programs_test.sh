#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A moment of each real program, on glibc and under the shim.

O=$OBJMON_BUILD exec "$OBJMON_SOURCE/tools/bench/programs/check" --quick
