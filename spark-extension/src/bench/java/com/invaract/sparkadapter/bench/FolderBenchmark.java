package com.invaract.sparkadapter.bench;

import com.invaract.sparkadapter.attach.SparkGate;
import com.invaract.sparkadapter.testing.Engine;
import com.invaract.verification.bridge.Core;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.CommandExecutionMode;
import scala.Function1;
import scala.runtime.BoxedUnit;

/**
 * Times a folder of 1,000 contracts beside the one of them that checks the writes. Contracts that
 * name a dataset of the write take part in its check, so there is a job with such and one without.
 */
public final class FolderBenchmark {
  private static final int CONTRACTS = 1_000;
  private static final int WARM_UP = 1_500;
  private static final int ROUNDS = 1_000;
  private static final int WRITES = 41;

  /** The contract that shares no dataset with another. */
  private static final int LONE = 2 * CONTRACTS;

  /** Each reads the output of the one before, so a dataset is named by two contracts. */
  private static final String CONTRACT =
      """
      id: job_%1$d
      version: 1.0
      inputs:
      - {name: before, location: default.t%2$d, schema: %4$s}
      outputs:
      - {name: table, location: default.t%1$d, derivedFrom: [before], schema: %4$s}
      - {name: export, location: %3$s/export/%1$d, format: parquet, schema: %4$s}
      """;

  private FolderBenchmark() {}

  public static void main(String[] arguments) throws Exception {
    Path folder = contracts();
    SparkSession spark = Engine.IN_MEMORY.session(off());
    try {
      // The first rule also loads the library, which either kind of start has to do.
      rule(folder.resolve("1.yaml"));
      long start = System.nanoTime();
      rule(folder.resolve("500.yaml"));
      long between = System.nanoTime();
      rule(folder);
      System.out.printf(
          "%nSpark %s. Start-up: one contract %.0f ms, a folder of %d %.0f ms%n",
          spark.version(), (between - start) / 1e6, CONTRACTS, (System.nanoTime() - between) / 1e6);

      for (int job : new int[] {LONE, 500}) {
        spark.sql("CREATE TABLE t" + (job - 1) + " USING parquet AS SELECT 1L id, 1D amount");
        spark.sql("CREATE TABLE t" + job + " (id long, amount double) USING parquet");
        SparkGate[] rules = {rule(folder.resolve(job + ".yaml")), rule(folder)};
        String insert =
            "INSERT INTO t%d SELECT id, sum(amount) amount FROM t%d WHERE id > 0 GROUP BY id"
                .formatted(job, job - 1);
        System.out.println(job == LONE ? "No dataset shared" : "Input and output shared");
        checks(spark, rules, insert);
        writes(rules, insert);
      }
    } finally {
      spark.stop();
    }
  }

  private static void checks(SparkSession spark, SparkGate[] rules, String statement)
      throws Exception {
    List<Function1<LogicalPlan, BoxedUnit>> checks =
        Arrays.stream(rules).map(rule -> rule.checkRule(spark)).toList();
    long[][] nanos = new long[2][ROUNDS];
    for (int round = -WARM_UP; round < ROUNDS; round++) {
      for (int turn = 0; turn < 2; turn++) {
        int which = Math.floorMod(round + turn, 2);
        LogicalPlan parsed = spark.sessionState().sqlParser().parsePlan(statement);
        LogicalPlan plan =
            spark.sessionState().executePlan(parsed, CommandExecutionMode.SKIP()).analyzed();
        long start = System.nanoTime();
        checks.get(which).apply(plan);
        nanos[which][Math.max(round, 0)] = System.nanoTime() - start;
      }
    }
    print("The check alone", nanos);
  }

  private static void writes(SparkGate[] rules, String statement) {
    List<SparkSession> sessions = Arrays.stream(rules).map(Engine.IN_MEMORY::session).toList();
    long[][] nanos = new long[2][WRITES];
    for (int round = -WRITES / 2; round < WRITES; round++) {
      for (int turn = 0; turn < 2; turn++) {
        int which = Math.floorMod(round + turn, 2);
        long start = System.nanoTime();
        sessions.get(which).sql(statement);
        nanos[which][Math.max(round, 0)] = System.nanoTime() - start;
      }
    }
    print("A write of one row", nanos);
  }

  private static void print(String name, long[][] nanos) {
    double[] medians = Arrays.stream(nanos).mapToDouble(TimedGate::median).toArray();
    System.out.printf(
        "  %-20s one contract %.3f ms, the folder %.3f ms, ratio %.2f%n",
        name, medians[0], medians[1], medians[1] / medians[0]);
  }

  private static SparkGate off() {
    return new SparkGate(Core.bundled(), Map.of("mode", "off"), Engine.context().conf());
  }

  private static SparkGate rule(Path contract) {
    return new SparkGate(
        Core.bundled(), Map.of("contract", contract.toString()), Engine.context().conf());
  }

  private static Path contracts() throws IOException {
    StringBuilder schema = new StringBuilder("{fields: [{name: id, type: long, required: true}");
    for (int column = 1; column < 20; column++) {
      schema.append(", {name: c").append(column).append(", type: string}");
    }
    schema.append("]}");
    Path folder = Files.createDirectories(Engine.HOME.resolve("contracts"));
    for (int count = 1; count <= CONTRACTS; count++) {
      int number = count == CONTRACTS ? LONE : count;
      Files.writeString(
          folder.resolve(number + ".yaml"),
          CONTRACT.formatted(number, number - 1, Engine.HOME, schema));
    }
    return folder;
  }
}
