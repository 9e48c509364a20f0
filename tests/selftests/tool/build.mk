# SPDX-License-Identifier: MIT
#
# The programs that the objmon command's tests look at.

SUBJECT := $(KSELFTEST_DIR)/subject
SUBJECT_OBJ := $(O)/obj/tests/selftests/tool/subject.o
KSELFTEST_SCRIPT_FILES += tests/selftests/tool/tool.sh $(SUBJECT) \
	$(addprefix $(SUBJECT)-,pthread stripped foreign loop)

SUBJECT_LOOP_OBJ := $(O)/obj/tests/selftests/tool/loop.o
$(SUBJECT_OBJ) $(SUBJECT_LOOP_OBJ): PART_CFLAGS = -g

$(SUBJECT): $(SUBJECT_OBJ) $(LIBOBJMON_SO)
	@mkdir -p $(@D)
	$(CC) $(ALL_LDFLAGS) -o $@ $^ -Wl,-rpath,$(abspath $(O)/lib)

$(SUBJECT)-stripped: $(SUBJECT_OBJ) $(LIBOBJMON_A)
	@mkdir -p $(@D)
	$(CC) $(ALL_LDFLAGS) -static -s -Wl,--gc-sections -o $@ $^

$(SUBJECT)-loop: $(SUBJECT_LOOP_OBJ) $(URING_A) $(LIBOBJMON_A)
	@mkdir -p $(@D)
	$(CC) $(ALL_LDFLAGS) -o $@ $^ $(URING_LIBS)

$(SUBJECT)-foreign: SUBJECT_LDFLAGS = -Wl,--dynamic-linker=/lib/ld-musl.so.1
$(SUBJECT)-pthread $(SUBJECT)-foreign: tests/selftests/tool/subject.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) -DSUBJECT_PTHREAD $(ALL_CFLAGS) -g $(SUBJECT_LDFLAGS) -o $@ $<
