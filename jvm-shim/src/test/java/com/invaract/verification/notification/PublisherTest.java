package com.invaract.verification.notification;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.invaract.verification.ContractViolationException;
import com.invaract.verification.Violation;
import com.invaract.verification.bridge.Gate;
import java.io.IOException;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class PublisherTest {
  private static final String OWN = Own.class.getName();
  private static final String NO_SINK = "sink.enabled=false";
  private static final String MARK = "*********(redacted)";
  private static final int CAPACITY = 1_000;

  private static final BlockingQueue<Object> calls = new LinkedBlockingQueue<>();
  private static final Semaphore stalled = new Semaphore(0);
  private static final Semaphore resumed = new Semaphore(0);

  @TempDir Path folder;

  /** A user's sink, which misbehaves as its {@code fault} says. */
  public static final class Own implements NotificationSink {
    private Map<String, String> properties;

    @Override
    public void configure(Map<String, String> given) {
      properties = given;
      if (has("start")) {
        throw new IllegalStateException("cannot log in with " + properties.get("password"));
      }
    }

    @Override
    public void publish(NotificationEvent event) {
      if (has("stall")) {
        stalled.release();
        resumed.acquireUninterruptibly();
      } else if (has("error")) {
        throw new AssertionError("hunter2");
      } else {
        calls.add(Thread.currentThread().isDaemon() ? event : "on the job's thread");
      }
    }

    @Override
    public void flush() {
      if (!properties.containsKey("fault")) {
        calls.add("flush");
      }
    }

    private boolean has(String fault) {
      return fault.equals(properties.get("fault"));
    }
  }

  @BeforeEach
  void forget() {
    calls.clear();
    stalled.drainPermits();
  }

  private static String fanOut(String names, String... lines) {
    return "sink.class="
        + Jobs.PACKAGE
        + "FanOutNotificationSink\nsink.property.sinks="
        + names
        + "\nsink.property."
        + String.join("\nsink.property.", lines);
  }

  private static String deliver(Gate gate, List<String> events) {
    return Jobs.logOf(
        () -> {
          try (Publisher publisher = Publisher.open(gate, Jobs::write)) {
            publisher.publish(events);
          }
        });
  }

  @Test
  void aUsersSinkGetsTypedEventsAndThenAFlush() {
    Gate gate = Jobs.gate("sink.enabled=true\nsink.class=" + OWN, null);
    gate.describeJob(Map.of("name", "nightly", "startTimeMs", 7L));
    String json = Jobs.refusal(gate);

    deliver(gate, List.of(json));

    ContractValidationEvent event = (ContractValidationEvent) calls.remove();
    assertThat(calls).containsExactly("flush");
    assertThat(event.toJson()).isEqualTo(json);
    assertThat(event.getStatus()).isEqualTo("FAILED");
    assertThat(event.getContract().orElseThrow()).startsWith("orders@1.0");
    assertThat(event.getViolations()).map(Violation::getType).containsExactly("UNVERIFIABLE_WRITE");
    assertThat(event.getMetadata()).containsEntry("hunter2", new BigDecimal("0.5"));
    assertThat(event.getJob().getName()).contains("nightly");
    assertThat(event.getJob().getStartTimeMs()).isEqualTo(7);
  }

  @Test
  void writesAndSummariesHaveClassesOfTheirOwn() {
    WriteEvent write =
        (WriteEvent)
            NotificationEvent.fromJson(
                """
                {"eventType":"WRITE","rowCount":3,"fileCount":null,"schema":[{"name":"a","type":"int","nullable":true}]}\
                """);
    JobSummaryEvent summary =
        (JobSummaryEvent)
            NotificationEvent.fromJson("{\"eventType\":\"JOB_SUMMARY\",\"checksFailed\":2}");

    assertThat(write.getRowCount()).hasValue(3);
    assertThat(write.getFileCount()).isEmpty();
    assertThat(write.getSchema().get(0).getType()).isEqualTo("int");
    assertThat(summary.getChecksFailed()).isEqualTo(2);
  }

  @Test
  void everyBadSinkStopsTheJobAtOnce() {
    Gate gate =
        Jobs.gate(
            fanOut(
                "a,b,c",
                "a.class=com.example.Absent",
                "b.class=java.lang.String",
                "c.class=" + OWN,
                "c.property.fault=start",
                "c.property.password=hunter2"),
            null);

    assertThatThrownBy(() -> Publisher.open(gate, Jobs::write))
        .hasMessageStartingWith("Contract violation: the job cannot start (3 violations)")
        .hasMessageContainingAll(
            "notify.properties:3: the sink com.example.Absent is not on the class path",
            "notify.properties:4: the sink java.lang.String is not a NotificationSink",
            "cannot log in with <password>")
        .hasNoCause()
        .isInstanceOfSatisfying(
            ContractViolationException.class,
            e ->
                assertThat(e.getViolations())
                    .map(Violation::getType)
                    .hasSize(3)
                    .containsOnly("INVALID_CONTRACT"));
  }

  @Test
  void aFanOutFiltersByStatusAndOutlivesASinkThatThrows() throws IOException {
    Path alerts = folder.resolve("alerts");
    Gate gate =
        Jobs.gate(
            fanOut(
                "bad,alerts,log",
                "bad.class=" + OWN,
                "bad.property.fault=error",
                "alerts.class=FileNotificationSink",
                "alerts.property.path=" + alerts,
                "alerts.statuses=FAILED",
                "log.class=LoggingNotificationSink"),
            null);
    String failed = Jobs.refusal(gate);
    String passed = Jobs.passed(Jobs.refusal(gate));

    String log = deliver(gate, List.of(passed, failed, "{\"eventType\":\"WRITE\"}"));

    assertThat(Jobs.lines(alerts)).containsExactly(failed);
    assertThat(log)
        .contains(
            "Invaract event: " + passed,
            "Invaract event: " + failed,
            "to `bad` (java.lang.AssertionError): " + failed);
  }

  @Test
  void aStalledSinkHoldsUpNeitherTheJobNorAnotherSink() throws Exception {
    Path dead = folder.resolve("dead");
    Gate gate =
        Jobs.gate(
            Jobs.flushingIn(1_400),
            fanOut(
                "slow,quick",
                "slow.class=" + OWN,
                "slow.property.fault=stall",
                "slow.property.deadLetter.path=" + dead,
                "quick.class=" + OWN),
            null);
    List<String> events = Jobs.refusals(gate, CAPACITY + 4);

    try (Publisher publisher = Publisher.open(gate, Jobs::write)) {
      for (String event : events) {
        publisher.publish(List.of(event));
        assertThat(calls.take()).hasToString(event);
        stalled.acquire();
        stalled.release();
      }
    }
    resumed.release();

    // First what overflowed, then the event in flight and the queue.
    List<String> expected = new ArrayList<>(events.subList(CAPACITY + 1, events.size()));
    expected.addAll(events.subList(0, CAPACITY + 1));
    assertThat(Jobs.lines(dead)).isEqualTo(expected);
  }

  @Test
  void anEventThatNoFileTakesIsLogged() {
    Gate gate =
        Jobs.gate(
            "sink.class=FileNotificationSink\nsink.property.path="
                + folder
                + "\nsink.property.deadLetter.path="
                + folder,
            null);
    String event = Jobs.refusal(gate);

    assertThat(deliver(gate, List.of(event))).contains("could not dead-letter", event);
  }

  @Test
  void anInterruptedJobStillDeliversAndSoDoesAClosedPublisher() throws IOException {
    Path file = folder.resolve("events");
    Gate gate = Jobs.gate("sink.class=FileNotificationSink\nsink.property.path=" + file, folder);
    List<String> events = Jobs.refusals(gate, 2);
    Publisher publisher = Publisher.open(gate, Jobs::write);

    Thread.currentThread().interrupt();
    publisher.publish(events.subList(0, 1));
    publisher.close();
    publisher.publish(events.subList(1, 2));

    assertThat(Thread.interrupted()).isTrue();
    assertThat(Jobs.lines(file)).isEqualTo(events);
    assertThat(folder.resolve("report.json")).hasBinaryContent(gate.report());
  }

  @Test
  void aRegexThatMatchesEverythingLeavesTheKeywords() throws IOException {
    Gate gate = Jobs.gate("sink.class=" + OWN + "\nsink.statuses=FAILED", folder);
    String json = Jobs.refusal(gate);

    try (Publisher publisher = Publisher.open(gate, Jobs::write)) {
      publisher.redact(Pattern.compile(".+"));
      publisher.publish(List.of(json));
    }

    ContractValidationEvent event = (ContractValidationEvent) calls.remove();
    assertThat(event.getStatus()).isEqualTo("FAILED");
    assertThat(event.getEventId()).isEqualTo(NotificationEvent.fromJson(json).getEventId());
    assertThat(event.getContract()).contains(MARK);
    assertThat(event.getViolations())
        .singleElement()
        .returns("UNVERIFIABLE_WRITE", Violation::getType)
        .returns(MARK, Violation::getMessage);
    assertThat(Files.readString(folder.resolve("report.html"))).contains("<title>Refused");
  }

  @Test
  void anEventThatCannotBeRedactedDoesNotGoOut() {
    Gate gate = Jobs.gate("sink.class=" + OWN, null);
    gate.describeJob(Map.of("name", "ab".repeat(500_000)));

    try (Publisher publisher = Publisher.open(gate, Jobs::write)) {
      publisher.redact(Pattern.compile("(a|b)+"));

      assertThat(Jobs.logOf(() -> publisher.publish(Jobs.refusals(gate, 1))))
          .contains("could not publish an event: java.lang.StackOverflowError");
    }

    assertThat(calls).containsExactly("flush");
  }

  @Test
  void everyRegexSeenHidesItsMatchesInTheReportAndItsPage() throws IOException {
    Gate gate = Jobs.gate("sink.class=" + OWN + "\nsink.statuses=FAILED", folder);
    gate.describeJob(Map.of("name", "job-swordfish", "user", "user-marlin"));

    try (Publisher publisher = Publisher.open(gate, Jobs::write)) {
      publisher.redact(Pattern.compile("marlin"));
      publisher.redact(Pattern.compile("\"hunter2\"|swordfish|FAILED"));
      publisher.publish(Jobs.refusals(gate, 2));
    }

    assertThat(((NotificationEvent) calls.remove()).getMetadata())
        .containsEntry("owner", "team " + MARK + " größe")
        .containsKey("hunter2");
    for (String name : List.of("report.json", "report.html")) {
      assertThat(Files.readString(folder.resolve(name)))
          .contains("job-" + MARK, "user-" + MARK)
          .doesNotContain("swordfish", "marlin");
    }
  }

  @Test
  void aRefusalsReportDoesNotWaitForTheEnd() throws InterruptedException {
    Gate gate = Jobs.gate(NO_SINK, folder);
    BlockingQueue<String> written = new LinkedBlockingQueue<>();

    try (Publisher publisher =
        Publisher.open(gate, (location, bytes) -> written.add(new String(bytes, UTF_8)))) {
      publisher.publish(Jobs.refusals(gate, 1));

      assertThat(written.take()).isEqualTo(new String(gate.report(), UTF_8));
      assertThat(written.take()).isEqualTo(new String(Gate.page(gate.report()), UTF_8));
    }
    assertThat(written).isEmpty();
  }

  @Test
  void changesDuringARewriteShareTheNextOne() throws InterruptedException {
    Gate gate = Jobs.gate(NO_SINK, folder);
    Semaphore disk = new Semaphore(0);
    AtomicInteger writes = new AtomicInteger();
    Publisher.AtomicFiles slow =
        (location, bytes) -> {
          stalled.release();
          disk.acquireUninterruptibly();
          writes.incrementAndGet();
          Jobs.write(location, bytes);
        };

    try (Publisher publisher = Publisher.open(gate, slow)) {
      publisher.publish(List.of(Jobs.passed(Jobs.refusal(gate))));
      stalled.acquire();
      for (int i = 0; i < 200; i++) {
        publisher.publish(List.of(Jobs.passed(Jobs.refusal(gate))));
      }
      disk.release(1_000);
    }

    assertThat(writes).hasValue(4);
    assertThat(folder.resolve("report.json")).hasBinaryContent(gate.report());
  }

  @Test
  void aReportThatCannotBeWrittenIsLogged() throws IOException {
    Gate gate = Jobs.gate(NO_SINK, Files.createFile(folder.resolve("file")));

    assertThat(deliver(gate, Jobs.refusals(gate, 1)))
        .containsOnlyOnce("could not write its report");
  }

  @Test
  void noHookOrThreadHoldsOnToAClosedPublisher() throws InterruptedException {
    Gate gate = Jobs.gate("sink.class=" + OWN, folder);
    Publisher publisher = Publisher.open(gate, Jobs::write);
    publisher.publish(Jobs.refusals(gate, 1));
    ReferenceQueue<Publisher> collected = new ReferenceQueue<>();
    WeakReference<Publisher> reference = new WeakReference<>(publisher, collected);

    publisher.close();
    publisher = null;

    do {
      System.gc();
    } while (collected.remove(100) == null);
    assertThat(reference.get()).isNull();
  }

  @Test
  void withNoSinkAndNoReportNothingIsPublished() {
    Gate gate = Jobs.gate(NO_SINK, null);

    assertThat(gate.publish()).isEmpty();
    assertThat(deliver(gate, List.of("{\"eventType\":\"WRITE\"}"))).isEmpty();
  }
}
