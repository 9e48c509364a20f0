# SPDX-License-Identifier: MIT
#
# `make fuzz` builds $(O)/tests/fuzz. The kselftest links the same code.

FUZZ_OBJS := $(patsubst %.c,$(O)/obj/%.o,$(filter-out %/main.c,$(wildcard tests/fuzz/*.c)))

.PHONY: fuzz
fuzz: $(O)/tests/fuzz

$(O)/tests/fuzz: $(O)/obj/tests/fuzz/main.o $(O)/obj/tests/seeded/options.o $(FUZZ_OBJS)
	@mkdir -p $(@D)
	$(CC) $(ALL_LDFLAGS) -o $@ $^ $(LDLIBS)

$(KSELFTEST_DIR)/device_fuzz_test: $(FUZZ_OBJS)
$(O)/tests/fuzz $(KSELFTEST_DIR)/device_fuzz_test: LDLIBS += -luring
KSELFTEST_NOT_EMULATED += device_fuzz_test
