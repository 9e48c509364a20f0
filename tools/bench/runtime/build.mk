# SPDX-License-Identifier: MIT
#
# `make bench-runtime` times the calls for runtimes, with counters off and then on.

BENCH_RUNTIME := $(O)/bench/runtime/costs

$(BENCH_RUNTIME): $(O)/obj/tools/bench/runtime/costs.o $(LIBOBJMON_A)
	@mkdir -p $(@D)
	$(CC) $(ALL_LDFLAGS) -o $@ $^

.PHONY: bench-runtime
bench-runtime: $(BENCH_RUNTIME)
	@OBJMON_STATS=0 $<
	@printf '\nWith OBJMON_STATS=1:\n'
	@OBJMON_STATS=1 $< 2>&1 | head -n 2
