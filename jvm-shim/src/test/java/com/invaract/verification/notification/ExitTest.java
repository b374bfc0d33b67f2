package com.invaract.verification.notification;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.verification.bridge.Core;
import com.invaract.verification.bridge.Gate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Jobs in JVMs of their own, which end without closing their publisher. */
@Timeout(120)
class ExitTest {
  private static final int EVENTS = 200;

  @TempDir Path folder;

  /** Takes a notifyConfig, a folder for its files, and the way to end. */
  public static final class Job {
    public static void main(String[] args) throws IOException {
      Path own = Path.of(args[1]);
      Gate gate = Jobs.gate(Core.bundled(), Files.readString(Path.of(args[0])), own);
      Publisher publisher = Publisher.open(gate, Jobs::write);
      List<String> events = Jobs.refusals(gate, EVENTS);
      Files.write(own.resolve("made"), events);
      publisher.publish(events.subList(0, EVENTS - 1));
      // As Spark's own hook does with the job's summary.
      Runtime.getRuntime()
          .addShutdownHook(new Thread(() -> publisher.publish(events.subList(EVENTS - 1, EVENTS))));
      if (args[2].equals("throw")) {
        System.in.readAllBytes();
        throw new IllegalStateException("refused");
      }
    }

    private Job() {}
  }

  private Process start(String name, String ending, String config) throws IOException {
    Path own = Files.createDirectory(folder.resolve(name));
    ProcessBuilder job =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-Dfile.encoding=UTF-8",
            "-cp",
            System.getProperty("java.class.path"),
            Job.class.getName(),
            Files.writeString(own.resolve("notify.properties"), config).toString(),
            own.toString(),
            ending);
    job.environment().put("HOOK_TOKEN", "s3cret\n");
    return job.redirectErrorStream(true).redirectOutput(own.resolve("log").toFile()).start();
  }

  @Test
  void atExitEachEventIsDeliveredOrDeadLettered() throws Exception {
    try (Server server = new Server("200", "200", Server.STALL)) {
      String config =
          """
          sink.class=FanOutNotificationSink
          sink.property.sinks=hook,audit
          sink.property.hook.class=HttpNotificationSink
          sink.property.hook.property.url=%s
          sink.property.hook.property.bearerTokenEnv=HOOK_TOKEN
          sink.property.hook.property.timeoutMs=3600000
          sink.property.hook.property.deadLetter.path=%s/dead
          sink.property.audit.class=FileNotificationSink
          sink.property.audit.property.path=%s/audit
          """
              .formatted(server.url(), folder, folder);

      Process job = start("job", "throw", config);
      // The job ends once its third post has stalled, however long its HTTP client takes to start.
      server.requests.acquire(3);
      job.getOutputStream().close();

      assertThat(job.waitFor()).isEqualTo(1);

      List<String> made = Jobs.lines(folder.resolve("job/made"));
      List<String> accountedFor = new ArrayList<>(server.bodies.subList(0, 2));
      accountedFor.addAll(Jobs.lines(folder.resolve("dead")));
      assertThat(accountedFor).hasSize(EVENTS).isEqualTo(made);
      assertThat(Jobs.lines(folder.resolve("audit"))).isEqualTo(made);
      assertThat(server.headers.get(0).getFirst("Authorization")).isEqualTo("Bearer s3cret");
      assertThat(Files.readString(folder.resolve("job/log")))
          .contains("`hook` (the job ended first)")
          .doesNotContain("s3cret", "hunter2");
      assertThat(Files.readString(folder.resolve("job/report.json")))
          .contains("\"status\":\"FAIL\"");
      assertThat(folder.resolve("job/report.html")).isNotEmptyFile();
    }
  }

  @Test
  void severalJobsAppendToOneFile() throws Exception {
    String config = "sink.class=FileNotificationSink\nsink.property.path=" + folder.resolve("all");
    List<Process> jobs = List.of(start("a", "return", config), start("b", "return", config));

    for (Process job : jobs) {
      assertThat(job.waitFor()).isZero();
    }

    assertThat(Jobs.lines(folder.resolve("all")))
        .hasSize(2 * EVENTS)
        .containsSubsequence(Jobs.lines(folder.resolve("a/made")))
        .containsSubsequence(Jobs.lines(folder.resolve("b/made")));
  }
}
