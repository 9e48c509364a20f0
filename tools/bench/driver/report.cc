// SPDX-License-Identifier: MIT
#include "report.hpp"

#include <err.h>

#include <algorithm>

constexpr double LEAST_SHARE = 1.0 / 3;
/* How much dearer an operation may be in the larger of two rows. */
constexpr double FLAT = 1.5;

double Series::quantile(double Sample::*field, double fraction) const
{
	std::vector<double> values;

	for (const Sample &sample : samples)
		if (!std::isnan(sample.*field))
			values.push_back(sample.*field);
	if (values.empty() || status != Status::OK)
		return NAN;
	std::sort(values.begin(), values.end());

	const double place = fraction * double(values.size() - 1);

	return (values[size_t(floor(place))] + values[size_t(ceil(place))]) / 2;
}

/* Up to two decimals, as three digits need; never an exponent. */
static std::string figure(double value, const char *suffix = "")
{
	const int decimals = value >= 100 || value == 0 ? 0 : value >= 10 ? 1 : 2;
	char text[64];

	if (!std::isfinite(value))
		return "-";
	snprintf(text, sizeof(text), "%.*f%s", decimals, value, suffix);
	return text;
}

/* The best of these groups, or the one of this name, if any has a result. */
static const Series *fastest(const std::vector<Series> &results, unsigned int groups,
			     const char *name = nullptr)
{
	const Series *best = nullptr;

	for (const Series &series : results) {
		if (series.status != Status::OK || !(series.entrant.group & groups))
			continue;
		if (name && series.entrant.name != name)
			continue;
		if (!best || series.median() < best->median())
			best = &series;
	}
	return best;
}

Report::Report(const std::string &csv_path, bool in_guest) : label(in_guest ? "emulated" : "native")
{
	if (csv_path.empty())
		return;
	csv = fopen(csv_path.c_str(), "we");
	if (!csv)
		err(EXIT_FAILURE, "cannot write %s", csv_path.c_str());
	fputs("row,lock,machine,threads,objects,section,think,samples,unit,median,min,max,"
	      "cpu_ns,switches,worst_ns,least_share,ratio,target,futex_target\n",
	      csv);
}

void Report::write_csv(const Row &row, const Series &s, double ratio)
{
	const Params &p = row.params;

	fprintf(csv, "%s,%s,%s,%ld,%ld,%ld,%ld,%zu,%s", row.name.c_str(), s.entrant.name.c_str(),
		label, p.threads, p.objects, p.section, p.think, s.samples.size(),
		row.unit.c_str());
	for (double value :
	     { s.median(), s.quantile(&Sample::cost, 0), s.quantile(&Sample::cost, 1),
	       s.median(&Sample::cpu_ns), s.median(&Sample::switches),
	       s.quantile(&Sample::worst_ns, 1), s.median(&Sample::share), ratio, row.targets.peer,
	       row.targets.futex }) {
		fputc(',', csv);
		if (std::isfinite(value))
			fprintf(csv, "%.5g", value);
	}
	fputc('\n', csv);
}

static void print_line(std::initializer_list<std::string> cells)
{
	for (const std::string &cell : cells)
		printf(&cell == cells.begin() ? "  %-14s" : " %11s", cell.c_str());
	putchar('\n');
}

static void print_series(const Series &s, double ratio)
{
	const double range = s.quantile(&Sample::cost, 1) - s.quantile(&Sample::cost, 0);

	print_line({ s.entrant.name, figure(s.median()),
		     s.samples.size() > 1 ? figure(100 * range / s.median(), "%") : "-",
		     figure(s.median(&Sample::cpu_ns)), figure(1000 * s.median(&Sample::switches)),
		     figure(s.quantile(&Sample::worst_ns, 1) / 1e6),
		     figure(s.median(&Sample::share)), figure(ratio, "x") });
}

