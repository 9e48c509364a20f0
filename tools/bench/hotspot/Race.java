// SPDX-License-Identifier: MIT

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntFunction;

/** The phases and counters of runner/harness.cc, with a warm-up long enough for the compiler. */
final class Race {
	/** One thread's work. */
	interface Job {
		/** Returns how many operations it did. */
		long step() throws InterruptedException;

		default void finish(long total) {}
	}

	/** Warm-up has several phases, so that compiled code has seen a phase change. */
	private static final int MEASURE = 4, PROBE = 5, STOP = 6, NONE = -1;
	private static final long WARM_UP_PHASE_MS = 50;
	private static final ThreadMXBean CLOCKS = ManagementFactory.getThreadMXBean();

	private final Worker[] workers;
	private volatile int phase;
	private long probeStart, wall;

	/** Runs the whole race. Each thread calls jobs once, with its number. */
	Race(int threads, long millis, IntFunction<Job> jobs) throws InterruptedException {
		contextSwitches(); // Loads its classes before the threads compete for the CPUs.
		workers = new Worker[threads];
		for (int id = 0; id < threads; id++) {
			workers[id] = new Worker(id, jobs);
			workers[id].start();
		}
		for (; phase < MEASURE; phase++)
			Thread.sleep(WARM_UP_PHASE_MS);
		long start = System.nanoTime();
		Thread.sleep(millis);
		probeStart = System.nanoTime();
		phase = PROBE;
		wall = probeStart - start;
		Thread.sleep(threads > 1 ? millis / 3 : 0);
		phase = STOP;
		for (Worker worker : workers)
			worker.join();
	}

	long total() {
		long total = 0;
		for (Worker worker : workers)
			total += worker.total;
		return total;
	}

	/** The line that sample.hpp describes. */
	String sample() {
		double done = 0, cpu = 0, switches = 0, worst = 0, least = Double.MAX_VALUE;
		for (Worker worker : workers) {
			done += worker.measured;
			cpu += worker.cpu;
			switches += worker.switches;
			worst = Math.max(worst, worker.worst);
			least = Math.min(least, worker.measured);
		}
		if (workers.length == 1)
			worst = least = Double.NaN;
		return wall / done + " " + cpu / done + " " + switches / done + " " + worst + " "
			+ least * workers.length / done;
	}

	private static long contextSwitches() {
		try {
			long sum = 0;
			for (String line : Files.readAllLines(Path.of("/proc/thread-self/status")))
				if (line.contains("ctxt_switches"))
					sum += Long.parseLong(line.substring(line.indexOf('\t') + 1));
			return sum;
		} catch (IOException e) {
			throw new UncheckedIOException(e);
		}
	}

	private final class Worker extends Thread {
		private final int id;
		private final IntFunction<Job> jobs;
		private int seen = NONE;
		private long total, measured, cpu, switches, worst, lap;

		Worker(int id, IntFunction<Job> jobs) {
			this.id = id;
			this.jobs = jobs;
		}

		@Override
		public void run() {
			Job job = jobs.apply(id);
			try {
				for (long done = 0; advance(done);)
					done = repeat(job, seen == PROBE ? NONE : seen);
			} catch (InterruptedException e) {
				throw new IllegalStateException(e);
			}
			job.finish(total);
		}

		private long repeat(Job job, int stay) throws InterruptedException {
			long done = 0;
			do
				done += job.step();
			while (phase == stay);
			return done;
		}

		private boolean advance(long done) {
			int now = phase;
			total += done;
			if (seen == MEASURE) {
				measured = done;
				cpu = CLOCKS.getCurrentThreadCpuTime() - cpu;
				switches = contextSwitches() - switches;
			}
			if (now == MEASURE) {
				switches = contextSwitches();
				cpu = CLOCKS.getCurrentThreadCpuTime();
			}
			if (now >= PROBE) {
				long since = Math.max(lap, probeStart);
				lap = System.nanoTime();
				worst = Math.max(worst, lap - since);
			}
			seen = now;
			return now != STOP;
		}
	}
}
