# SPDX-License-Identifier: MIT
#
# `make bench-uring` races the example server against its twin with an eventfd,
# then times waits with many pending. It takes about a minute.

BENCH_URING := $(O)/bench/uring
BENCH_URING_OBJ := $(O)/obj/tools/bench/uring
BENCH_URING_PROGRAMS := $(addprefix $(BENCH_URING)/,eventfd pending race)

$(BENCH_URING_OBJ)/%.o: PART_CPPFLAGS = $(URING_CPPFLAGS)

$(BENCH_URING)/eventfd: $(O)/obj/ulib/uring/example/eventfd.o $(URING_SERVER_OBJ)
$(BENCH_URING)/pending: $(BENCH_URING_OBJ)/pending.o $(URING_A) $(LIBOBJMON_A)
$(BENCH_URING)/race: $(BENCH_URING_OBJ)/race.o
$(BENCH_URING_PROGRAMS):
	@mkdir -p $(@D)
	$(CC) $(ALL_LDFLAGS) -o $@ $^ $(URING_LIBS)

.PHONY: bench-uring bench-uring-programs
bench-uring-programs: $(BENCH_URING_PROGRAMS) $(URING_SERVER)
bench-uring: bench-uring-programs
	@$(BENCH_URING)/race $(URING_SERVER) $(BENCH_URING)/eventfd
	@echo
	@$(BENCH_URING)/pending
