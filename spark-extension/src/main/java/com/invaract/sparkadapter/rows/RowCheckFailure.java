package com.invaract.sparkadapter.rows;

import com.invaract.sparkadapter.observe.Log;
import com.invaract.sparkadapter.observe.RowContractViolationException;
import com.invaract.verification.ContractViolationException;
import com.invaract.verification.bridge.Message;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.SparkSession;

/**
 * Fails a task at a row that breaks a check. It carries the refusals that the core worded, so an
 * executor needs no native library. It is public only for Spark's generated code.
 */
public final class RowCheckFailure implements Serializable {
  private static final long serialVersionUID = 1L;

  private final String[] refusals;
  private final String[] messages;
  private final String[] failureIds;

  RowCheckFailure(SparkSession session, List<Message> checks) {
    refusals = checks.stream().map(check -> check.text("refusal")).toArray(String[]::new);
    messages =
        checks.stream()
            .map(check -> Log.redacted(session, check.text("message")))
            .toArray(String[]::new);
    failureIds = checks.stream().map(check -> check.text("failureId")).toArray(String[]::new);
  }

  /** Throws. The partition is only an argument so that the call stays above its column. */
  @SuppressWarnings("DoNotCallSuggester")
  public boolean raise(int check, int partition) {
    throw new RowContractViolationException(refusal(check), failureIds[check]);
  }

  ContractViolationException refusal(int check) {
    return Message.parse(refusals[check]).toException(messages[check]);
  }

  String failureId(int check) {
    return failureIds[check];
  }

  @Override
  public String toString() {
    return "invaract";
  }
}
