package com.invaract.verification.notification;

import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Threads that never keep a job alive, and waits that never outlast their deadline. */
final class Threads {
  private Threads() {}

  /** The thread inherits none of the job's thread-locals, such as Spark's job group. */
  static Thread daemon(String name, Runnable work) {
    Thread thread = new Thread(null, work, "invaract-" + name, 0, false);
    thread.setDaemon(true);
    return thread;
  }

  /** Starts such a thread, which finds the job's classes through {@code loader}. */
  static Thread start(String name, ClassLoader loader, Runnable work) {
    Thread thread = daemon(name, work);
    thread.setContextClassLoader(loader);
    thread.start();
    return thread;
  }

  /**
   * Waits on {@code monitor}, which the caller holds, and returns whether {@code done} came true.
   * An interrupt is kept for later, as a job that is being cancelled still has events to deliver.
   *
   * @param deadline by {@link System#nanoTime}
   */
  static boolean await(Object monitor, BooleanSupplier done, long deadline) {
    boolean interrupted = false;
    while (!done.getAsBoolean() && deadline - System.nanoTime() > 0) {
      try {
        TimeUnit.NANOSECONDS.timedWait(monitor, deadline - System.nanoTime());
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return done.getAsBoolean();
  }
}
