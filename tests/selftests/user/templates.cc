// SPDX-License-Identifier: GPL-2.0
/* Instantiates every template of the C++ header. With an argument, it unlocks once too often. */
#include <objmon.hpp>

#include <mutex>

using namespace std::chrono;

static bool times_out_everywhere()
{
	objmon::monitor m;
	objmon::condition c;
	const auto past = system_clock::now();
	auto always = [] { return true; };
	auto never = [] { return false; };
	std::unique_lock by_duration(m, 1ms), by_deadline(m, past);

	m.wait(always);
	c.wait(m, always);
	return by_duration && by_deadline && !m.wait_for(0s, never) && !m.wait_until(past, never) &&
	       !c.wait_for(m, 0s, never) && !c.wait_until(m, past, never) &&
	       m.wait_for(0s) == m.wait_until(past) && c.wait_for(m, 0s) == c.wait_until(m, past);
}

int main(int argc, char **) /* NOLINT(bugprone-exception-escape) */
{
	if (argc > 1)
		objmon::monitor().unlock();
	return !times_out_everywhere();
}
