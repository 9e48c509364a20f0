/* SPDX-License-Identifier: MIT */
/* Who races, and on what. */
#ifndef BENCH_PLAN_HPP
#define BENCH_PLAN_HPP

#include <string>
#include <vector>

#include "../sample.hpp"

/* Groups of entrants, as bits. */
enum : unsigned int {
	OBJMON = 1 << 0, /* the static library: targets apply to it */
	FUTEX = 1 << 1, /* the same on futexes, beside the module */
	BUILDS = 1 << 2, /* the other ways to link and call it */
	PEERS = 1 << 3, /* native locks: the fastest sets the bar */
	HOTSPOT = 1 << 4,
};

struct Entrant {
	std::string name;
	unsigned int group;
	std::string file; /* in the driver's folder; absent if not built */
	std::string needs; /* the packages that build it */
	std::string setting = {}; /* NAME=value, for its environment */
	std::vector<std::string> java = {}; /* the command, if file is a class */
};

/* Least speed-ups over another entrant; 0 sets none. */
struct Targets {
	double peer = 0, glibc = 0, futex = 0;
};

struct Row {
	std::string name;
	std::string workload;
	Params params;
	unsigned int groups = OBJMON | PEERS;
	Targets targets = {};
	double length = 1; /* of a sample, against the chosen time */
	std::string setting = {}; /* NAME=value, for every entrant */
	std::string unit = "ns";
	std::string smaller = {}; /* a smaller row, whose cost this should match */
	bool pinned = false;
	bool costs_nothing = false; /* the target is zero */
};

std::vector<Entrant> all_entrants(bool guest);
std::vector<Row> all_rows(bool guest);

#endif
