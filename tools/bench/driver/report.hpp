/* SPDX-License-Identifier: MIT */
/* Turns samples into medians, ratios and verdicts. */
#ifndef BENCH_REPORT_HPP
#define BENCH_REPORT_HPP

#include <cstdio>
#include <map>

#include "child.hpp"

/* One entrant's samples on one row. */
struct Series {
	Entrant entrant;
	Status status = Status::OK;
	std::vector<Sample> samples = {};

	double quantile(double Sample::*field, double fraction) const;

	double median(double Sample::*field = &Sample::cost) const
	{
		return quantile(field, 0.5);
	}
};

class Report
{
public:
	Report(const std::string &csv_path, bool in_guest);
	void add(const Row &row, const std::vector<Series> &results);
	/* Prints the summary; returns whether every result was right. */
	bool finish();

private:
	void write_csv(const Row &row, const Series &series, double ratio);
	void judge(const Row &row, const std::vector<Series> &results);

	FILE *csv = nullptr;
	const char *label;
	std::map<std::string, double> costs; /* objmon's, by row */
	std::vector<std::string> verdicts;
	int met = 0, missed = 0, failed = 0;
};

#endif
