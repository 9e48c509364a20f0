# SPDX-License-Identifier: MIT

$(KSELFTEST_DIR)/device_command_test: $(O)/obj/tests/selftests/device/device.o
$(KSELFTEST_DIR)/device_command_test: LDLIBS += -luring
KSELFTEST_NOT_EMULATED += device_command_test
