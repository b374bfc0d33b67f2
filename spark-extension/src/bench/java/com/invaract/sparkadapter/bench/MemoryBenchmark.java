package com.invaract.sparkadapter.bench;

import com.invaract.sparkadapter.testing.Engine;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.ReportedLineage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntFunction;

/**
 * Follows the driver's memory over many checks, each of a fresh plan. Resident memory is Linux's
 * figure for the whole process, so it includes the core. The first row shows Spark's own drift.
 */
public final class MemoryBenchmark {
  private static final int SAMPLES = 5;

  private static final String CONTRACT =
      """
      inputs:
      - name: orders
        location: $DIR/warehouse/orders
        schema: {fields: [{name: id, type: long, required: true}, {name: email, type: string, sensitivityTags: [pii]}]}
      outputs:
      - name: out
        location: $DIR/out
        schema: {fields: [{name: id, type: long, required: true, constraints: [{type: range, gt: 0}]}]}
      rules: [{type: forbid_sensitive_flow, tags: [pii], allowThrough: [sha2]}]
      """;

  private static final String WRITE =
      "INSERT OVERWRITE DIRECTORY '$DIR/%s' USING parquet SELECT id, sha2(email, 256) AS who,"
          + " sum(amount) AS amount FROM orders WHERE id > %d GROUP BY id, email";

  private final Job job =
      new Job().given("CREATE TABLE orders (id long, email string, amount double) USING parquet");
  private final int checks;

  private MemoryBenchmark(int checks) {
    this.checks = checks;
  }

  /** Takes the number of checks in a row, by default 10,000. */
  public static void main(String[] arguments) throws IOException {
    try {
      new MemoryBenchmark(arguments.length == 0 ? 10_000 : Integer.parseInt(arguments[0])).run();
    } finally {
      Engine.context().stop();
    }
  }

  private void run() throws IOException {
    System.out.printf(
        "Spark %s: MiB resident (MiB of live heap), at the start and after every %d checks%n",
        job.admin.version(), checks / SAMPLES);
    row("No gate", i -> "out", "mode=off");
    row("Gate", i -> "out", "staticDataQuality=on");
    row("Gate, a new folder each time", i -> "out/batch=" + i, "staticDataQuality=on");
    row("Gate and report", i -> "out", "staticDataQuality=on", ReportedLineage.REPORT);
    // The report is rewritten once a minute, so its buffers take several rows to show.
    for (int more = 0; more < 4; more++) {
      follow("The same gate goes on", i -> "out");
    }
  }

  private void row(String name, IntFunction<String> folder, String... settings) throws IOException {
    job.under(CONTRACT, settings);
    follow(name, folder);
  }

  private void follow(String name, IntFunction<String> folder) throws IOException {
    System.out.printf("%-30s", name);
    sample();
    for (int i = 1; i <= checks; i++) {
      ReportedLineage.plan(job, WRITE.formatted(folder.apply(i), i));
      if (i % (checks / SAMPLES) == 0) {
        sample();
      }
    }
    System.out.println();
  }

  private static void sample() throws IOException {
    System.gc();
    long heap = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    String status = Files.readString(Path.of("/proc/self/status"));
    long residentKib = Long.parseLong(status.replaceFirst("(?s).*VmRSS:\\s*(\\d+).*", "$1"));
    System.out.printf(" %7.1f (%5.1f)", residentKib / 1024.0, heap / 1048576.0);
  }
}
