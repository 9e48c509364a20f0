// SPDX-License-Identifier: MIT
#include <nsync.h>

#include "../runner/workloads.hpp"

using namespace nsync;

struct Nsync : Adapter {
	struct Cond {
		nsync_cv cv = NSYNC_CV_INIT;
	};
	using WaitSet = Cond;

	nsync_mu mu = NSYNC_MU_INIT;

	void lock()
	{
		nsync_mu_lock(&mu);
	}

	void unlock()
	{
		nsync_mu_unlock(&mu);
	}

	bool try_lock()
	{
		return nsync_mu_trylock(&mu);
	}

	void wait(Cond &c)
	{
		nsync_cv_wait(&c.cv, &mu);
	}

	void notify(Cond &c)
	{
		nsync_cv_signal(&c.cv);
	}

	void notify_all(Cond &c)
	{
		nsync_cv_broadcast(&c.cv);
	}
};

int main(int argc, char **argv)
{
	return runner_main<Nsync>(argc, argv);
}
