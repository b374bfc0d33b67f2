package com.invaract.sparkadapter.bench;

import static com.invaract.sparkadapter.bench.TimedGate.repeat;
import static org.apache.spark.sql.functions.col;

import com.invaract.sparkadapter.testing.Engine;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Times the gate beside Spark's own analysis on short statements, and on plans that only read. */
public final class SmallPlanBenchmark {
  private static final int WARM_UP = 400;
  private static final int ROUNDS = 200;

  private static final String CONTRACT =
      """
      inputs:
      - name: orders
        location: default.orders
        schema: {fields: [{name: id, type: long, required: true}, {name: day, type: date, required: true}]}
      - {name: customers, location: default.customers}
      outputs:
      - name: out
        location: default.out*
        derivedFrom: [orders]
        schema: {fields: [{name: id, type: long, required: true}]}
      - {name: folder, location: %s/export, format: parquet}
      """;

  private static final String REVENUE =
      "SELECT c.id, day, sum(amount) amount FROM orders o JOIN customers c ON o.customer = c.id"
          + " WHERE country IN ('DE', 'FR') GROUP BY c.id, day";

  private SmallPlanBenchmark() {}

  public static void main(String[] arguments) throws Exception {
    try (TimedGate gate = new TimedGate()) {
      gate.spark.sql(
          "CREATE TABLE orders (id long, customer long, day date, amount double) USING parquet");
      gate.spark.sql("CREATE TABLE customers (id long, country string) USING parquet");
      gate.spark.sql("CREATE TABLE out (id long, day date, amount double) USING parquet");
      gate.open(CONTRACT.formatted(Engine.HOME), Map.of());
      System.out.printf("%nSmall plans on Spark %s%n", gate.spark.version());
      writes(gate);
      reads(gate);
    }
  }

  private static void writes(TimedGate gate) throws Exception {
    String[][] statements = {
      {"INSERT of a filter", "INSERT INTO out SELECT id, day, amount FROM orders WHERE amount > 0"},
      {"INSERT of a join and an aggregate", "INSERT INTO out " + REVENUE},
      {
        "The same to a folder",
        "INSERT OVERWRITE DIRECTORY '" + Engine.HOME + "/export' USING parquet " + REVENUE
      },
      {"The same as CTAS", "CREATE TABLE out_new USING parquet AS " + REVENUE},
      {
        "INSERT of 10 joins",
        "INSERT INTO out SELECT o.id, day, amount FROM orders o"
            + repeat(10, " JOIN customers c# ON c#.id = customer", "")
      },
      {
        "CTAS of 100 expressions",
        "CREATE TABLE out_wide USING parquet AS SELECT id"
            + repeat(100, ", amount * # + id AS c#", "")
            + " FROM orders"
      },
    };
    for (int round = 0; round < WARM_UP; round++) {
      for (String[] statement : statements) {
        gate.analyse(statement[1]);
      }
    }
    for (String[] statement : statements) {
      List<TimedGate.Timing> rounds = new ArrayList<>();
      while (rounds.size() < ROUNDS) {
        rounds.add(gate.analyse(statement[1]));
      }
      System.out.println(TimedGate.row(statement[0], TimedGate.median(rounds)));
    }
  }

  private static void reads(TimedGate gate) {
    steps(gate, TimedGate.WARM_CALLS);
    gate.nanos = 0;
    gate.crossings = 0;
    steps(gate, TimedGate.WARM_CALLS / 10);
    System.out.printf(
        "%d steps of DataFrames: %d calls over JNI, %.1f microseconds each (mean)%n",
        gate.reads.size(), gate.crossings, gate.nanos / 1e3 / gate.reads.size());
    for (int size : new int[] {1, 10, 100}) {
      String joins = repeat(size, " JOIN customers c# ON c#.id = customer", "");
      read(gate, size + " joins", "SELECT o.id FROM orders o" + joins);
      read(
          gate,
          10 * size + " columns",
          "SELECT " + repeat(10 * size, "id c#", ", ") + " FROM orders");
    }
  }

  private static void steps(TimedGate gate, int count) {
    gate.reads.clear();
    while (gate.reads.size() < count) {
      Dataset<Row> rows = gate.spark.sql(REVENUE);
      for (int step = 0; step < 10; step++) {
        rows = rows.withColumn("c" + step, col("amount").plus(step)).filter(col("id").gt(step));
      }
    }
  }

  private static void read(TimedGate gate, String name, String query) {
    long[] rounds = new long[41];
    for (int round = 0; round < rounds.length; round++) {
      gate.nanos = 0;
      gate.spark.sql(query);
      rounds[round] = gate.nanos;
    }
    System.out.printf("A read of %s: %.1f microseconds%n", name, 1e3 * TimedGate.median(rounds));
  }
}
