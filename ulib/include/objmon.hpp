/* SPDX-License-Identifier: MIT */
/*
 * Monitors and conditions for C++17. An interrupt throws objmon::interrupted, and
 * misuse std::system_error; built without exceptions, either ends the program.
 */
#ifndef OBJMON_HPP
#define OBJMON_HPP

#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include <objmon/runtime.h>

namespace objmon
{

/* The monitor is held as it was before the call that threw. */
class interrupted : public std::system_error
{
public:
	explicit interrupted(const char *call) : system_error(EINTR, std::generic_category(), call)
	{
	}
};

namespace detail
{

using steady = std::chrono::steady_clock; /* CLOCK_MONOTONIC */
/* Holds any duration without overflow, and any real one to the nanosecond. */
using span = std::chrono::duration<long double, std::nano>;

[[noreturn, gnu::cold]] inline void fail(int error, const char *call)
{
#ifdef __cpp_exceptions
	if (error == EINTR)
		throw interrupted(call);
	throw std::system_error(error, std::generic_category(), call);
#else
	std::fprintf(stderr, "%s: %s\n", call, std::generic_category().message(error).c_str());
	std::abort();
#endif
}

inline void check(int error, const char *call)
{
	if (error)
		fail(error, call);
}

inline bool in_time(int error, const char *call)
{
	if (error != ETIMEDOUT)
		check(error, call);
	return !error;
}

inline std::chrono::time_point<steady, span> after(span timeout)
{
	return steady::now() + timeout;
}

template <class Clock, class Duration>
span time_left(const std::chrono::time_point<Clock, Duration> &deadline)
{
	return span(deadline.time_since_epoch()) - span(Clock::now().time_since_epoch());
}

/* Rounds up, and stops at a century from now. */
template <class Time>
timespec monotonic(const Time &deadline)
{
	using namespace std::chrono;
	constexpr span century = hours(24 * 36525);
	span left = time_left(deadline);

	if (!(left > span::zero()))
		return timespec{};

	auto at = ceil<nanoseconds>(after(left < century ? left : century).time_since_epoch());
	return timespec{ duration_cast<seconds>(at).count(), (at % seconds(1)).count() };
}

/* A condition, or with none the monitor's own wait set. */
struct wait_set {
	objmon_cond_t *c;
	objmon_t *m;

	bool wait(const timespec *deadline) const
	{
		return in_time(c ? objmon_cond_wait_until(c, m, deadline) :
				   objmon_wait_until(m, deadline),
			       "objmon: wait");
	}

	template <class Predicate>
	void wait_while_not(Predicate &ready) const
	{
		while (!ready())
			wait(nullptr);
	}

	/* Waits once: a second wait could miss a notify that came between the two. */
	template <class Time>
	std::cv_status wait_until(const Time &deadline) const
	{
		const timespec at = monotonic(deadline);

		return wait(&at) ? std::cv_status::no_timeout : std::cv_status::timeout;
	}

	template <class Time, class Predicate>
	bool wait_until(const Time &deadline, Predicate &ready) const
	{
		while (!ready()) {
			wait_until(deadline);
			if (!(time_left(deadline) > span::zero()))
				return ready();
		}
		return true;
	}
};

} // namespace detail

/* A recursive TimedLockable with a wait set, in 8 bytes that need no destructor. */
class monitor
{
public:
	constexpr monitor() noexcept = default;
	monitor(const monitor &) = delete;
	monitor &operator=(const monitor &) = delete;

	explicit monitor(objmon_class_t cls)
	{
		detail::check(objmon_init_class(&m, cls), "objmon: no such class");
	}

	void lock() noexcept
	{
		objmon_enter(&m);
	}

	void lock_interruptibly()
	{
		detail::check(objmon_enter_interruptibly(&m, nullptr), "objmon: lock");
	}

	[[nodiscard]] bool try_lock() noexcept
	{
		return !objmon_try_enter(&m);
	}

	[[nodiscard]] bool try_lock_for(detail::span timeout)
	{
		return try_lock_until(detail::after(timeout));
	}

	template <class Time>
	[[nodiscard]] bool try_lock_until(const Time &deadline)
	{
		if (try_lock())
			return true;
		while (detail::time_left(deadline) > detail::span::zero()) {
			const timespec at = detail::monotonic(deadline);

			if (detail::in_time(objmon_enter_until(&m, &at), "objmon: lock"))
				return true;
		}
		return false;
	}

	void unlock()
	{
		detail::check(objmon_exit(&m), "objmon: unlock");
	}

	void wait()
	{
		own_set().wait(nullptr);
	}

	template <class Predicate>
	void wait(Predicate ready)
	{
		own_set().wait_while_not(ready);
	}

	/* With a predicate these return its last value, and without one a std::cv_status. */
	template <class... Predicate>
	auto wait_for(detail::span timeout, Predicate... ready)
	{
		return own_set().wait_until(detail::after(timeout), ready...);
	}

	template <class Time, class... Predicate>
	auto wait_until(const Time &deadline, Predicate... ready)
	{
		return own_set().wait_until(deadline, ready...);
	}

	void notify_one()
	{
		detail::check(objmon_notify(&m), "objmon: notify");
	}

	void notify_all()
	{
		detail::check(objmon_notify_all(&m), "objmon: notify");
	}

	void yield()
	{
		detail::check(objmon_yield(&m), "objmon: yield");
	}

	/* For the queries, the hash and the rest of the C interface. */
	objmon_t *native_handle() noexcept
	{
		return &m;
	}

private:
	detail::wait_set own_set() noexcept
	{
		return { nullptr, &m };
	}

	objmon_t m = OBJMON_INIT;
};

/* A further wait set. Every call takes the monitor, which the caller holds. */
class condition
{
public:
	constexpr condition() noexcept = default;
	condition(const condition &) = delete;
	condition &operator=(const condition &) = delete;

	void wait(monitor &m)
	{
		with(m).wait(nullptr);
	}

	template <class Predicate>
	void wait(monitor &m, Predicate ready)
	{
		with(m).wait_while_not(ready);
	}

	template <class... Predicate>
	auto wait_for(monitor &m, detail::span timeout, Predicate... ready)
	{
		return with(m).wait_until(detail::after(timeout), ready...);
	}

	template <class Time, class... Predicate>
	auto wait_until(monitor &m, const Time &deadline, Predicate... ready)
	{
		return with(m).wait_until(deadline, ready...);
	}

	void notify_one(monitor &m)
	{
		detail::check(objmon_cond_notify(&c, m.native_handle()), "objmon: notify");
	}

	void notify_all(monitor &m)
	{
		detail::check(objmon_cond_notify_all(&c, m.native_handle()), "objmon: notify");
	}

	objmon_cond_t *native_handle() noexcept
	{
		return &c;
	}

private:
	detail::wait_set with(monitor &m) noexcept
	{
		return { &c, m.native_handle() };
	}

	objmon_cond_t c = OBJMON_COND_INIT;
};

} // namespace objmon

#endif /* OBJMON_HPP */
