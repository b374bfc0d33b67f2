package com.invaract.sparkadapter.bench;

import com.invaract.sparkadapter.testing.Engine;
import com.invaract.sparkadapter.testing.Job;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;

/**
 * Times DROP then CTAS of a table of 10,000 files, with the gate and without. The gate's time runs
 * to the end of its application, when it deletes the old files. The new table is one small file, so
 * that the write hides as little as it can. Each round runs both, in turns, and the ratio is taken
 * within a round. It measures a new JVM, and then one that has rebuilt a small table many times.
 */
public final class RebuildBenchmark {
  private static final int FILES = 10_000;
  private static final int WARM_UP = 6;
  private static final int ROUNDS = 25;
  private static final int SMALL_REBUILDS = 150;

  private static final String CREATE =
      "CREATE TABLE t USING parquet AS SELECT id FROM range(0, 1000, 1, 1)";
  private static final String CONTRACT =
      "outputs: [{name: t, location: $DB.t, schema: {fields: [{name: id, type: long, required:"
          + " true}]}}]";

  private RebuildBenchmark() {}

  public static void main(String[] arguments) throws Exception {
    try {
      run();
    } finally {
      Engine.context().stop();
    }
  }

  private static void run() throws Exception {
    Job[] jobs = {
      new Job().given(CREATE).under(CONTRACT, "mode=off"), new Job().given(CREATE).under(CONTRACT)
    };
    System.out.printf(
        "DROP then CTAS, %d files, Spark %s, medians of %d rounds%n",
        FILES, jobs[0].spark.version(), ROUNDS);
    measure("New JVM", jobs);
    for (int round = 0; round < SMALL_REBUILDS; round++) {
      rebuild(jobs[0], false);
      rebuild(jobs[1], true);
    }
    measure("Warm JVM", jobs);
  }

  private static void measure(String label, Job[] jobs) throws Exception {
    double[][] seconds = new double[2][ROUNDS];
    double[] ratios = new double[ROUNDS];
    for (int round = -WARM_UP; round < ROUNDS; round++) {
      int kept = Math.max(round, 0);
      for (int turn = 0; turn < 2; turn++) {
        int gated = Math.floorMod(round + turn, 2);
        seconds[gated][kept] = time(jobs[gated], gated == 1);
      }
      ratios[kept] = seconds[1][kept] / seconds[0][kept];
    }
    System.out.printf(
        "%s: without the gate %.3f s, with it %.3f s, ratio %.3f%n",
        label, median(seconds[0]), median(seconds[1]), median(ratios));
  }

  private static double time(Job job, boolean gated) throws Exception {
    Path warehouse = job.folder.resolve("warehouse");
    multiply(warehouse.resolve("t"));
    long started = System.nanoTime();
    rebuild(job, gated);
    double seconds = (System.nanoTime() - started) / 1e9;
    try (Stream<Path> left = Files.walk(warehouse)) {
      if (left.count() > 10) {
        throw new IllegalStateException("the old files are still there");
      }
    }
    return seconds;
  }

  private static void rebuild(Job job, boolean gated) {
    job.sql("DROP TABLE t", CREATE);
    if (gated) {
      job.gate.enforcer.holds.end();
    }
  }

  private static void multiply(Path table) throws IOException {
    byte[] file;
    try (Stream<Path> all = Files.list(table)) {
      file =
          Files.readAllBytes(
              all.filter(it -> it.toString().endsWith(".parquet")).findFirst().orElseThrow());
    }
    for (int copy = 1; copy < FILES; copy++) {
      Files.write(table.resolve("part-" + copy + ".parquet"), file);
    }
  }

  private static double median(double[] values) {
    return Arrays.stream(values).sorted().toArray()[values.length / 2];
  }
}
