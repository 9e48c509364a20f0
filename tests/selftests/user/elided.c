// SPDX-License-Identifier: GPL-2.0
/* With NDEBUG, both versions of deposit() must be the same instructions. */
#include <objmon/confined.h>

struct account {
	objmon_confined_t lock;
	long balance;
};

long deposit(struct account *account, long amount);

long deposit(struct account *account, long amount)
{
#ifdef WITHOUT_LOCKING
	return account->balance += amount;
#else
	objmon_guard(&account->lock);
	objmon_enter(&account->lock);
	if (objmon_try_enter(&account->lock) || objmon_enter_until(&account->lock, NULL))
		return -1;
	objmon_synchronized(&account->lock, account->balance += amount);
	objmon_notify(&account->lock);
	objmon_notify_all(&account->lock);
	objmon_yield(&account->lock);
	for (int i = 0; i < 3; i++)
		objmon_exit(&account->lock);
	return account->balance;
#endif
}
