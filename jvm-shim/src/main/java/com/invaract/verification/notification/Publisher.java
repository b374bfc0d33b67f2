package com.invaract.verification.notification;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.invaract.verification.bridge.Gate;
import com.invaract.verification.bridge.Message;
import com.invaract.verification.bridge.Redaction;
import com.invaract.verification.notification.ReportWriter.Need;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Publishes what a gate records: events to their sinks, the report to its folder, and a draft. It
 * is for Invaract's shims, on any thread. Once it is open, no method throws.
 *
 * <p>Nothing waits for a sink or a file until {@link #close} or the JVM's exit. All waits from then
 * on share less than 5 s. An event that comes later still, as from another shutdown hook, is
 * flushed before {@link #publish} returns.
 */
public final class Publisher implements AutoCloseable {
  /** Writes files through the engine's file systems. */
  @FunctionalInterface
  public interface AtomicFiles {
    /** Makes the folder if need be, writes under a temporary name, and renames over the file. */
    void write(String location, byte[] bytes) throws IOException;
  }

  /** Less than the 30 s after which Hadoop gives up on a shutdown hook, as Spark's is. */
  private static final Duration LONGEST_WAIT_FOR_CLOSE = Duration.ofSeconds(20);

  /** Null if nothing is published of the job. */
  private final Routes routes;

  /** Of the report and of the draft's file, as far as the job has them. */
  private final List<ReportWriter> writers = new ArrayList<>();

  /** Null if the job has no report. */
  private final ReportWriter reportWriter;

  /** Null unless this is a dry run. */
  private final DraftWriter draft;

  private final Redaction redaction = new Redaction();
  private final Thread hook = Threads.daemon("exit", this::atExit);
  private volatile boolean ending;
  private volatile boolean hasChanged;
  private long nanosLeft;
  private boolean awaitsClose;

  private Publisher(Gate gate, AtomicFiles files) {
    Optional<Message> plan = gate.publish();
    routes = plan.map(Routes::of).orElse(null);
    nanosLeft = routes == null ? 0 : routes.flushTime.toNanos();
    Message report =
        plan.filter(it -> it.has("report")).map(it -> it.object("report")).orElse(null);
    reportWriter =
        report == null ? null : new ReportWriter("report", report, () -> writeReport(gate, files));
    if (reportWriter != null) {
      writers.add(reportWriter);
    }
    Message target = plan.filter(it -> it.has("draft")).map(it -> it.object("draft")).orElse(null);
    draft = target == null ? null : new DraftWriter(gate, files, redaction);
    if (draft != null && target.text("path") != null) {
      writers.add(new ReportWriter("draft", target, draft::write));
    }
  }

  /**
   * Builds the gate's sinks. If it publishes nothing, the result does nothing and costs nothing.
   *
   * @throws com.invaract.verification.ContractViolationException if a sink cannot be configured
   */
  public static Publisher open(Gate gate, AtomicFiles files) {
    Publisher publisher = new Publisher(gate, files);
    try {
      if (publisher.routes != null) {
        Runtime.getRuntime().addShutdownHook(publisher.hook);
      }
    } catch (IllegalStateException exiting) {
      publisher.ending = true;
    }
    return publisher;
  }

  /**
   * Hides the matches of the application's {@code regex} in every later event, report and draft.
   */
  public void redact(Pattern regex) {
    redaction.add(regex);
  }

  /** Returns the number by which a check asks for the redaction of its session's {@code regex}. */
  public long numberOf(Pattern regex) {
    return redaction.numberOf(regex);
  }

  /** Has an earlier run's report replaced now, as this run may be killed before its first check. */
  public void begin() {
    if (reportWriter != null) {
      reportWriter.request(Need.NOW);
    }
  }

  /** Queues the events of one answer of the core, and has the report rewritten. */
  public void publish(List<String> events) {
    if (events.isEmpty() || routes == null) {
      return;
    }
    Need need = hasChanged ? Need.ROUTINE : Need.PROMPT;
    for (String json : events) {
      try {
        byte[] redacted = redaction.apply("event", json.getBytes(UTF_8));
        if (routes.offer(NotificationEvent.fromJson(new String(redacted, UTF_8)))) {
          need = Need.PROMPT;
        }
      } catch (RuntimeException | VirtualMachineError e) {
        // A regex can overflow the stack, and the event must not go out unredacted.
        Log.warn("Invaract could not publish an event: " + e.getClass().getName());
      }
    }
    changed(need);
  }

  /** Has the report and the draft written again, after a change that has no event. */
  public void rewrite() {
    if (routes != null) {
      changed(Need.NOW);
    }
  }

  /**
   * Says that the engine's own shutdown hook will publish the last events and call {@link #close}.
   * The flush at exit then waits for that, so that a stalled sink cannot use up their time.
   */
  public synchronized void expectClose() {
    awaitsClose = true;
  }

  /** Delivers or dead-letters every event, writes the report, and removes the shutdown hook. */
  @Override
  public void close() {
    if (routes == null) {
      return;
    }
    flush();
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException exiting) {
      // The hook has run or will, and finds nothing left.
    }
  }

  private void writeReport(Gate gate, AtomicFiles files) throws IOException {
    Message target = gate.publish().orElseThrow().object("report");
    byte[] json = redaction.apply("report", gate.report());
    files.write(target.text("jsonPath"), json);
    files.write(target.text("pagePath"), Gate.page(json));
  }

  private void changed(Need need) {
    hasChanged = true;
    try {
      writers.forEach(it -> it.request(need));
    } catch (OutOfMemoryError noThread) {
      Log.warn("Invaract could not start a thread for its report");
    }
    if (ending) {
      flush();
    }
  }

  private synchronized void atExit() {
    long deadline = System.nanoTime() + LONGEST_WAIT_FOR_CLOSE.toNanos();
    Threads.await(this, () -> ending || !awaitsClose, deadline);
    flush();
  }

  private synchronized void flush() {
    ending = true;
    notifyAll();
    long deadline = System.nanoTime() + nanosLeft;
    try {
      writers.forEach(ReportWriter::beginFlush);
      routes.flush(deadline);
      writers.forEach(it -> it.endFlush(deadline));
      if (draft != null && hasChanged) {
        draft.logUnlessDelivered();
      }
    } catch (OutOfMemoryError noThread) {
      Log.warn("Invaract could not start a thread to flush its events");
    }
    nanosLeft = Math.max(0, deadline - System.nanoTime());
  }
}
