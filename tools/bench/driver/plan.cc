// SPDX-License-Identifier: MIT
#include "plan.hpp"

static Entrant hotspot(const char *name, const char *bias)
{
	/* Compile at once and fully, but keep every lock that the source has. */
	const std::vector<std::string> java = {
		"java",
		"-Xbatch",
		"-XX:-TieredCompilation",
		"-XX:+UseSerialGC",
		"-Xmn64m",
		"-XX:-EliminateLocks",
		"-XX:-EliminateNestedLocks",
		"-XX:-DoEscapeAnalysis",
		"-XX:-PrintWarnings",
		"-XX:-UsePerfData",
		bias,
	};

	return { name, HOTSPOT, "Runner.class", "openjdk-17-jdk-headless", "", java };
}

std::vector<Entrant> all_entrants(bool guest)
{
	return {
		{ "objmon", OBJMON, "run-objmon", "libobjmon",
		  guest ? "OBJMON_BACKEND=kernel" : "" },
		{ "objmon-futex", FUTEX, "run-objmon", "libobjmon", "OBJMON_BACKEND=futex" },
		{ "objmon-shared", BUILDS, "run-objmon-shared", "libobjmon" },
		{ "objmon-pic", BUILDS, "run-objmon-pic", "libobjmon" },
		{ "objmon-cxx", BUILDS, "run-objmon-cxx", "libobjmon" },
		{ "glibc", PEERS, "run-glibc", "libc6-dev" },
		{ "adaptive", PEERS, "run-adaptive", "libc6-dev" },
		{ "nsync", PEERS, "run-nsync", "libnsync-dev" },
		{ "abseil", PEERS, "run-abseil", "libabsl-dev" },
		{ "parking_lot", PEERS, "run-parking_lot", "cargo and librust-parking-lot-dev" },
		hotspot("hotspot-bias", "-XX:+UseBiasedLocking"),
		hotspot("hotspot", "-XX:-UseBiasedLocking"),
	};
}

namespace
{

constexpr long FEW = 64, MILLION = 1000000;

/* Params are threads, objects, section and think. */
class Table
{
public:
	explicit Table(bool in_guest) : guest(in_guest)
	{
		add_targets();
		add_module_targets();
		if (guest)
			return;
		pace = 0.5;
		add_forms();
		add_sizes();
	}

	std::vector<Row> rows;

private:
	static std::string named(const std::string &stem, long size)
	{
		return stem + "/" + std::to_string(size);
	}

	Row &add(const std::string &name, const char *workload, Params params)
	{
		Row row = { name, workload, params };

		/* One thread is steady; many need time for the scheduler to run each. */
		row.length = pace * (params.threads == 1 ? 0.5 : params.threads >= 64 ? 2 : 1);
		row.groups |= guest ? FUTEX : 0U;
		return rows.emplace_back(row);
	}

	Row &aim(const std::string &name, const char *workload, Params params, Targets native)
	{
		Row &row = add(name, workload, params);

		row.targets = guest ? Targets{ 0, 0, 1 } : native;
		row.groups |= guest ? 0U : HOTSPOT;
		return row;
	}

	Row &with_builds(Row &row) const
	{
		row.groups |= guest ? 0U : BUILDS;
		return row;
	}

	void add_targets()
	{
		with_builds(aim("own", "own", { 1, FEW }, { 3.5 }));

		Row &thin = with_builds(aim("thin", "own", { 1, FEW }, { 1.8 }));

		thin.setting = "OBJMON_BIAS=0";
		thin.groups &= ~HOTSPOT; /* its thin lock is on the rows beside this */
		aim("hashed", "own-hashed", { 1, FEW }, { 1.8 });
		for (long threads : { 2, 4, 16, 64 }) {
			Row &row = aim(named("hot", threads), "hot", { threads, 1, 5, 5 },
				       { 1.3, 2.5 });

			if (threads == 4)
				with_builds(row);
		}
		for (long threads : { 2, 4, 16, 64 })
			aim(named("micro", threads), "hot", { threads, 1, 1000, 500 }, { 1.1 });
		for (long threads : { 2, 8 })
			aim(named("random", threads), "random", { threads, MILLION }, { 1.3 });
		aim("handover", "handover", { 2, 4096 }, { 1.3 });
		aim("own-after", "own-after", { 1, FEW }, { 3 });
		aim("pingpong", "pingpong", { 2 }, { 20 });
		aim("pingpong-pinned", "pingpong", { 2 }, { 1 }).pinned = true;
		for (long threads : { 4, 16 })
			aim(named("queue", threads), "queue", { threads, 16, 5, 20 }, { 3 });
		for (long threads : { 8, 16, 64 })
			aim(named("barrier", threads), "barrier", { threads }, { 1.5 });
	}

	void add_module_targets()
	{
		Row &sleepy = add("pingpong-nospin", "pingpong", { 2 });

		sleepy.setting = "OBJMON_SPIN=0";
		sleepy.targets = guest ? Targets{ 2.5, 0, 2 } : Targets{};
		add("request", "pingpong", { 2, 1, 0, 40000 }).targets.peer = guest ? 1.3 : 0;
	}

	void add_forms()
	{
		add("fresh", "fresh", { 1, FEW });
		with_builds(add("try", "try", { 1, FEW }));
		add("timed", "timed", { 1, FEW });
		with_builds(add("nested/4", "nested", { 1, 4 }));
		add("recursive/4", "recursive", { 1, 4 });
		add("hash", "hash", { 1, FEW });
		add("hash-first", "hash-first", { 1, FEW });
		add("fair/4", "fair", { 4, 1, 5, 5 });
		add("yield/1", "yield", { 1 });
		add("yield/4", "yield", { 4, 1, 100 });
		add("pingpong-exit", "pingpong-exit", { 2 });
		add("pingpong-cond", "pingpong-cond", { 2 });
		add("queue-all/4", "queue-all", { 4, 16, 5, 20 });
	}

	/* Two rows that differ in one size, and should cost the same. */
	void add_pair(const char *workload, Params params, long Params::*size, long larger)
	{
		const std::string smaller = named(workload, params.*size);

		add(smaller, workload, params).groups = OBJMON;
		params.*size = larger;
		add(named(workload, larger), workload, params).smaller = smaller;
	}

	void add_sizes()
	{
		for (const char *workload : { "nested", "chained", "recursive" })
			add_pair(workload, { 1, 100 }, &Params::objects, 1000);
		add_pair("revoke", { 2, 10 }, &Params::threads, 1000);
		add_pair("waiters", { 1000 }, &Params::threads, 10000);
		add("startup", "startup", {});

		Row &idle = add("idle", "idle", { 16 });

		idle.unit = "ns/s";
		idle.costs_nothing = true;
		add("memory/object", "object-memory", { 1, MILLION }).unit = "bytes";
		add("memory/thread", "thread-memory", { 500 }).unit = "bytes";
		add("memory/waiter", "waiter-memory", { 500 }).unit = "bytes";
	}

	bool guest;
	double pace = 1; /* less for rows without a speed target */
};

} // namespace

std::vector<Row> all_rows(bool guest)
{
	return Table(guest).rows;
}
