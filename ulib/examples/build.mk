# SPDX-License-Identifier: MIT
#
# Each ulib/examples/NAME.c is a whole program, built as $(O)/examples/NAME.

EXAMPLES := $(patsubst ulib/examples/%.c,$(O)/examples/%,$(wildcard ulib/examples/*.c))

all: $(EXAMPLES)

$(EXAMPLES): $(O)/examples/%: $(O)/obj/ulib/examples/%.o $(LIBOBJMON_A)
	@mkdir -p $(@D)
	$(CC) $(ALL_LDFLAGS) -o $@ $^ $(LDLIBS)
