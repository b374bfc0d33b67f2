package com.invaract.sparkadapter.plan;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.when;
import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.attach.SparkGate;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.ReportedLineage;
import com.invaract.verification.bridge.Core;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * For each way in which a plan gets deep, finds a depth at which Spark alone overflows a small
 * stack. The gate has to check that plan on the same stack. Where exactly Spark gives up depends on
 * the JIT, and a plan that is too deep for it stands for all that are not.
 */
class DeepPlansTest {
  private static final long SMALL_STACK = 256 << 10;
  private static final long LARGE_STACK = 256 << 20;

  private static final String CONTRACT =
      """
      outputs:
      - name: out
        location: $DIR/out
        schema: {fields: [{name: id, type: long, required: true, constraints: [{type: range, gte: 0}]}]}
      rules: [{type: forbid_cross_join}, {type: forbid_sensitive_flow, tags: [pii]}]
      """;

  /** Makes rows deeper by a number of steps. */
  private interface Growth extends BiFunction<Dataset<Row>, Integer, Dataset<Row>> {}

  private static final Map<String, Growth> GROWTHS =
      Map.of(
          "sums",
          expression(it -> it.plus(col("id"))),
          "cases",
          expression(it -> when(col("id").gt(1), it).otherwise(lit(null))),
          "casts and functions",
          expression(it -> coalesce(it.cast("string"), lit("1")).cast("long")),
          "conditions",
          expression(it -> it.cast("boolean").and(col("id").gt(0))),
          "structs",
          expression(it -> struct(it.as("a"))),
          "projections",
          operator(it -> it.withColumn("id", col("id"))),
          "filters",
          operator(it -> it.filter(col("id").gt(0))),
          "unions",
          operator(it -> it.union(it.sparkSession().range(1).toDF()).limit(5)));

  private final Job job = new Job();
  private final List<String> answers = new CopyOnWriteArrayList<>();

  @TestFactory
  Stream<DynamicTest> theGateOutlastsSpark() {
    job.core =
        request -> {
          byte[] answer = Core.bundled().dispatch(request);
          answers.add(new String(answer, UTF_8));
          return answer;
        };
    List<SparkGate> rules =
        Stream.of("mode=enforce", "mode=warn")
            .map(
                mode ->
                    job.under(CONTRACT, mode, "staticDataQuality=on", ReportedLineage.REPORT).gate)
            .toList();
    job.under(CONTRACT, "mode=off");
    return GROWTHS.keySet().stream()
        .sorted()
        .map(name -> DynamicTest.dynamicTest(name, () -> outlasts(GROWTHS.get(name), rules)));
  }

  private void outlasts(Growth growth, List<SparkGate> rules) throws Exception {
    // An overflow while a class is being initialised would spoil that class for every other test.
    var checks = rules.stream().map(rule -> rule.checkRule(job.spark)).toList();
    prepare(growth, 2);
    int depth = 16;
    while (sparkSurvives(growth, depth)) {
      depth += depth / 2;
    }
    int fatal = depth;
    LogicalPlan plan = on(LARGE_STACK, () -> analyse(growth, fatal));

    for (var check : checks) {
      answers.clear();
      on(SMALL_STACK, () -> check.apply(plan));
      assertThat(answers)
          .as("the answers at depth " + fatal)
          .anyMatch(answer -> answer.contains("passed the write to"))
          .noneMatch(answer -> answer.contains("UNVERIFIABLE_WRITE"));
    }
  }

  private boolean sparkSurvives(Growth growth, int depth) throws Exception {
    try {
      on(SMALL_STACK, () -> prepare(growth, depth));
      return true;
    } catch (ExecutionException e) {
      assertThat(e).hasRootCauseInstanceOf(StackOverflowError.class);
      return false;
    }
  }

  /** Does what a write does on its caller's thread before it starts a job. */
  private Object prepare(Growth growth, int depth) throws Exception {
    analyse(growth, depth);
    return job.spark.table("deep").queryExecution().executedPlan();
  }

  private LogicalPlan analyse(Growth growth, int depth) throws Exception {
    growth.apply(job.spark.range(3).toDF(), depth).createOrReplaceTempView("deep");
    var state = job.spark.sessionState();
    String write = job.expand("INSERT OVERWRITE DIRECTORY '$DIR/out' USING json TABLE deep");
    return state
        .executePlan(state.sqlParser().parsePlan(write), CommandExecutionMode.SKIP())
        .analyzed();
  }

  private <T> T on(long stack, Callable<T> work) throws Exception {
    FutureTask<T> task =
        new FutureTask<>(
            () -> {
              SparkSession.setActiveSession(job.spark);
              return work.call();
            });
    new Thread(null, task, "deep", stack).start();
    return task.get();
  }

  private static Growth expression(UnaryOperator<Column> step) {
    return (rows, depth) -> rows.withColumn("deep", repeat(step, col("id"), depth));
  }

  private static Growth operator(UnaryOperator<Dataset<Row>> step) {
    return (rows, depth) -> repeat(step, rows, depth);
  }

  private static <T> T repeat(UnaryOperator<T> step, T start, int times) {
    return Stream.iterate(start, step).skip(times).findFirst().orElseThrow();
  }
}
