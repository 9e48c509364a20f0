// SPDX-License-Identifier: GPL-2.0
/*
 * A library that is awkward company for the shim: its malloc() takes a mutex,
 * and its constructor may run before the shim's.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define KEYS_WITHOUT_MALLOC 32

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);

static pthread_mutex_t heap = PTHREAD_MUTEX_INITIALIZER;

static void check(int err)
{
	if (err)
		abort();
}

void *malloc(size_t size)
{
	void *memory;

	check(pthread_mutex_lock(&heap));
	memory = __libc_malloc(size);
	check(pthread_mutex_unlock(&heap));
	return memory;
}

void *calloc(size_t nmemb, size_t size)
{
	void *memory;

	check(pthread_mutex_lock(&heap));
	memory = __libc_calloc(nmemb, size);
	check(pthread_mutex_unlock(&heap));
	return memory;
}

static void *allocate(void *unused)
{
	void *volatile memory = malloc(1);

	free(memory);
	return unused;
}

static void use_recursive_mutex(void)
{
	static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

	check(pthread_mutex_lock(&mutex));
	check(pthread_mutex_lock(&mutex) || pthread_mutex_unlock(&mutex));
	check(pthread_mutex_unlock(&mutex));
}

static void use_robust_mutex(void)
{
	pthread_mutexattr_t attr;
	pthread_mutex_t mutex;

	check(pthread_mutexattr_init(&attr) ||
	      pthread_mutexattr_setrobust(&attr, PTHREAD_MUTEX_ROBUST));
	check(pthread_mutex_init(&mutex, &attr) || pthread_mutex_lock(&mutex) ||
	      pthread_mutex_unlock(&mutex));
}

__attribute__((constructor)) static void start_early(void)
{
	pthread_t thread;
	pthread_key_t key;

	for (int i = 0; getenv("EARLY_KEYS") && i < KEYS_WITHOUT_MALLOC; i++)
		check(pthread_key_create(&key, NULL));

	allocate(NULL);
	use_recursive_mutex();
	use_robust_mutex();
	check(pthread_create(&thread, NULL, allocate, NULL) || pthread_join(thread, NULL));
	puts("early library ran");
}
