# SPDX-License-Identifier: GPL-2.0
"""Drives libobjmon through its exported symbols alone. Usage: monitors.py LIBRARY CASE"""

import ctypes
import errno
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

THREADS = 4
ROUNDS = 200

lib = ctypes.CDLL(sys.argv[1], use_errno=True)
lib.objmon_backend.restype = ctypes.c_char_p
lib.objmon_held.restype = ctypes.c_bool
lib.objmon_owner_died.restype = ctypes.c_bool
lib.objmon_depth.restype = ctypes.c_uint64
lib.objmon_mark.restype = ctypes.c_uint64
lib.objmon_self.restype = ctypes.c_uint64
lib.objmon_interrupt.argtypes = [ctypes.c_uint64]

monitor = ctypes.pointer(ctypes.c_uint64())


@contextmanager
def synchronized() -> Iterator[None]:
    lib.objmon_enter(monitor)
    yield
    assert lib.objmon_exit(monitor) == 0


def spawn(function: Callable[[], Any]) -> Future[Any]:
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(function())
        except Exception as error:  # noqa: BLE001 (result() raises it)
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def soon() -> ctypes.Array[ctypes.c_long]:
    return (ctypes.c_long * 2)(*divmod(time.monotonic_ns() + 10**6, 10**9))


def states() -> None:
    assert lib.objmon_backend().decode() == os.environ["OBJMON_BACKEND"]
    with synchronized(), synchronized():
        assert lib.objmon_mark(monitor) & 0b111 == 0b101
        assert lib.objmon_depth(monitor) == 2
        identity = lib.objmon_hash(monitor)
        assert lib.objmon_mark(monitor) & 0b11 == 0b10
    assert lib.objmon_mark(monitor) & 0b111 == 0b001
    with synchronized():
        assert lib.objmon_mark(monitor) & 0b11 == 0b00
    assert lib.objmon_hash(monitor) == identity
    lib.objmon_init(monitor)
    assert monitor[0] == 0


def errors() -> None:
    ctypes.set_errno(errno.EDOM)
    for call in lib.objmon_exit, lib.objmon_wait, lib.objmon_notify:
        assert call(monitor) == errno.EPERM
    with synchronized():
        assert spawn(lambda: lib.objmon_try_enter(monitor)).result() == errno.EBUSY
        timed = spawn(lambda: lib.objmon_enter_until(monitor, soon()))
        assert timed.result() == errno.ETIMEDOUT
        assert lib.objmon_wait_until(monitor, soon()) == errno.ETIMEDOUT
        assert lib.objmon_held(monitor)
    assert ctypes.get_errno() == errno.EDOM


def exclusion() -> None:
    total = 0

    def count() -> None:
        nonlocal total
        for _ in range(ROUNDS):
            with synchronized():
                seen = total
                # A foreign call drops the interpreter's lock, which leaves only ours.
                assert lib.objmon_depth(monitor) == 1
                total = seen + 1

    for thread in [spawn(count) for _ in range(THREADS)]:
        thread.result()
    assert total == THREADS * ROUNDS


def condition() -> None:
    turn = ctypes.pointer(ctypes.c_uint64())
    moves: list[int] = []

    def play(side: int) -> None:
        with synchronized():
            for _ in range(ROUNDS):
                while len(moves) % 2 != side:
                    assert lib.objmon_cond_wait(turn, monitor) == 0
                moves.append(side)
                assert lib.objmon_cond_notify(turn, monitor) == 0

    other = spawn(lambda: play(1))
    play(0)
    other.result()
    assert moves == [0, 1] * ROUNDS


def interrupt() -> None:
    waiter = lib.objmon_self()

    def disturb() -> None:
        with synchronized():
            assert lib.objmon_interrupt(waiter) == 0

    with synchronized():
        other = spawn(disturb)
        assert lib.objmon_wait(monitor) == errno.EINTR
    other.result()


def owner_death() -> None:
    spawn(lambda: lib.objmon_enter(monitor)).result()
    with synchronized():
        assert lib.objmon_owner_died(monitor)


globals()[sys.argv[2]]()
