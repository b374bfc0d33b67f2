package com.invaract.sparkadapter.holds;

import com.invaract.sparkadapter.observe.ApplicationEnd;
import java.lang.ref.WeakReference;
import java.util.Timer;
import java.util.TimerTask;
import org.apache.spark.SparkContext;

/** Has holds settled when they fall due, and when the application ends. */
final class HoldTimer {
  private final Holds holds;
  private WeakReference<SparkContext> context = new WeakReference<>(null);
  private Timer timer;
  private boolean isRunning;

  HoldTimer(Holds holds) {
    this.holds = holds;
  }

  /** No thread runs while nothing is held. */
  synchronized void schedule(SparkContext spark) {
    if (isRunning) {
      return;
    }
    if (timer != null) {
      timer.cancel();
      timer = null;
    }
    Long dueInMs = holds.dueInMs();
    if (dueInMs == null || spark.isStopped()) {
      return;
    }
    if (context.get() != spark) {
      context = new WeakReference<>(spark);
      ApplicationEnd.register(spark, holds::end);
    }
    timer = new Timer("invaract-holds", true);
    timer.schedule(
        new TimerTask() {
          @Override
          public void run() {
            setRunning(true);
            boolean isSettled = holds.settleDue();
            setRunning(false);
            if (isSettled) {
              schedule(spark);
            }
          }
        },
        dueInMs);
  }

  private synchronized void setRunning(boolean isRunning) {
    this.isRunning = isRunning;
  }
}
