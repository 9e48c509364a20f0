/* SPDX-License-Identifier: MIT */
/*
 * What the driver and a runner say to each other. A runner is called as
 *
 *	RUNNER WORKLOAD THREADS OBJECTS SECTION THINK MILLISECONDS
 *
 * and prints the fields of one Sample, in order, on one line.
 */
#ifndef BENCH_SAMPLE_HPP
#define BENCH_SAMPLE_HPP

#include <cmath>

/* A runner's exit status when its lock lacks what the workload needs. */
constexpr int EXIT_UNSUPPORTED = 77;

struct Params {
	long threads = 1;
	long objects = 1;
	long section = 0; /* steps of work inside the lock */
	long think = 0; /* steps of work outside it */
	long millis = 0;
};

/* A field that the workload does not measure is NaN. */
struct Sample {
	double cost = NAN; /* per operation, in the row's unit */
	double cpu_ns = NAN; /* per operation */
	double switches = NAN; /* per operation */
	double worst_ns = NAN;
	double share = NAN; /* of the least-served thread; 1 is equal */
};

#endif
