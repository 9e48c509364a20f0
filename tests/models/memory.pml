/* SPDX-License-Identifier: MIT */
/*
 * Memory with a store buffer for each thread, as on x86. A thread sees its own
 * stores at once, and others see them in order, at any later time.
 *
 * Define THREADS (2 or 3) and CELLS first. Threads are numbered from 1, and
 * each has the variables "me" and "ok". A statement uses LOAD() at most once.
 */

/* ./run gives each fault's name a number, and plants one of them, or 0. */
byte fault;
#define PLANTED(name) (fault == name)
#define choose_fault() c_code { now.fault = atoi(getenv("FAULT")); }

#define DEPTH 3

typedef Buffer {
	byte size;
	byte cell[DEPTH];
	short value[DEPTH]
};

short memory[CELLS];
Buffer buffers[THREADS];

#define BUFFER(t) buffers[(t) - 1]
#define BUFFERED(i, c, otherwise) \
	(BUFFER(me).size > i && BUFFER(me).cell[i] == (c) -> BUFFER(me).value[i] : otherwise)
#define LOAD(c) BUFFERED(2, c, BUFFERED(1, c, BUFFERED(0, c, memory[c])))

inline drain_one(t)
{
	memory[BUFFER(t).cell[0]] = BUFFER(t).value[0];
	BUFFER(t).cell[0] = BUFFER(t).cell[1];
	BUFFER(t).value[0] = BUFFER(t).value[1];
	BUFFER(t).cell[1] = BUFFER(t).cell[2];
	BUFFER(t).value[1] = BUFFER(t).value[2];
	BUFFER(t).cell[2] = 0;
	BUFFER(t).value[2] = 0;
	BUFFER(t).size--
}

/* Only inside a d_step. */
inline drain(t)
{
	do
	:: BUFFER(t).size -> drain_one(t)
	:: else -> break
	od;
	skip
}

inline store(c, v)
{
	d_step {
		if
		:: BUFFER(me).size == DEPTH -> drain_one(me)
		:: else
		fi;
		BUFFER(me).cell[BUFFER(me).size] = c;
		BUFFER(me).value[BUFFER(me).size] = v;
		BUFFER(me).size++
	}
}

/* A read-modify-write, or an ordered store. @v may read memory[c]. */
inline update(c, v)
{
	d_step {
		drain(me);
		memory[c] = v
	}
}

inline cas(c, old, new)
{
	d_step {
		drain(me);
		ok = memory[c] == (old);
		memory[c] = (ok -> (new) : memory[c])
	}
}

/* barrier.c */
inline barrier_on(t)
{
	d_step { drain(me); skip };
	d_step { drain(t); skip }
}

active proctype hardware()
{
end:
	do
	:: d_step { BUFFER(1).size -> drain_one(1) }
	:: d_step { BUFFER(2).size -> drain_one(2) }
#if THREADS > 2
	:: d_step { BUFFER(3).size -> drain_one(3) }
#endif
	od
}
