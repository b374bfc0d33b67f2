package com.invaract.sparkadapter.bench;

import com.invaract.sparkadapter.testing.Engine;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Times a check under 50 policies and 20 expressions, beside the same check under none. */
public final class PolicyBenchmark {
  private static final int TURNS = 10;
  private static final int ROUNDS = 60;

  /** Each is there five times. */
  private static final List<String> POLICIES =
      List.of(
          "type: require_catalog, when: {sensitivityTag: pci}",
          "type: require_field, name: c1, fieldType: long",
          "type: field_naming_convention, pattern: '[a-z][a-z0-9_]*'",
          "type: require_format, formats: [parquet, delta]",
          "type: require_dataset_description",
          "type: require_absolute_location",
          "type: require_dataset_type",
          "type: require_extension, key: owner",
          "type: require_extension_if, ifKey: tier, thenKey: pager",
          "type: forbid_control_sensitivity_tags, tags: [pii]");

  /** The examples of the manual, each four times. Three of the five go through every column. */
  private static final List<String> EXPRESSIONS =
      List.of(
          "write.columns.all(c, !c.name.matches('(?i)(amount|price)$') || !(c.type in ['float',"
              + " 'double']))",
          "write.columns.all(c, c.tags.all(t, t in c.declaredTags))",
          "write.reads.all(r, !r.location.contains('sandbox'))",
          "write.mode != 'overwrite' || size(write.partitionColumns) > 0",
          "has(job.attributes.team) && job.attributes.team == 'finance' || write.columns.filter(c,"
              + " c.name == 'amount').all(c, c.sources.all(s, s.dataset.endsWith('.ledger')))");

  private static final String CONTRACT =
      """
      owner: sales
      inputs:
      - {name: orders, location: default.orders_%1$d, format: parquet, type: SOURCE, description: In, schema: {fields: [%2$s]}}
      outputs:
      - {name: out, location: default.out_%1$d, format: parquet, type: DATA_ASSET, description: Out, schema: {fields: [%2$s]}}
      """;

  private PolicyBenchmark() {}

  public static void main(String[] arguments) throws Exception {
    Path policy = Files.writeString(Engine.HOME.resolve("policy.yaml"), policy());
    try (TimedGate gate = new TimedGate()) {
      System.out.printf(
          "%nSpark %s: no policy, and 50 policies with 20 expressions%n", gate.spark.version());
      // The first only warms the JVM.
      measure(gate, policy, 10);
      for (int columns : new int[] {5, 20, 100, 500}) {
        double[] both = measure(gate, policy, columns);
        System.out.printf(
            "  %4d columns %8.2f ms and %8.2f ms, ratio %.2f%n",
            columns, both[0], both[1], both[1] / both[0]);
      }
    }
  }

  private static double[] measure(TimedGate gate, Path policy, int columns) throws Exception {
    for (String table : List.of("orders_", "out_")) {
      gate.spark.sql(
          "CREATE TABLE %s%d (%s) USING parquet"
              .formatted(table, columns, TimedGate.repeat(columns, "c# long", ", ")));
    }
    String contract =
        CONTRACT.formatted(columns, TimedGate.repeat(columns, "{name: c#, type: long}", ", "));
    String statement =
        "INSERT INTO out_%1$d SELECT %2$s FROM orders_%1$d WHERE c1 > 0"
            .formatted(columns, TimedGate.repeat(columns, "c# + 1 AS c#", ", "));
    List<List<TimedGate.Timing>> rounds = List.of(new ArrayList<>(), new ArrayList<>());
    for (int turn = 0; turn < 2 * TURNS; turn++) {
      gate.open(contract, turn % 2 == 0 ? Map.of() : Map.of("orgPolicy", policy.toString()));
      for (int round = 0; round < ROUNDS * 20 / Math.max(columns, 20) + 1; round++) {
        rounds.get(turn % 2).add(gate.analyse(statement));
      }
    }
    return rounds.stream().mapToDouble(it -> TimedGate.median(it).gate() / 1e6).toArray();
  }

  private static String policy() {
    StringBuilder text = new StringBuilder("policies:\n");
    for (int at = 0; at < 50; at++) {
      text.append("- {id: p%d, %s}\n".formatted(at, POLICIES.get(at % POLICIES.size())));
    }
    text.append("inject:\n  rules:\n");
    for (int at = 0; at < 20; at++) {
      String expression = EXPRESSIONS.get(at % EXPRESSIONS.size());
      text.append(
          "  - {type: expression, id: e%d, message: No, expression: \"%s\"}\n"
              .formatted(at, expression));
    }
    return text.toString();
  }
}
