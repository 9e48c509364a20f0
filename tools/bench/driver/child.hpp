/* SPDX-License-Identifier: MIT */
/* Takes one sample in a fresh process, so that no lock has a history. */
#ifndef BENCH_CHILD_HPP
#define BENCH_CHILD_HPP

#include <filesystem>

#include "plan.hpp"

enum class Status {
	OK,
	UNSUPPORTED,
	FAILED
};

std::filesystem::path runner_folder();
std::string describe_command(const Row &row, const Entrant &entrant);
Status take_sample(const Row &row, const Entrant &entrant, Sample &sample);

#endif
