// SPDX-License-Identifier: MIT
#include "glibc.hpp"

int main(int argc, char **argv)
{
	return runner_main<Glibc<PTHREAD_MUTEX_DEFAULT>>(argc, argv);
}
