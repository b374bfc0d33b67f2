package com.invaract.sparkadapter;

import com.invaract.sparkadapter.attach.SparkGate;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.util.QueryExecutionListener;

/**
 * Reports each write that a {@link ContractEnforcementRule} passed, once it has completed. It only
 * observes, and starts no Spark job.
 *
 * <p>A rule that has a sink or a report folder listens in each of its sessions by itself.
 * Registering this as well does no harm: a write is still reported once.
 */
public final class SparkAdapterListener implements QueryExecutionListener {
  private final QueryExecutionListener listener;

  /** Makes a listener for the writes that {@code rule} passes. */
  public SparkAdapterListener(ContractEnforcementRule rule) {
    listener = rule.gate.observer.listener;
  }

  /**
   * Makes a listener for the rule of the launch settings. Spark calls this for {@code
   * spark.sql.queryExecutionListeners}, with its context's conf.
   */
  public SparkAdapterListener(SparkConf conf) {
    listener = SparkGate.forApplication(conf).observer.listener;
  }

  @Override
  public void onSuccess(String function, QueryExecution query, long nanos) {
    listener.onSuccess(function, query, nanos);
  }

  @Override
  public void onFailure(String function, QueryExecution query, Exception cause) {
    listener.onFailure(function, query, cause);
  }
}
