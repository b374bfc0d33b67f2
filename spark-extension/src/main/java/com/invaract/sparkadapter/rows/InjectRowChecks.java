package com.invaract.sparkadapter.rows;

import static com.invaract.sparkadapter.rows.InjectionFaults.orRefuse;

import com.invaract.sparkadapter.holds.Holds;
import com.invaract.sparkadapter.observe.Sandboxed;
import com.invaract.sparkadapter.plan.CommandIds;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import scala.Option;
import scala.runtime.AbstractFunction1;

/**
 * Adds to each write the checks that came with its pass. It runs on each analysed plan, before
 * Spark looks into its cache and optimises.
 */
public final class InjectRowChecks extends Rule<LogicalPlan> {
  /** Keeps a command's id on its checked copy, for another gate in the same session. */
  private static final TreeNodeTag<String> COMMAND_ID = new TreeNodeTag<>("invaract.commandId");

  private final SparkSession session;

  /** Spark makes this rule while the session's state, and so its gate, cannot be asked for. */
  private final Supplier<RowChecks> owner;

  public InjectRowChecks(SparkSession session, Supplier<RowChecks> owner) {
    this.session = session;
    this.owner = owner;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    boolean hasCommand = plan instanceof Command || plan.containsPattern(TreePattern.COMMAND());
    if (!hasCommand && !StreamChecks.mayBeBatch(plan)) {
      return plan;
    }
    RowChecks own = owner.get();
    if (own == null || !own.isEnabled() || Holds.isInStep() || Sandboxed.isSeeding()) {
      return plan;
    }
    return hasCommand ? inject(own, plan) : orRefuse(() -> own.streams.withChecks(session, plan));
  }

  /** Whether this rule injects the checks of that gate. */
  boolean serves(RowChecks checks) {
    return owner.get() == checks;
  }

  /** The root need not be a command: a multi-insert is a union of them. */
  private LogicalPlan inject(RowChecks own, LogicalPlan plan) {
    if (plan instanceof Command) {
      return orRefuse(() -> own.mayCheck(plan) ? withChecks(own, plan) : plan);
    }
    if (!plan.containsPattern(TreePattern.COMMAND())) {
      return plan;
    }
    TreeNode<LogicalPlan> tree = plan;
    return tree.mapChildren(
        new AbstractFunction1<>() {
          @Override
          public LogicalPlan apply(LogicalPlan child) {
            return inject(own, child);
          }
        });
  }

  private LogicalPlan withChecks(RowChecks own, LogicalPlan command)
      throws ReflectiveOperationException {
    Option<String> tag = command.getTagValue(COMMAND_ID);
    String commandId = tag.isDefined() ? tag.get() : CommandIds.of(command);
    LogicalPlan checked = own.withChecks(session, command, commandId);
    if (checked != command) {
      checked.setTagValue(COMMAND_ID, commandId);
    }
    return checked;
  }
}
