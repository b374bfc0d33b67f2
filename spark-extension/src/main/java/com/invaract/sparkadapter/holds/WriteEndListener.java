package com.invaract.sparkadapter.holds;

import static com.invaract.sparkadapter.observe.Log.LOG;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.observe.RowContractViolationException;
import com.invaract.sparkadapter.plan.CommandIds;
import com.invaract.verification.bridge.Failures;
import java.util.List;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.util.QueryExecutionListener;

/** Tells {@link Holds} how each write has ended, which says whether an output has been refilled. */
final class WriteEndListener implements QueryExecutionListener {
  private final Holds holds;

  WriteEndListener(Holds holds) {
    this.holds = holds;
  }

  @Override
  public void onSuccess(String function, QueryExecution query, long nanos) {
    ended(query.commandExecuted(), false);
  }

  @Override
  public void onFailure(String function, QueryExecution query, Exception cause) {
    if (RowContractViolationException.refusalIn(cause) != null) {
      holds.noteRefusal();
    }
    // Asking for a later form of the plan could run the step that failed again.
    ended(query.logical(), true);
  }

  /** Spark 4 runs the commands of a multi-insert as one union. */
  private void ended(LogicalPlan plan, boolean failed) {
    try {
      List<Object> commands =
          plan instanceof Union ? Reflect.list(Reflect.get(plan, "children")) : List.of(plan);
      for (Object command : commands) {
        if (command instanceof Command && (!failed || ((LogicalPlan) command).analyzed())) {
          holds.writeEnded(CommandIds.of(command), failed);
        }
      }
    } catch (ReflectiveOperationException | RuntimeException e) {
      LOG.warn("Invaract could not tell how a write ended: {}", Failures.placeOf(e));
    }
  }
}
