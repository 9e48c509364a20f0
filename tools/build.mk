# SPDX-License-Identifier: MIT

.PHONY: demo lint

# packages-GOAL names what tools/packages/list wants for GOAL and is not installed.
packages-%:
	@tools/packages/check $*

# The library alone needs only a compiler, so here a missing package is a warning.
.PHONY: name-missing-packages
all: name-missing-packages
name-missing-packages:
	@tools/packages/check build || true

demo: packages-demo
	+@$(MAKE) --no-print-directory all module-6.12
	+@O=$(abspath $(O)) tools/demo/run

lint:
	@O=$(abspath $(O)) tools/lint

# The linters compile this file too, which only a CHAOS build links.
$(O)/obj/ulib/chaos.o: PART_CPPFLAGS = $(ULIB_CPPFLAGS) -DOBJMON_CHAOS
