package com.invaract.sparkadapter.bench;

import static com.invaract.sparkadapter.bench.TimedGate.repeat;
import static org.apache.spark.sql.functions.col;

import com.invaract.sparkadapter.bench.TimedGate.Timing;
import com.invaract.sparkadapter.testing.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Times the gate on plans that are huge in one way each, beside all the analysis that Spark spends
 * on building them, and beside the gate's own time on a plan with a tenth of the nodes. The rule on
 * sensitive flow makes each check trace its lineage.
 */
public final class LargePlanBenchmark {
  private static final String CONTRACT =
      """
      inputs:
      - name: source
        location: %s
        schema: {fields: [{name: secret, type: string, sensitivityTags: [pii]}, %s]}
      outputs:
      - {name: out, location: default.out, schema: {fields: [%2$s]}}
      rules: [{type: forbid_sensitive_flow, tags: [pii]}]
      """;

  private static final int WARM_UP = 100;

  private final TimedGate gate;
  private final String only = System.getProperty("bench.only", "");

  /** Makes the tables for a size, and returns what builds the write. */
  private interface Subject {
    Callable<Timing> prepare(int size) throws Exception;
  }

  private LargePlanBenchmark(TimedGate gate) {
    this.gate = gate;
  }

  public static void main(String[] arguments) throws Exception {
    // Spark's own analysis of a long chain needs more than the default stack.
    FutureTask<Void> all = new FutureTask<>(LargePlanBenchmark::run, null);
    new Thread(null, all, "driver", 256L << 20).start();
    all.get();
  }

  private static void run() {
    try (TimedGate gate = new TimedGate()) {
      System.out.printf("%nLarge plans on Spark %s%n", gate.spark.version());
      LargePlanBenchmark plans = new LargePlanBenchmark(gate);
      plans.compare("1,000 columns", plans::columns, 1_000, 100, 41);
      plans.compare("200 joins", plans::joins, 200, 20, 11);
      // Spark copies a CTE for each use before it shows the plan, so 9 have an eighth of the nodes.
      plans.compare("12 CTEs, each used twice", plans::ctes, 12, 9, 7);
      // Each call repeats the columns before it, so the nodes grow with the square of the calls.
      plans.compare("1,000 withColumn calls", plans::chain, 1_000, 316, 1);
      plans.compare("20,000 files", plans::files, 20_000, 2_000, 3);
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  private void compare(String name, Subject subject, int size, int tenth, int rounds)
      throws Exception {
    if (!name.contains(only)) {
      return;
    }
    Callable<Timing> warming = subject.prepare(Math.max(3, Math.min(tenth / 3, 30)));
    gate.reads.clear();
    for (int round = 0; round < WARM_UP; round++) {
      warming.call();
    }
    // Where reads are most of the work, the hooks get the calls that have them compiled in full.
    while (gate.reads.size() > 10 * WARM_UP && gate.reads.size() < TimedGate.WARM_CALLS) {
      warming.call();
    }
    Timing small = measure(subject.prepare(tenth), rounds);
    Timing large = measure(subject.prepare(size), rounds);
    System.out.printf(
        "%s  %4.1f times the gate at size %d%n",
        TimedGate.row(name, large), (double) large.gate() / small.gate(), tenth);
    if (!gate.reads.isEmpty()) {
      System.out.printf(
          "  its %d steps that cannot write: %.1f microseconds each%n",
          gate.reads.size(),
          1e3 * TimedGate.median(gate.reads.stream().mapToLong(it -> it).toArray()));
    }
  }

  private Timing measure(Callable<Timing> round, int rounds) throws Exception {
    List<Timing> timings = new ArrayList<>();
    // A plan that takes Spark seconds to build is warm without rounds to spare.
    for (int number = rounds > 5 ? -rounds : 0; number < rounds; number++) {
      gate.reads.clear();
      Timing timing = round.call();
      if (number >= 0) {
        timings.add(timing);
      }
    }
    return TimedGate.median(timings);
  }

  private Callable<Timing> columns(int size) throws IOException {
    tables(size, "default.source");
    return () ->
        gate.analyse("INSERT INTO out SELECT " + repeat(size, "c#", ", ") + " FROM source");
  }

  private Callable<Timing> joins(int size) throws IOException {
    tables(1, "default.source");
    String joins = repeat(size, "JOIN source s# ON s#.c1 = s.c1", " ");
    return () -> gate.analyse("INSERT INTO out SELECT s.c1 FROM source s " + joins);
  }

  private Callable<Timing> ctes(int size) throws IOException {
    tables(1, "default.source");
    StringBuilder sql = new StringBuilder("INSERT INTO out WITH t0 AS (SELECT c1 FROM source)");
    for (int step = 1; step <= size; step++) {
      sql.append(
          ", t%d AS (SELECT a.c1 + b.c1 AS c1 FROM t%d a JOIN t%2$d b ON a.c1 = b.c1)"
              .formatted(step, step - 1));
    }
    return () -> gate.analyse(sql + " SELECT c1 FROM t" + size);
  }

  private Callable<Timing> chain(int size) throws IOException {
    tables(size, "default.source");
    return frame(
        () -> {
          Dataset<Row> rows = gate.spark.table("source").select("c1");
          for (int step = 2; step <= size; step++) {
            rows = rows.withColumn("c" + step, col("c" + (step - 1)).plus(1));
          }
          return rows;
        });
  }

  /** Each file is named, as Spark would describe a folder of them by one path. */
  private Callable<Timing> files(int size) throws IOException {
    Path folder = Files.createDirectories(Engine.HOME.resolve("files-" + size));
    String[] paths = new String[size];
    for (int file = 0; file < size; file++) {
      paths[file] = Files.writeString(folder.resolve(file + ".json"), "{}").toString();
    }
    tables(1, folder.toString());
    gate.spark.conf().set("spark.sql.sources.parallelPartitionDiscovery.threshold", size);
    return frame(() -> gate.spark.read().schema("secret string, c1 long").json(paths).select("c1"));
  }

  private Callable<Timing> frame(Supplier<Dataset<Row>> rows) {
    return () -> {
      LogicalPlan insert =
          gate.spark.sessionState().sqlParser().parsePlan("INSERT INTO out SELECT 1");
      return gate.analyse(
          () -> {
            LogicalPlan query = rows.get().queryExecution().analyzed();
            return insert.mapChildren(placeholder -> query);
          });
    };
  }

  private void tables(int columns, String input) throws IOException {
    gate.shut();
    String names = repeat(columns, "c# long", ", ");
    gate.spark.sql("DROP TABLE IF EXISTS source");
    gate.spark.sql("DROP TABLE IF EXISTS out");
    gate.spark.sql("CREATE TABLE source (secret string, " + names + ") USING parquet");
    gate.spark.sql("CREATE TABLE out (" + names + ") USING parquet");
    gate.open(CONTRACT.formatted(input, repeat(columns, "{name: c#, type: long}", ", ")), Map.of());
  }
}
