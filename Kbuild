# SPDX-License-Identifier: GPL-2.0

obj-m := objmon.o
objmon-y := kmod/device.o kmod/sleep.o kmod/command.o kmod/barrier.o \
	kmod/trace.o kmod/core/queue.o kmod/core/tree.o

ccflags-y := -I$(src)/uapi -I$(src)/kmod
