package com.invaract.verification.notification;

import com.invaract.verification.bridge.Gate;
import com.invaract.verification.bridge.Message;
import com.invaract.verification.bridge.Redaction;
import com.invaract.verification.notification.Rewriter.Need;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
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

  private final Routes routes;

  /** Of the report and of the draft's file, as far as the job has them. */
  private final List<Rewriter> rewriters = new ArrayList<>();

  /** Null unless this is a dry run. */
  private final DraftWriter draft;

  private final Map<List<Object>, Pattern> regexes = new ConcurrentHashMap<>();
  private final Thread hook = Threads.daemon("exit", this::atExit);
  private volatile boolean ending;
  private volatile boolean hasChanged;
  private long nanosLeft;
  private boolean awaitsClose;

  private Publisher(Gate gate, AtomicFiles files, Duration flushTime) {
    Message publish = gate.publish().orElse(null);
    routes = new Routes(publish == null ? List.of() : publish.objects("sinks"));
    String folder = publish == null ? null : publish.text("report");
    if (folder != null) {
      rewriters.add(new Rewriter("report", folder, () -> writeReport(gate, folder, files)));
    }
    boolean drafts = publish != null && publish.has("draft");
    draft = drafts ? new DraftWriter(gate, publish.object("draft"), files, regexes.values()) : null;
    if (draft != null && draft.path != null) {
      rewriters.add(new Rewriter("draft", draft.path, draft::write));
    }
    nanosLeft = flushTime.toNanos();
  }

  /**
   * Builds the gate's sinks. If it publishes nothing, the result does nothing and costs nothing.
   *
   * @throws com.invaract.verification.ContractViolationException if a sink cannot be configured
   */
  public static Publisher open(Gate gate, AtomicFiles files) {
    return open(gate, files, Routes.FLUSH_TIME);
  }

  static Publisher open(Gate gate, AtomicFiles files, Duration flushTime) {
    Publisher publisher = new Publisher(gate, files, flushTime);
    try {
      if (publisher.isActive()) {
        Runtime.getRuntime().addShutdownHook(publisher.hook);
      }
    } catch (IllegalStateException exiting) {
      publisher.ending = true;
    }
    return publisher;
  }

  /** Returns whether the job has a sink, a report or a draft. */
  public boolean isActive() {
    return !rewriters.isEmpty() || draft != null || !routes.isEmpty();
  }

  /**
   * Hides the matches of {@code regex}, which may be null, in every later report and draft. Call it
   * before the core sees the plan: a rewrite can fall between a verdict and {@link #publish}.
   */
  public void redactReport(Pattern regex) {
    if (regex != null && (draft != null || !rewriters.isEmpty())) {
      regexes.putIfAbsent(List.of(regex.pattern(), regex.flags()), regex);
    }
  }

  /**
   * Queues the events of one answer of the core, and has the report rewritten.
   *
   * @param regex what to hide in these events and in the report, or null
   */
  public void publish(List<String> events, Pattern regex) {
    redactReport(regex);
    if (events.isEmpty() || !isActive()) {
      return;
    }
    Collection<Pattern> hidden = regex == null ? List.of() : List.of(regex);
    Need need = Need.ROUTINE;
    for (String json : events) {
      try {
        NotificationEvent event = NotificationEvent.redacted(json, hidden);
        if (event instanceof ContractValidationEvent
            && ((ContractValidationEvent) event).getStatus().equals("FAILED")) {
          need = Need.PROMPT;
        }
        routes.offer(event);
      } catch (RuntimeException | VirtualMachineError e) {
        // A regex can overflow the stack, and the event must not go out unredacted.
        Log.warn("Invaract could not publish an event: " + e.getClass().getName());
      }
    }
    changed(need);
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
    flush();
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException exiting) {
      // The hook has run or will, and finds nothing left.
    }
  }

  private void writeReport(Gate gate, String folder, AtomicFiles files) throws IOException {
    String prefix = folder.endsWith("/") ? folder : folder + "/";
    files.write(prefix + "report.json", redacted(gate.report()));
    files.write(prefix + "report.html", gate.page(redacted(gate.reportForPage())));
  }

  private byte[] redacted(byte[] json) {
    if (regexes.isEmpty()) {
      return json;
    }
    String text = new String(json, StandardCharsets.UTF_8);
    return Redaction.apply(regexes.values(), text).getBytes(StandardCharsets.UTF_8);
  }

  private void changed(Need need) {
    hasChanged = true;
    try {
      rewriters.forEach(it -> it.request(need));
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
      rewriters.forEach(Rewriter::beginFlush);
      routes.flush(deadline);
      rewriters.forEach(it -> it.endFlush(deadline));
      if (draft != null && hasChanged) {
        draft.logUnlessDelivered();
      }
    } catch (OutOfMemoryError noThread) {
      Log.warn("Invaract could not start a thread to flush its events");
    }
    nanosLeft = Math.max(0, deadline - System.nanoTime());
  }
}
