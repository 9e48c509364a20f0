/* SPDX-License-Identifier: MIT */
/* Atomics, time and system calls, none of which touches errno or malloc. */
#ifndef OBJMON_BASE_H
#define OBJMON_BASE_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

typedef uint32_t u32;
typedef uint64_t u64;

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define container_of(ptr, type, member) ((type *)((char *)(ptr)-offsetof(type, member)))
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#define __aligned(bytes) __attribute__((__aligned__(bytes)))
#define __cold __attribute__((__cold__))
#define noinline __attribute__((__noinline__))
#define CALLER __builtin_return_address(0)
#define CACHE_LINE 64

#define load_relaxed(p) __atomic_load_n(p, __ATOMIC_RELAXED)
#define load_acquire(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
#define load_ordered(p) __atomic_load_n(p, __ATOMIC_SEQ_CST)
#define store_relaxed(p, v) __atomic_store_n(p, v, __ATOMIC_RELAXED)
#define store_release(p, v) __atomic_store_n(p, v, __ATOMIC_RELEASE)
#define store_ordered(p, v) __atomic_store_n(p, v, __ATOMIC_SEQ_CST)

/* Every read-modify-write is sequentially consistent. */
#define xchg(p, v) __atomic_exchange_n(p, v, __ATOMIC_SEQ_CST)
#define fetch_add(p, v) __atomic_fetch_add(p, v, __ATOMIC_SEQ_CST)
#define fetch_sub(p, v) __atomic_fetch_sub(p, v, __ATOMIC_SEQ_CST)
#define fetch_or(p, v) __atomic_fetch_or(p, v, __ATOMIC_SEQ_CST)
#define fetch_and(p, v) __atomic_fetch_and(p, v, __ATOMIC_SEQ_CST)
/* On failure, try_cas() leaves the current value in *@old. */
#define try_cas(p, old, v) \
	__atomic_compare_exchange_n(p, old, v, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)
#define cas(p, old, v) __sync_bool_compare_and_swap(p, old, v)

/* Orders this thread against its own signal handlers. */
#define signal_fence() __atomic_signal_fence(__ATOMIC_SEQ_CST)

#define NSEC_PER_USEC 1000ULL
#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC 1000000000ULL

static inline u64 min_u64(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 clock_ns(clockid_t clock)
{
	struct timespec ts;

	clock_gettime(clock, &ts);
	return ts.tv_sec * NSEC_PER_SEC + ts.tv_nsec;
}

static inline u64 now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static inline struct timespec to_timespec(u64 ns)
{
	return (struct timespec){ (time_t)(ns / NSEC_PER_SEC), (long)(ns % NSEC_PER_SEC) };
}

/* A bijection that spreads each bit of @x over the result. */
static inline u64 scramble(u64 x)
{
	x = (x ^ (x >> 32)) * 0x9e3779b97f4a7c15ULL;
	x = (x ^ (x >> 29)) * 0x9e3779b97f4a7c15ULL;
	return x ^ (x >> 32);
}

static inline void cpu_relax(void)
{
#if defined(__x86_64__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	__asm__ volatile("isb");
#endif
}

/* Returns a negative errno. Never a cancellation point. */
long sys_call(long number, const long args[6]);
#define sys(number, ...) sys_call(SYS_##number, (const long[6]){ __VA_ARGS__ })

/* Zeroed pages, or NULL. */
void *map_pages(size_t size);
/* The same; short of memory, it backs off until there is some. */
void *map_pages_nofail(size_t size);
void unmap_pages(void *pages, size_t size);

/* Wait a moment for another thread's next few steps; longer each time. */
void back_off(unsigned int *attempts);

/* Returns the mask to give signals_restore(). */
u64 signals_block(void);
void signals_restore(u64 mask);

/* Write "objmon: ", the strings, and a newline, to standard error. */
void say_parts(const char *const *parts);
#define say(...) say_parts((const char *const[]){ __VA_ARGS__, NULL })

struct digits {
	char text[24];
};

const char *format_number(struct digits *digits, u64 value, unsigned int base);
#define decimal(value) format_number(&(struct digits){ "" }, value, 10)
#define hex(value) format_number(&(struct digits){ "" }, value, 16)

/* A chaos build yields at each race window, and fails what may fail. */
#ifdef OBJMON_CHAOS
void race_window(void);
bool chaos_fails(void);
#else
static inline void race_window(void)
{
}

static inline bool chaos_fails(void)
{
	return false;
}
#endif

#endif /* OBJMON_BASE_H */
