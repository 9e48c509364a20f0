// SPDX-License-Identifier: GPL-2.0
/* <objmon.hpp> with the standard guards and clocks. The kernel's harness is for C alone. */
#include <mutex>
#include <thread>
#include <type_traits>

#include <objmon.hpp>

#include "lib/selftest.h"

using namespace std::chrono_literals;
using std::chrono::steady_clock;
using std::chrono::system_clock;

static_assert(sizeof(objmon::monitor) == 8 && sizeof(objmon::condition) == 8);
static_assert(std::is_trivially_destructible_v<objmon::monitor>);
static_assert(!std::is_copy_constructible_v<objmon::monitor>);

namespace
{

objmon::monitor m;
objmon::condition c;

uint64_t depth()
{
	return objmon_depth(m.native_handle());
}

template <class Call>
int error_of(Call call)
{
	try {
		call();
	} catch (const objmon::interrupted &) {
		return -EINTR;
	} catch (const std::system_error &error) {
		return error.code().value();
	}
	return 0;
}

void guards_nest_and_release_on_a_throw()
{
	CHECK(error_of([] {
		      const std::lock_guard outer(m);
		      const std::unique_lock inner(m, std::try_to_lock);

		      CHECK(inner && depth() == 2);
		      objmon_synchronized(m.native_handle(), throw objmon::interrupted("test"));
	      }) == -EINTR);
	CHECK(depth() == 0);
}

void scoped_lock_takes_two_in_either_order()
{
	objmon::monitor second;
	int count = 0;
	auto add = [&count](objmon::monitor *a, objmon::monitor *b) {
		for (int i = 0; i < 200; i++) {
			const std::scoped_lock both(*a, *b);

			count++;
		}
	};
	std::thread other(add, &m, &second);

	add(&second, &m);
	other.join();
	CHECK(count == 400);
}

void timed_locks_keep_any_clocks_deadline()
{
	struct actor *owner = actor_new();
	const auto steady = steady_clock::now() + 1ms;
	const auto wall = system_clock::now() + 2ms;

	actor_do(owner, step_enter, m.native_handle());
	CHECK(!std::unique_lock(m, steady) && steady_clock::now() >= steady);
	CHECK(!std::unique_lock(m, wall) && system_clock::now() >= wall);
	CHECK(!m.try_lock_for(0.1ms) && !m.try_lock_for(std::chrono::hours::min()));
	CHECK(!m.try_lock_until(steady_clock::time_point::min()));
	actor_do(owner, step_exit, m.native_handle());
	actor_end(owner);
	CHECK(std::unique_lock(m, -1s));
}

void the_longest_timeouts_do_not_overflow()
{
	std::unique_lock held(m);
	std::thread other([] {
		const std::unique_lock lock(m, std::chrono::hours::max());

		CHECK(lock);
		m.notify_one();
		CHECK(c.wait_until(m, system_clock::time_point::max()) ==
		      std::cv_status::no_timeout);
	});

	AWAIT(objmon_queue_length(m.native_handle()));
	CHECK(m.wait_for(std::chrono::seconds::max()) == std::cv_status::no_timeout);
	c.notify_one(m);
	held.unlock();
	other.join();
}

void waits_time_out_or_meet_their_predicate()
{
	const std::lock_guard held(m);
	const auto deadline = steady_clock::now() + 1ms;
	int turn = 0;

	CHECK(m.wait_until(deadline) == std::cv_status::timeout && steady_clock::now() >= deadline);
	CHECK(c.wait_for(m, -1s) == std::cv_status::timeout);
	CHECK(!m.wait_for(1ms, [] { return false; }));

	std::thread other([&turn] {
		const std::lock_guard lock(m);

		turn = 1;
		m.notify_all();
		c.wait(m, [&turn] { return turn == 2; });
		turn = 3;
		c.notify_all(m);
	});
	m.wait([&turn] { return turn == 1; });
	turn = 2;
	c.notify_all(m);
	CHECK(c.wait_for(m, 1h, [&turn] { return turn == 3; }));
	other.join();
}

void interrupts_and_misuse_throw()
{
	CHECK(error_of([] { m.unlock(); }) == EPERM);
	CHECK(error_of([] { m.wait(); }) == EPERM);
	CHECK(error_of([] { m.yield(); }) == EPERM);
	CHECK(error_of([] { c.notify_one(m); }) == EPERM);
	CHECK(error_of([] { const objmon::monitor of_no_class(99); }) == EINVAL);

	objmon_interrupt(objmon_self());
	CHECK(error_of([] { m.lock_interruptibly(); }) == -EINTR && depth() == 0);
	m.lock_interruptibly();
	objmon_interrupt(objmon_self());
	CHECK(error_of([] { c.wait(m); }) == -EINTR && depth() == 1);
	m.unlock();
}

struct trial {
	void (*body)();
	const char *name;
	enum start start;
};

int run(void *arg)
{
	const auto *trial = static_cast<const struct trial *>(arg);
	struct subject subject = {};

	subject_prepare(&subject, m.native_handle(), trial->start);
	trial->body();
	subject_finish(&subject);
	return 0;
}

} // namespace

int main()
{
/* clang-format off */
#define TRIAL(name) { name, #name, START_FRESH }
	/* clang-format on */
	struct trial trials[] = {
		TRIAL(guards_nest_and_release_on_a_throw),
		TRIAL(scoped_lock_takes_two_in_either_order),
		TRIAL(timed_locks_keep_any_clocks_deadline),
		TRIAL(the_longest_timeouts_do_not_overflow),
		TRIAL(waits_time_out_or_meet_their_predicate),
		TRIAL(interrupts_and_misuse_throw),
	};
	int number = 0, failed = 0;

	printf("1..%zu\n", std::size(trials) * (START_INFLATED + 1));
	for (struct trial &trial : trials) {
		for (int start = START_FRESH; start <= START_INFLATED; start++) {
			trial.start = static_cast<enum start>(start);
			const bool ok = run_forked(run, &trial) == 0;

			printf("%s %d start%d.%s\n", ok ? "ok" : "not ok", ++number, start,
			       trial.name);
			failed += !ok;
		}
	}
	return failed != 0;
}
