package com.invaract.sparkadapter.bench;

import com.invaract.sparkadapter.testing.Engine;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Times a new JVM from the start of its session to the end of its first write, and the part of that
 * which is spent in the gate: loading the library and the contract, and the first check. Two whole
 * runs differ by more than that part, so it is timed from the inside.
 */
public final class StartUpBenchmark {
  private static final int RUNS = Integer.getInteger("bench.rounds", 5);

  private static final String CONTRACT =
      """
      outputs:
      - name: out
        location: %s
        format: parquet
        schema: {fields: [{name: id, type: long, required: true}, {name: twice, type: long}]}
      """;

  private StartUpBenchmark() {}

  public static void main(String[] arguments) throws Exception {
    if (arguments.length > 0) {
      firstWrite();
      return;
    }
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(StartUpBenchmark.class.getName(), "once"));
    long[][] nanos = new long[3][RUNS];
    for (int run = 0; run < RUNS; run++) {
      Process job =
          new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
      String printed = new String(job.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      String[] parts = printed.trim().split(" ", -1);
      for (int part = 0; part < nanos.length; part++) {
        nanos[part][run] = Long.parseLong(parts[part]);
      }
    }
    double bare = TimedGate.median(nanos[0]);
    double opening = TimedGate.median(nanos[1]);
    double checking = TimedGate.median(nanos[2]);
    System.out.printf(
        "%nSpark %s starts and writes in %.0f ms. The gate opens in %.0f and checks in %.0f:"
            + " %.1f%%%n",
        org.apache.spark.package$.MODULE$.SPARK_VERSION(),
        bare,
        opening,
        checking,
        100 * (opening + checking) / bare);
  }

  private static void firstWrite() throws Exception {
    long start = System.nanoTime();
    try (TimedGate gate = new TimedGate()) {
      String out = Engine.HOME.resolve("out").toString();
      String contract = CONTRACT.formatted(out);
      // Every session starts Hadoop's file systems, whoever asks first.
      gate.spark.sharedState();
      long opening = gate.clock.getAsLong();
      gate.open(contract, Map.of());
      opening = gate.clock.getAsLong() - opening;
      gate.spark.range(10).selectExpr("id", "id * 2 AS twice").write().parquet(out);
      long bare = System.nanoTime() - start - opening - gate.nanos;
      System.out.println(bare + " " + opening + " " + gate.nanos);
    }
  }
}
