/* SPDX-License-Identifier: MIT */
/* Workloads in which no other thread wants a thread's objects. */
#ifndef BENCH_ALONE_HPP
#define BENCH_ALONE_HPP

#include <new>

#include "object.hpp"

/* Enough operations between two looks at the phase to hide that look. */
constexpr long BATCH = 256;

/*
 * Each thread makes its objects, calls prepare on each, then applies op to
 * them in turn. Op adds its weight in operations to the object's count.
 */
template <class L, class Prepare, class Op>
Sample sweep(const Params &p, Prepare prepare, Op op, long weight = 1)
{
	const long passes = (BATCH + p.objects - 1) / p.objects;
	const long batch = passes * p.objects * weight;

	return race(p,
		    [=](Worker &self) {
			    std::vector<Object<L>> objects(p.objects);
			    Object<L> *const first = objects.data(), *const end = first + p.objects;

			    for (Object<L> &object : objects)
				    prepare(object);
			    self.repeat([=] {
				    for (long pass = 0; pass < passes; pass++)
					    for (Object<L> *object = first; object != end; object++)
						    op(*object);
				    return batch;
			    });
			    require(sum_counts(objects) == self.total,
				    "every operation is counted");
		    })
		.sample;
}

constexpr auto as_made = [](auto &) {};

template <class L, class Prepare>
Sample visit_own(const Params &p, Prepare prepare)
{
	/* Even a test for no work would show beside a biased enter and exit. */
	if (!p.section && !p.think)
		return sweep<L>(p, prepare, [](Object<L> &o) { o.visit(); });
	return sweep<L>(p, prepare, [p](Object<L> &o) { o.visit(p.section, p.think); });
}

template <class L>
Sample own(const Params &p)
{
	return visit_own<L>(p, as_made);
}

template <class L>
Sample own_hashed(const Params &p)
{
	if constexpr (L::has_mark)
		return visit_own<L>(p, [](Object<L> &o) { o.lock.hash(); });
	return own<L>(p);
}

/* Makes each object anew, and locks it once. */
template <class L>
Sample own_fresh(const Params &p)
{
	return sweep<L>(p, as_made, [](Object<L> &o) {
		o.lock.~L();
		new (&o.lock) L;
		o.visit();
	});
}

template <class L>
Sample own_try(const Params &p)
{
	return sweep<L>(p, as_made, [](Object<L> &o) {
		if (o.lock.try_lock()) {
			o.count++;
			o.lock.unlock();
		}
	});
}

template <class L>
Sample own_timed(const Params &p)
{
	if constexpr (L::has_deadline) {
		const timespec far = { clock_ns() / 1000000000 + 3600, 0 };

		return sweep<L>(p, as_made, [&far](Object<L> &o) {
			if (o.lock.lock_until(far)) {
				o.count++;
				o.lock.unlock();
			}
		});
	}
	unsupported();
}

/* Enters one lock p.objects levels deep. */
template <class L>
Sample recursive(const Params &p)
{
	using R = typename L::Recursive;

	if constexpr (!std::is_void_v<R>) {
		const long depth = p.objects;
		Params one = p;

		one.objects = 1;
		return sweep<R>(
			one, as_made,
			[depth](Object<R> &o) {
				for (long level = 0; level < depth; level++) {
					o.lock.lock();
					o.count++;
				}
				for (long level = 0; level < depth; level++)
					o.lock.unlock();
			},
			depth);
	}
	unsupported();
}

/* Holds p.objects locks at once, and leaves the newest or the oldest first. */
template <class L, bool OLDEST_FIRST>
Sample nested(const Params &p)
{
	return race(p,
		    [&](Worker &self) {
			    std::vector<Object<L>> objects(p.objects);

			    self.repeat([held = objects.data(), n = p.objects] {
				    for (long i = 0; i < n; i++) {
					    held[i].lock.lock();
					    held[i].count++;
				    }
				    for (long i = 0; i < n; i++)
					    held[OLDEST_FIRST ? i : n - 1 - i].lock.unlock();
				    return n;
			    });
			    require(sum_counts(objects) == self.total,
				    "every operation is counted");
		    })
		.sample;
}

/* Asks for a hash that exists, or for the first hash of a new object. */
template <class L, bool FIRST>
Sample hash(const Params &p)
{
	if constexpr (L::has_mark)
		return sweep<L>(p, as_made, [](Object<L> &o) {
			if (FIRST)
				new (&o.lock) L;
			o.count += o.lock.hash() != 0;
		});
	unsupported();
}

#endif
