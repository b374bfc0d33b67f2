package com.invaract.verification.notification;

import com.invaract.verification.bridge.Message;
import java.io.IOException;
import java.time.Duration;

/** Rewrites a report or a draft, on a thread that lives for as long as that is stale. */
final class ReportWriter {
  private static final long PAUSE_NANOS = Duration.ofMinutes(1).toNanos();

  /** A pause is also at least this many times as long as the last rewrite took. */
  private static final int PAUSE_FACTOR = 20;

  /** How soon the next rewrite is wanted. */
  enum Need {
    NONE,
    /** After the pause. */
    ROUTINE,
    /**
     * After as long as the last one took, which bounds the cost of a job that swallows refusals.
     */
    PROMPT,
    NOW
  }

  @FunctionalInterface
  interface Rewrite {
    void run() throws IOException;
  }

  private final String what;
  private final boolean mayHoldSecret;
  private final Rewrite rewrite;
  private final ClassLoader loader = Thread.currentThread().getContextClassLoader();

  private Need need = Need.NONE;
  private boolean running;
  private boolean failed;
  private long lastEnd = System.nanoTime() - PAUSE_NANOS;
  private long lastCost;

  /** {@code what} names it in the log, and {@code target} is where the core says that it goes. */
  ReportWriter(String what, Message target, Rewrite rewrite) {
    this.what = what;
    this.mayHoldSecret = target.flag("mayHoldSecret");
    this.rewrite = rewrite;
  }

  synchronized void request(Need wanted) {
    if (wanted.compareTo(need) > 0) {
      need = wanted;
      notifyAll();
    }
    if (!running) {
      Threads.start(what, loader, this::work);
      running = true;
    }
  }

  /** Cuts the pause short, and tries a rewrite that failed once more. */
  synchronized void beginFlush() {
    if (need != Need.NONE || failed) {
      request(Need.NOW);
    }
  }

  synchronized void endFlush(long deadline) {
    if (!Threads.await(this, () -> !running, deadline)) {
      Log.warn("Invaract could not write its " + what + " before the job ended");
    }
  }

  private void work() {
    while (awaitTurn()) {
      long start = System.nanoTime();
      String failure = null;
      try {
        rewrite.run();
      } catch (Throwable e) {
        // A file system's message quotes the URI, which may hold credentials.
        failure = mayHoldSecret ? e.getClass().getName() : e.toString();
      }
      if (finish(start, failure != null)) {
        Log.warn("Invaract could not write its " + what + ": " + failure);
      }
    }
  }

  private synchronized boolean awaitTurn() {
    while (need != Need.NONE) {
      Need known = need;
      long pause =
          known == Need.ROUTINE ? Math.max(PAUSE_NANOS, PAUSE_FACTOR * lastCost) : lastCost;
      if (known == Need.NOW || !Threads.await(this, () -> need != known, lastEnd + pause)) {
        need = Need.NONE;
        return true;
      }
    }
    running = false;
    notifyAll();
    return false;
  }

  /** Returns whether this is the first failure in a row. */
  private synchronized boolean finish(long start, boolean hasFailed) {
    lastEnd = System.nanoTime();
    lastCost = lastEnd - start;
    boolean isNews = hasFailed && !failed;
    failed = hasFailed;
    return isNews;
  }
}
