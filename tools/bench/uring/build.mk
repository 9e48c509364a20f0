# SPDX-License-Identifier: MIT
#
# `make bench-uring` races the example server against its twin with an eventfd,
# then times waits with many pending. It takes about a minute.

BENCH_URING := $(O)/bench/uring
BENCH_URING_OBJ := $(O)/obj/tools/bench/uring
BENCH_URING_PROGRAMS := $(addprefix $(BENCH_URING)/,eventfd pending race)

$(BENCH_URING_OBJ)/%.o: PART_CPPFLAGS = -Iulib/uring/example $(URING_CPPFLAGS)

$(BENCH_URING)/eventfd: $(URING_SERVER_OBJ)
$(BENCH_URING)/pending: $(URING_A) $(LIBOBJMON_A)
$(BENCH_URING_PROGRAMS): $(BENCH_URING)/%: $(BENCH_URING_OBJ)/%.o
	@mkdir -p $(@D)
	$(CC) $(ALL_LDFLAGS) -o $@ $^ $(URING_LIBS)

.PHONY: bench-uring bench-uring-programs
bench-uring-programs: $(BENCH_URING_PROGRAMS) $(URING_SERVER)
bench-uring: bench-uring-programs
	@$(BENCH_URING)/race $(URING_SERVER) $(BENCH_URING)/eventfd
	@echo
	@$(BENCH_URING)/pending
