package com.invaract.sparkadapter.observe;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.compat.SparkVersions;
import com.invaract.sparkadapter.plan.CommandIds;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnionExec;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.util.QueryExecutionListener;

/** Tells the observer of each command that has run or failed. It starts no Spark job. */
final class QueryListener implements QueryExecutionListener {
  private final Observer observer;

  /** Spark calls a session's listeners one after the other, so a repeat follows at once. */
  private WeakReference<QueryExecution> last = new WeakReference<>(null);

  QueryListener(Observer observer) {
    this.observer = observer;
  }

  @Override
  public void onSuccess(String function, QueryExecution query, long nanos) {
    if (observer.isActive() && isNew(query)) {
      // Collecting a command's result is a query of its own, whose root is no command here.
      observer.runSafely(
          () -> reportSuccess(query, query.commandExecuted(), query.executedPlan(), nanos));
    }
  }

  @Override
  public void onFailure(String function, QueryExecution query, Exception cause) {
    if (observer.isActive() && isNew(query)) {
      String failureId = RowContractViolationException.failureIdIn(cause);
      if (failureId != null) {
        observer.runSafely(() -> observer.report("brokenRow", Map.of("failureId", failureId)));
      }
      // Asking for a later form of the plan could run the step that failed again.
      observer.runSafely(() -> reportFailure(query.logical()));
    }
  }

  private synchronized boolean isNew(QueryExecution query) {
    boolean isNew = last.get() != query;
    last = new WeakReference<>(query);
    return isNew;
  }

  /** Spark 4 runs the commands of a multi-insert as one union. */
  private void reportSuccess(QueryExecution query, LogicalPlan plan, SparkPlan physical, long nanos)
      throws ReflectiveOperationException {
    while (physical instanceof AdaptiveSparkPlanExec || physical instanceof QueryStageExec) {
      physical =
          physical instanceof QueryStageExec
              ? ((QueryStageExec) physical).plan()
              : ((AdaptiveSparkPlanExec) physical).executedPlan();
    }
    if (plan instanceof Command) {
      observer.report(
          "ran",
          Map.of("commandId", CommandIds.of(plan)),
          Execution.ofCommand(query, physical, TimeUnit.NANOSECONDS.toMillis(nanos)),
          (SparkSession) Reflect.get(query, "sparkSession"),
          plan);
    } else if (plan instanceof Union) {
      List<Object> commands = Reflect.list(Reflect.get(plan, "children"));
      List<Object> steps =
          physical instanceof UnionExec
              ? Reflect.list(Reflect.get(physical, "children"))
              : List.of();
      for (int i = 0; i < commands.size(); i++) {
        if (commands.get(i) instanceof Command) {
          Object step = steps.size() == commands.size() ? steps.get(i) : null;
          reportSuccess(query, (LogicalPlan) commands.get(i), (SparkPlan) step, nanos);
        }
      }
    }
  }

  private void reportFailure(LogicalPlan plan) throws ReflectiveOperationException {
    for (LogicalPlan command : SparkVersions.commandsOf(plan)) {
      if (command.analyzed()) {
        observer.report("failed", Map.of("commandId", CommandIds.of(command)));
      }
    }
  }
}
