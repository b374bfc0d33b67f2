package com.invaract.sparkadapter.rows;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.plan.CommandIds;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** The commands that write the rows of a query. */
final class QueryCommands {
  private QueryCommands() {}

  /** Returns those of a plan, by their ids. */
  static Map<String, LogicalPlan> in(LogicalPlan plan) throws ReflectiveOperationException {
    Map<String, LogicalPlan> commands = new HashMap<>();
    Deque<Object> pending = new ArrayDeque<>(List.of(plan));
    while (!pending.isEmpty()) {
      LogicalPlan node = (LogicalPlan) pending.pop();
      if (!(node instanceof Command)) {
        pending.addAll(Reflect.list(Reflect.get(node, "children")));
      } else if (hasQuery(node)) {
        commands.put(CommandIds.of(node), node);
      }
    }
    return commands;
  }

  static boolean hasQuery(Object command) throws ReflectiveOperationException {
    return Reflect.getter(command.getClass(), "query").isPresent()
        && Reflect.get(command, "query") instanceof LogicalPlan;
  }

  static LogicalPlan queryOf(Object command) throws ReflectiveOperationException {
    return (LogicalPlan) Reflect.get(command, "query");
  }
}
