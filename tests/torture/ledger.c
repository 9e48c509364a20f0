// SPDX-License-Identifier: MIT
/*
 * Wake-up accounting. Every wait and notify on a set is written down under its
 * monitor. A notifier cannot tell which waiters have already timed out, so each
 * notify is replayed later, once the waits before it have returned: it must
 * have gone to the longest waiter that had not left, and nothing else may make
 * a wait return 0.
 */
#include "torture.h"

static struct ledger_line *line_at(struct ledger *ledger, uint64_t position)
{
	return &ledger->lines[position % LEDGER_SIZE];
}

static bool is_open_wait(const struct ledger_line *line)
{
	return line->deed == DEED_WAIT && !line->settled;
}

/* Returns false if it depends on a wait that has yet to return. */
static bool replay_notify(struct ledger *ledger, uint64_t position)
{
	const struct ledger_line *notify = line_at(ledger, position);

	for (uint64_t i = ledger->oldest; i < position; i++) {
		struct ledger_line *wait = line_at(ledger, i);

		if (!is_open_wait(wait))
			continue;
		if (!wait->ended) {
			poke(&wait->waiter->owed, wait->number);
			return false;
		}
		wait->settled = true;
		if (wait->result == ETIMEDOUT)
			verify(notify->time >= wait->time,
			       "a wait timed out, though notified in time");
		if (wait->result)
			continue;
		verify(wait->ended > position, "a spurious wake-up");
		if (notify->deed == DEED_NOTIFY)
			break;
	}
	return true;
}

static void replay(struct ledger *ledger)
{
	for (; ledger->replayed < ledger->length; ledger->replayed++)
		if (line_at(ledger, ledger->replayed)->deed != DEED_WAIT &&
		    !replay_notify(ledger, ledger->replayed))
			break;

	for (; ledger->oldest < ledger->replayed; ledger->oldest++) {
		const struct ledger_line *wait = line_at(ledger, ledger->oldest);

		if (!is_open_wait(wait))
			continue;
		if (!wait->ended || wait->ended > ledger->replayed)
			break;
		verify(wait->result, "a spurious wake-up");
	}
}

/* Waits leave room for the notifies that will end them. */
bool ledger_has_room(const struct ledger *ledger, enum deed deed)
{
	return ledger->length - ledger->oldest <
	       (deed == DEED_WAIT ? LEDGER_SIZE / 2 : LEDGER_SIZE);
}

struct ledger_line *ledger_wait(struct ledger *ledger, uint64_t deadline)
{
	struct ledger_line *wait = line_at(ledger, ledger->length++);

	*wait = (struct ledger_line){ .deed = DEED_WAIT,
				      .time = deadline,
				      .waiter = me,
				      .number = ++me->waits };
	return wait;
}

void ledger_woke(struct ledger *ledger, struct ledger_line *wait, int result)
{
	wait->result = result;
	wait->ended = ledger->length;
	replay(ledger);
}

void ledger_notify(struct ledger *ledger, enum deed deed)
{
	*line_at(ledger, ledger->length++) =
		(struct ledger_line){ .deed = deed, .time = time_on(CLOCK_MONOTONIC) };
	replay(ledger);
}
