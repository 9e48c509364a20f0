// SPDX-License-Identifier: MIT
#include "glibc.hpp"

struct Adaptive : Glibc<PTHREAD_MUTEX_ADAPTIVE_NP> {
	using Recursive = void;
	using Fair = void;
};

int main(int argc, char **argv)
{
	return runner_main<Adaptive>(argc, argv);
}
