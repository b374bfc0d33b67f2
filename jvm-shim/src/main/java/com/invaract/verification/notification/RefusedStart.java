package com.invaract.verification.notification;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.invaract.verification.ContractViolationException;
import com.invaract.verification.bridge.Deadline;
import com.invaract.verification.bridge.Failures;
import com.invaract.verification.bridge.Gate;
import com.invaract.verification.bridge.Message;
import com.invaract.verification.bridge.Opening;
import com.invaract.verification.bridge.Redaction;
import com.invaract.verification.bridge.Refusals;
import java.util.Map;

/** Publishes why a job cannot start, so that an earlier run's report does not stand as its own. */
public final class RefusedStart {
  /** Holds when there is no core to read the settings. */
  private static final long SECONDS_WITHOUT_CORE = 15;

  private RefusedStart() {}

  /** {@code job} is as for {@link Gate#describeJob}. It waits a bounded time, and never throws. */
  public static void publish(Opening start, Throwable cause, Map<String, ?> job) {
    try {
      Deadline deadline;
      try {
        deadline = start.deadline().notAgain();
      } catch (ContractViolationException noCore) {
        emptyReport(start);
        return;
      }
      ContractViolationException why =
          cause instanceof ContractViolationException
              ? (ContractViolationException) cause
              : Refusals.fault("the gate failed to start with " + Failures.placeOf(cause));
      Message refused = describe(start, Map.of("cause", why.getResult().fields(), "job", job));
      Redaction redaction = new Redaction();
      start.files.secrets().forEach(redaction::add);
      Routes routes = Routes.ofSoundSinks(refused);
      byte[] event = redaction.apply("event", refused.text("event").getBytes(UTF_8));
      routes.offer(NotificationEvent.fromJson(new String(event, UTF_8)));
      routes.flush(System.nanoTime() + routes.flushTime.toNanos());
      if (refused.has("report")) {
        Message report = refused.object("report");
        byte[] json = redaction.apply("report", report.text("json").getBytes(UTF_8));
        write(start, deadline, report.text("jsonPath"), json);
        write(start, deadline, report.text("pagePath"), Gate.page(json));
      }
    } catch (Exception | LinkageError | StackOverflowError e) {
      // A file system's message quotes the URI, which may hold credentials.
      String failure = e instanceof Deadline.NoAnswer ? e.getMessage() : e.getClass().getName();
      Log.warn("Invaract could not report that the job cannot start: " + failure);
    }
  }

  private static Message describe(Opening start, Map<String, ?> facts) {
    try {
      return start.ask("refusedStart", facts).object("refusedStart");
    } catch (ContractViolationException noAnswer) {
      // That file is the only one that the core asks for.
      start.giveUpOn(start.settings().getOrDefault("notifyConfig", "").strip());
      return start.ask("refusedStart", facts).object("refusedStart");
    }
  }

  /** Only the core can make a report. No command takes an empty one for a pass. */
  private static void emptyReport(Opening start) throws Exception {
    String folder = start.settings().getOrDefault("report", "").strip();
    if (!folder.isEmpty() && !folder.contains("{app}") && !folder.contains("{run}")) {
      Deadline deadline = new Deadline(SECONDS_WITHOUT_CORE, 0);
      write(start, deadline, folder.replaceFirst("/?$", "/report.json"), new byte[0]);
      write(start, deadline, folder.replaceFirst("/?$", "/report.html"), new byte[0]);
    }
  }

  private static void write(Opening start, Deadline deadline, String location, byte[] bytes)
      throws Exception {
    deadline.within(
        Deadline.storeOf(location),
        () -> {
          start.files.write(location, bytes);
          return null;
        });
  }
}
