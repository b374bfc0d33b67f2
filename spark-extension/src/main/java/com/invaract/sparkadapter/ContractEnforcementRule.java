package com.invaract.sparkadapter;

import com.invaract.sparkadapter.attach.SparkGate;
import com.invaract.verification.bridge.Core;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import scala.Function1;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/**
 * Checks each write against a contract before it runs. This is the way to attach the gate from
 * code:
 *
 * <pre>{@code
 * builder.withExtensions(ContractEnforcementRule.forContract("orders.yaml").injectInto(_))
 * }</pre>
 *
 * <p>An instance is also the argument that {@code injectCheckRule} takes. On Spark 4 that alone
 * sees a {@code CALL} too late, so prefer {@link #injectInto}.
 */
public final class ContractEnforcementRule
    extends AbstractFunction1<SparkSession, Function1<LogicalPlan, BoxedUnit>> {
  final SparkGate gate;

  ContractEnforcementRule(SparkGate gate) {
    this.gate = gate;
  }

  /**
   * Returns a rule for the contract at a path or URI.
   *
   * @throws com.invaract.verification.ContractViolationException if the contract is bad
   */
  public static ContractEnforcementRule forContract(String contract) {
    return forContract(contract, Map.of());
  }

  public static ContractEnforcementRule forContract(Path contract) {
    return forContract(contract.toString());
  }

  /** Returns a rule with further settings, whose keys have no {@code spark.invaract.} prefix. */
  public static ContractEnforcementRule forContract(String contract, Map<String, String> settings) {
    Map<String, String> all = new HashMap<>(settings);
    all.put("contract", contract);
    SparkEnv running = SparkEnv.get();
    return new ContractEnforcementRule(
        new SparkGate(Core.bundled(), all, running == null ? new SparkConf() : running.conf()));
  }

  /** Adds this rule to {@code extensions}, at each point of analysis where it has work. */
  public void injectInto(SparkSessionExtensions extensions) {
    SparkGate.inject(extensions, session -> gate);
  }

  @Override
  public Function1<LogicalPlan, BoxedUnit> apply(SparkSession session) {
    return gate.checkRule(session);
  }
}
