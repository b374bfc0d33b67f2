package com.invaract.sparkadapter.holds;

import static com.invaract.sparkadapter.observe.Log.LOG;

import com.invaract.sparkadapter.compat.SparkVersions;
import com.invaract.sparkadapter.observe.RowContractViolationException;
import com.invaract.sparkadapter.plan.CommandIds;
import com.invaract.verification.bridge.Failures;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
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
      holds.recordRefusal();
    }
    // Asking for a later form of the plan could run the step that failed again.
    ended(query.logical(), true);
  }

  private void ended(LogicalPlan plan, boolean failed) {
    try {
      for (LogicalPlan command : SparkVersions.commandsOf(plan)) {
        if (!failed || command.analyzed()) {
          holds.onWriteEnd(CommandIds.of(command), failed);
        }
      }
    } catch (ReflectiveOperationException | RuntimeException e) {
      LOG.warn("Invaract could not tell how a write ended: {}", Failures.placeOf(e));
    }
  }
}
