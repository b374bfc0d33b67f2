package com.invaract.verification.notification;

import com.invaract.verification.bridge.Message;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/** The bounded queue of one sink, and a thread that lives for as long as it has work. */
final class SinkQueue {
  /** Gets each event that the sink does not take, once. */
  final Optional<SinkQueue> deadLetters;

  private final Message route;
  private final NotificationSink sink;
  private final ClassLoader loader = Thread.currentThread().getContextClassLoader();

  private final Deque<NotificationEvent> queue = new ArrayDeque<>();
  private long queuedChars;
  private NotificationEvent inFlight;
  private boolean flushWanted;
  private Thread worker;

  /** So that an outage logs one line, and not one for each event. */
  private volatile String lastCause;

  /** {@code deadLetters} may be null. */
  SinkQueue(Message route, NotificationSink sink, SinkQueue deadLetters) {
    this.route = route;
    this.sink = sink;
    this.deadLetters = Optional.ofNullable(deadLetters);
  }

  /** Never waits for the sink. */
  void offer(NotificationEvent event) {
    if (!enqueue(event)) {
      giveUp(event, "its queue is full");
    }
  }

  private synchronized boolean enqueue(NotificationEvent event) {
    if (queue.size() >= route.number("maxEvents") || queuedChars >= route.number("maxChars")) {
      return false;
    }
    queue.add(event);
    queuedChars += event.toJson().length();
    wake();
    return true;
  }

  /** Has the sink flushed once the queue is empty. */
  synchronized void beginFlush() {
    flushWanted = true;
    wake();
  }

  /** Waits until {@code deadline}, and then gives up on every event left, the one in flight too. */
  void endFlush(long deadline) {
    List<NotificationEvent> left = new ArrayList<>();
    synchronized (this) {
      Threads.await(this, () -> worker == null, deadline);
      if (inFlight != null) {
        left.add(inFlight);
        inFlight = null;
      }
      left.addAll(queue);
      queue.clear();
      queuedChars = 0;
      if (worker != null) {
        worker.interrupt();
      }
    }
    left.forEach(event -> giveUp(event, "the job ended first"));
  }

  private void giveUp(NotificationEvent event, String cause) {
    String warning = route.text("warning").replace("{cause}", cause);
    if (deadLetters.isEmpty()) {
      Log.warn(warning + ": " + event);
      return;
    }
    deadLetters.get().offer(event);
    if (!cause.equals(lastCause)) {
      lastCause = cause;
      Log.warn(warning);
    }
  }

  private void wake() {
    if (worker == null) {
      worker = Threads.start(route.text("name"), loader, this::work);
    }
  }

  private void work() {
    while (true) {
      NotificationEvent event;
      synchronized (this) {
        // An interrupt was meant for the call before.
        Thread.interrupted();
        event = queue.poll();
        inFlight = event;
        if (event != null) {
          queuedChars -= event.toJson().length();
        } else if (flushWanted) {
          flushWanted = false;
        } else {
          worker = null;
          notifyAll();
          return;
        }
      }
      if (event == null) {
        flush();
      } else {
        deliver(event);
      }
    }
  }

  private void deliver(NotificationEvent event) {
    String cause = null;
    try {
      sink.publish(event);
    } catch (Throwable e) {
      // Even an Error must not get out: Spark can answer an uncaught one by ending the JVM.
      cause = Undelivered.describe(e);
    }
    // Under the lock, so that a flush that is giving up cannot miss the event.
    synchronized (this) {
      if (inFlight != null && cause != null) {
        giveUp(event, cause);
      }
      inFlight = null;
    }
  }

  private void flush() {
    try {
      sink.flush();
    } catch (Throwable e) {
      Log.warn("Invaract could not flush `" + route.text("name") + "`: " + Undelivered.describe(e));
    }
  }
}
