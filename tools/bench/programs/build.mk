# SPDX-License-Identifier: MIT

MEMCACHED_LOAD := $(O)/bench/memcached_load

.PHONY: programs
programs: $(LIBOBJMON_PRELOAD) $(MEMCACHED_LOAD)

$(MEMCACHED_LOAD): $(O)/obj/tools/bench/programs/memcached_load.o
	@mkdir -p $(@D)
	$(CC) $(ALL_LDFLAGS) -o $@ $^
