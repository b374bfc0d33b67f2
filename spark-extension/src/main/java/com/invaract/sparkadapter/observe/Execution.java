package com.invaract.sparkadapter.observe;

import com.invaract.sparkadapter.compat.Reflect;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import scala.Option;
import scala.Tuple2;

/** When a command or a stream's batch ran, and what Spark counted of it. */
final class Execution {
  static final String ROWS = "numOutputRows";
  static final String BYTES = "numOutputBytes";

  final long startedMs;
  private final long durationMs;
  private final Map<String, Long> counts;

  Execution(long startedMs, long durationMs, Map<String, Long> counts) {
    this.startedMs = startedMs;
    this.durationMs = durationMs;
    this.counts = counts;
  }

  /** {@code step} is the command in its physical form, or null if that is not known. */
  static Execution ofCommand(QueryExecution query, SparkPlan step, long durationMs)
      throws ReflectiveOperationException {
    Map<String, Long> counts = new HashMap<>();
    if (step != null) {
      for (Object entry : Reflect.list(step.metrics())) {
        Tuple2<?, ?> metric = (Tuple2<?, ?>) entry;
        counts.put((String) metric._1(), ((SQLMetric) metric._2()).value());
      }
      if (Reflect.getter(step.getClass(), "commitProgress").isPresent()) {
        Option<?> progress = (Option<?>) Reflect.get(step, "commitProgress");
        if (progress.isDefined()) {
          counts.put(ROWS, (Long) Reflect.get(progress.get(), ROWS));
        }
      }
    }
    // A listener is not told when a query ran. Optimising it is the first thing that running it
    // does.
    Option<QueryPlanningTracker.PhaseSummary> first =
        query.tracker().phases().get(QueryPlanningTracker.OPTIMIZATION());
    return new Execution(first.isDefined() ? first.get().startTimeMs() : 0, durationMs, counts);
  }

  /** {@code commits} is null until the core asks for them. */
  Map<String, Object> describe(TaskOutput tasks, List<Object> commits) {
    Map<String, Object> fields = new HashMap<>();
    fields.put("startedMs", startedMs);
    fields.put("durationMs", durationMs);
    fields.put("counts", counts);
    fields.put("tasksWrote", tasks.wroteSince(startedMs));
    fields.put("commits", commits);
    return fields;
  }
}
