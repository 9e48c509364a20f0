// SPDX-License-Identifier: MIT
/* A mark word in words. It reads nothing but its argument, so any process's word will do. */
#include <stdarg.h>

#include <objmon/layout.h>

struct line {
	char text[OBJMON_DESCRIBE_SIZE];
	size_t length;
};

__attribute__((format(printf, 2, 3))) static void add(struct line *line, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	line->length += vsnprintf(line->text + line->length, sizeof(line->text) - line->length,
				  format, args);
	va_end(args);
}

static void add_class_and_age(struct line *line, uint64_t word)
{
	add(line, "class %llu, age %llu", OBJMON_GET(CLASS, word), OBJMON_GET(AGE, word));
}

static void add_neutral(struct line *line, uint64_t word)
{
	add_class_and_age(line, word);
	if (OBJMON_GET(HASH, word))
		add(line, ", hash 0x%08llx", OBJMON_GET(HASH, word));
	else
		add(line, ", no hash");

	if (word & OBJMON_MARK_HOT)
		add(line, ", hot for %llu more exits", OBJMON_GET(POLICY, word));
	else if (OBJMON_GET(POLICY, word))
		add(line, ", earning a bias");
}

static void add_bias(struct line *line, uint64_t word)
{
	if (word & OBJMON_MARK_IDENTITY)
		add(line, "thread %llu, generation %llu, ", OBJMON_GET(THREAD, word),
		    OBJMON_GET(GENERATION, word));
	add(line, "epoch %llu, ", OBJMON_GET(EPOCH, word));
	add_class_and_age(line, word);
}

static void add_claim(struct line *line, uint64_t word)
{
	add(line, "thread %llu is revoking the bias of thread %llu, ", OBJMON_GET(CLAIMANT, word),
	    OBJMON_GET(HOLDER, word));
	add_class_and_age(line, word);
}

static void add_slot(struct line *line, uint64_t word)
{
	bool locked = word & OBJMON_MARK_LOCKED;

	add(line, "slot %llu, %s", OBJMON_GET(SLOT, word), locked ? "locked" : "unlocked");
	if (OBJMON_GET(ENTRANTS, word))
		add(line, ", %llu entering", OBJMON_GET(ENTRANTS, word));
	if (!locked && (word & OBJMON_MARK_WAITERS))
		add(line, ", waited on");
	if (word & OBJMON_MARK_HEIR)
		add(line, ", an entrant is awake");
	if (word & OBJMON_MARK_LENT)
		add(line, ", lent");
	if (word & OBJMON_MARK_RESERVED)
		add(line, ", reserved for an entrant");
	if (word & OBJMON_MARK_HASHED)
		add(line, ", hashed");
	if (OBJMON_GET(LINEAGE, word))
		add(line, ", lineage %llu", OBJMON_GET(LINEAGE, word));
}

size_t objmon_describe(uint64_t word, char *text, size_t size)
{
	enum objmon_state state = objmon_mark_state(word);
	struct line line = { .length = 0 };

	add(&line, "%s: ", objmon_state_name(state));
	switch (state) {
	case OBJMON_STATE_FRESH:
		add(&line, "never used, so it stands for the prototype of class 0");
		break;
	case OBJMON_STATE_NEUTRAL:
		add_neutral(&line, word);
		break;
	case OBJMON_STATE_BIASABLE:
	case OBJMON_STATE_BIASED:
		add_bias(&line, word);
		break;
	case OBJMON_STATE_CLAIMED:
		add_claim(&line, word);
		break;
	case OBJMON_STATE_THIN:
	case OBJMON_STATE_INFLATED:
		if (objmon_mark_has_slot(word))
			add_slot(&line, word);
		else
			add(&line, "thread %llu, lock record %llu", OBJMON_GET(THREAD, word),
			    OBJMON_GET(RECORD, word));
		break;
	case OBJMON_STATE_MARKED:
		add(&line, "forwarded to 0x%llx", word & ~OBJMON_MASK(TAG));
		break;
	case OBJMON_STATE_INVALID:
		add(&line, "no state explains this word");
		break;
	}
	snprintf(text, size, "%s", line.text);
	return line.length;
}