void Report::add(const Row &row, const std::vector<Series> &results)
{
	const Series *bar = fastest(results, PEERS);
	const Params &p = row.params;

	printf("\n%s (%s): threads %ld, objects %ld, section %ld, think %ld%s%s\n",
	       row.name.c_str(), label, p.threads, p.objects, p.section, p.think,
	       row.setting.empty() ? "" : ", ", row.setting.c_str());
	print_line({ "lock", row.unit, "spread", "CPU ns", "switch/1k", "worst ms", "share",
		     "ratio" });
	for (const Series &series : results) {
		const double ratio = bar && row.unit == "ns" ? bar->median() / series.median() :
							       NAN;

		if (series.status == Status::FAILED) {
			print_line({ series.entrant.name, "FAILED" });
			failed++;
		} else if (series.status == Status::OK) {
			print_series(series, ratio);
			if (csv)
				write_csv(row, series, ratio);
		}
	}
	judge(row, results);
	fflush(nullptr);
}

namespace
{

/* objmon's result on one row, against each thing that is asked of it. */
struct Verdict {
	const Series &ours;
	std::string text = {};
	bool judged = false, met = true;

	void note(const std::string &clause)
	{
		text += (text.empty() ? "" : "; ") + clause;
	}

	void demand(bool holds, const std::string &clause)
	{
		note(clause + (holds ? "" : " MISSED"));
		judged = true;
		met &= holds;
	}

	void compare(const Series *other, double target, const char *role)
	{
		if (!other) {
			if (target > 0)
				note(std::string(role) + " did not run");
			return;
		}

		const double ratio = other->median() / ours.median();
		const std::string clause = figure(ratio, "x ") + other->entrant.name;

		if (target > 0)
			demand(ratio >= target, clause + " (target " + figure(target, "x)"));
		else
			note(clause);
	}

	/* A win bought with starvation or burnt CPU does not count. */
	void check_conduct(const Series *glibc)
	{
		const double share = ours.median(&Sample::share);

		demand(share >= LEAST_SHARE, "share " + figure(share));
		if (glibc) {
			const double cpu = ours.median(&Sample::cpu_ns) /
					   glibc->median(&Sample::cpu_ns);

			demand(cpu <= 1, "CPU " + figure(cpu, " of glibc's"));
		}
	}
};

} // namespace

static void compare_speed(Verdict &verdict, const Row &row, const std::vector<Series> &results)
{
	const Series *glibc = fastest(results, PEERS, "glibc");
	const Targets &targets = row.targets;

	verdict.compare(fastest(results, PEERS), targets.peer, "the peers");
	if (targets.glibc > 0)
		verdict.compare(glibc, targets.glibc, "glibc");
	verdict.compare(fastest(results, FUTEX), targets.futex, "objmon-futex");
	verdict.compare(fastest(results, HOTSPOT), 0, "HotSpot");
	if (verdict.judged && row.params.threads > 1)
		verdict.check_conduct(glibc);
}

void Report::judge(const Row &row, const std::vector<Series> &results)
{
	const Series *ours = fastest(results, OBJMON);

	if (!ours)
		return;

	const double cost = costs[row.name] = ours->median();
	Verdict verdict = { *ours };
	char head[64];

	if (row.costs_nothing)
		verdict.demand(cost == 0, figure(cost, " ") + row.unit);
	else
		verdict.note(figure(cost, " ") + row.unit);
	if (row.unit == "ns")
		compare_speed(verdict, row, results);
	if (costs.count(row.smaller)) {
		const double growth = cost / costs[row.smaller];

		verdict.demand(growth <= FLAT, figure(growth, "x the cost in ") + row.smaller);
	}
	if (verdict.judged)
		(verdict.met ? met : missed)++;
	snprintf(head, sizeof(head), "%-6s %-16s ",
		 !verdict.judged ? "" :
		 verdict.met	 ? "met" :
				   "MISSED",
		 row.name.c_str());
	verdicts.push_back(head + verdict.text);
	printf("  objmon: %s\n", verdict.text.c_str());
}

bool Report::finish()
{
	printf("\nSummary (%s)\n", label);
	for (const std::string &verdict : verdicts)
		puts(verdict.c_str());
	printf("%d rows met their targets, %d missed, %d runs failed\n", met, missed, failed);
	if (csv && (ferror(csv) || fclose(csv)))
		errx(EXIT_FAILURE, "cannot write the CSV file");
	return !failed;
}
