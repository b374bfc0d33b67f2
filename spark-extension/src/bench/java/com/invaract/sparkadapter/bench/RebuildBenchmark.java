package com.invaract.sparkadapter.bench;

import com.invaract.sparkadapter.testing.Engine;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.LocalDisk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;

/**
 * Times DROP then CTAS of a table of 10,000 files, with the gate and without. The gate's time runs
 * to the end of its application, when it deletes the old files. Each round runs both, in turns, and
 * the ratio is taken within a round.
 *
 * <p>The new table has 10,000 files too. Two more cases rebuild it as one small file, so that the
 * write hides as little as it can: in a new JVM, and in one that has rebuilt many small tables.
 */
public final class RebuildBenchmark {
  private static final int FILES = 10_000;
  private static final int SMALL_REBUILDS = 150;

  private record Case(String label, int newFiles, int warmUp, int rounds) {}

  private static final String CONTRACT =
      "outputs: [{name: t, location: $DB.t, schema: {fields: [{name: id, type: long, required:"
          + " true}]}}]";

  private RebuildBenchmark() {}

  public static void main(String[] arguments) throws Exception {
    // A chmod process for each file would make the write slow enough to hide anything.
    System.setProperty("spark.hadoop.fs.file.impl", LocalDisk.class.getName());
    try {
      run();
    } finally {
      Engine.context().stop();
    }
  }

  private static void run() throws Exception {
    Job[] jobs = {
      new Job().given(create(1)).under(CONTRACT, "mode=off"),
      new Job().given(create(1)).under(CONTRACT)
    };
    System.out.printf("DROP then CTAS, %d files, Spark %s%n", FILES, jobs[0].spark.version());
    measure(new Case("As one file, new JVM", 1, 6, 25), jobs);
    measure(new Case("As " + FILES + " files", FILES, 1, 5), jobs);
    for (int round = 0; round < SMALL_REBUILDS; round++) {
      rebuild(jobs[0], false, 1);
      rebuild(jobs[1], true, 1);
    }
    measure(new Case("As one file, warm JVM", 1, 6, 25), jobs);
  }

  private static void measure(Case measured, Job[] jobs) throws Exception {
    double[][] seconds = new double[2][measured.rounds];
    double[] ratios = new double[measured.rounds];
    for (int round = -measured.warmUp; round < measured.rounds; round++) {
      int kept = Math.max(round, 0);
      for (int turn = 0; turn < 2; turn++) {
        int gated = Math.floorMod(round + turn, 2);
        seconds[gated][kept] = time(jobs[gated], gated == 1, measured.newFiles);
      }
      ratios[kept] = seconds[1][kept] / seconds[0][kept];
    }
    Arrays.sort(ratios);
    System.out.printf(
        "%s, medians of %d rounds: without the gate %.3f s, with it %.3f s, ratio %.3f (%.2f to"
            + " %.2f)%n",
        measured.label,
        measured.rounds,
        median(seconds[0]),
        median(seconds[1]),
        median(ratios),
        ratios[0],
        ratios[ratios.length - 1]);
  }

  private static double time(Job job, boolean gated, int newFiles) throws Exception {
    Path warehouse = job.folder.resolve("warehouse");
    if (parquetFilesIn(warehouse) == 1) {
      multiply(warehouse.resolve("t"));
    }
    expectFiles(warehouse, FILES);
    long started = System.nanoTime();
    rebuild(job, gated, newFiles);
    double seconds = (System.nanoTime() - started) / 1e9;
    expectFiles(warehouse, newFiles);
    return seconds;
  }

  private static void rebuild(Job job, boolean gated, int newFiles) {
    job.sql("DROP TABLE t", create(newFiles));
    if (gated) {
      job.gate.enforcer.holds.end();
    }
  }

  private static String create(int files) {
    return String.format(
        "CREATE TABLE t USING parquet OPTIONS (maxRecordsPerFile 1) AS SELECT id FROM range(0, %d,"
            + " 1, %d)",
        files, Math.min(files, 2));
  }

  private static void expectFiles(Path warehouse, int expected) throws IOException {
    long found = parquetFilesIn(warehouse);
    if (found != expected) {
      throw new IllegalStateException("the warehouse has " + found + " files, not " + expected);
    }
  }

  private static long parquetFilesIn(Path folder) throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      return all.filter(it -> it.toString().endsWith(".parquet")).count();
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
