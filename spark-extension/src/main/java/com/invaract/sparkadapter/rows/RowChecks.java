package com.invaract.sparkadapter.rows;

import com.invaract.sparkadapter.catalog.TableRef;
import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.holds.Holds;
import com.invaract.sparkadapter.observe.Log;
import com.invaract.sparkadapter.observe.Observer;
import com.invaract.sparkadapter.plan.CommandIds;
import com.invaract.sparkadapter.plan.PlanSerializer;
import com.invaract.sparkadapter.plan.SerializationSpec;
import com.invaract.verification.ContractViolationException;
import com.invaract.verification.bridge.Failures;
import com.invaract.verification.bridge.JsonWriter;
import com.invaract.verification.bridge.Message;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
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
 * Carries out the checks of rows that come with a pass. One that has to precede its write runs at
 * once. The others wait for {@link InjectRowChecks}, as a check rule cannot change a plan.
 *
 * <p>Every command that passes leaves an entry, be it empty. So one that reaches the placer without
 * an entry has lost its checks on the way, and is refused.
 */
public final class RowChecks {
  private static final String COMMITTER = "mapreduce.fileoutputcommitter.algorithm.version";

  /** An entry is needed only between a command's analysis and its planning. */
  private static final int MOST_ENTRIES = 1_000;

  /** Keeps a command's mark on its checked copy, for another gate in the same session. */
  private static final TreeNodeTag<String> MARK = new TreeNodeTag<>("invaract.mark");

  private final SerializationSpec guide;
  private final Observer observer;

  private final Holds holds;

  /** The checks for each command, by its mark. */
  private final Map<String, List<Message>> entries = recent();

  /** The pass of each command whose refusal by a row has more to undo than the write itself. */
  private final Map<String, Message> watched = recent();

  public RowChecks(SerializationSpec guide, Observer observer, Holds holds) {
    this.guide = guide;
    this.observer = observer;
    this.holds = holds;
  }

  private static <T> Map<String, T> recent() {
    return Collections.synchronizedMap(
        new LinkedHashMap<>() {
          @Override
          protected boolean removeEldestEntry(Map.Entry<String, T> eldest) {
            return size() > MOST_ENTRIES;
          }
        });
  }

  /** Adds to the request for a verdict what decides how rows can be checked in this session. */
  public void describe(SparkSession session, JsonWriter request)
      throws ReflectiveOperationException {
    if (!guide.describesRows) {
      return;
    }
    boolean placed =
        Reflect.list(Reflect.get(session.sessionState(), "planNormalizationRules")).stream()
            .anyMatch(
                rule ->
                    rule instanceof InjectRowChecks
                        && ((InjectRowChecks) rule).checks.get() == this);
    String shared = session.sparkContext().hadoopConfiguration().get(COMMITTER);
    request.name("rows").beginObject().name("canPlace").value(placed);
    request.name("committer").value(session.sessionState().conf().getConfString(COMMITTER, shared));
    request.endObject();
  }

  /** Takes the body of a pass. If this throws, the statement has changed nothing. */
  public void accept(SparkSession session, LogicalPlan plan, PlanSerializer table, Message pass) {
    if (guide.checksRows) {
      follow(session, plan, table, pass);
    }
  }

  private void follow(SparkSession session, LogicalPlan plan, PlanSerializer table, Message pass) {
    List<Message> orders = pass.has("rowChecks") ? pass.objects("rowChecks") : List.of();
    Map<String, LogicalPlan> commands = orRefuse(() -> commandsIn(plan));
    Map<String, List<Message>> samePass = new HashMap<>();
    for (Message order : orders) {
      String mark = order.text("mark");
      List<Message> checks = order.objects("checks");
      if (order.has("clause")) {
        checkNow(session, () -> RowPlans.ofClause(order.object("clause"), table), checks, mark);
      } else if (order.has("table")) {
        String name = new TableRef(session, order.object("table")).quoted();
        checkNow(session, () -> session.table(name).queryExecution().analyzed(), checks, mark);
      } else if (!commands.containsKey(mark)) {
        throw unplaced("its command was not found");
      } else if (order.flag("beforehand")) {
        checkNow(session, () -> queryOf(commands.get(mark)), checks, mark);
      } else {
        samePass.computeIfAbsent(mark, unused -> new ArrayList<>()).addAll(checks);
      }
    }
    entries.putAll(samePass);
    if (pass.has("newFolder") || Holds.ordersIn(pass).stream().anyMatch(it -> it.has("mark"))) {
      samePass.keySet().forEach(mark -> watched.put(mark, pass));
    }
    commands.keySet().forEach(mark -> entries.putIfAbsent(mark, List.of()));
  }

  private void checkNow(
      SparkSession session, Step<LogicalPlan> query, List<Message> checks, String mark) {
    Row first;
    try {
      Dataset<?> broken = orRefuse(() -> rows(session, RowPlans.broken(query.run(), checks)));
      first = broken.selectExpr("min(" + RowPlans.BROKEN + ")").collectAsList().get(0);
    } catch (Throwable e) {
      // The query's own failure, which the write would have met too.
      tell("failed", Map.of("mark", mark));
      throw e;
    }
    if (!first.isNullAt(0)) {
      RowCheckFailure alarm = alarm(session, checks);
      tell("brokenRow", Map.of("ticket", alarm.ticket(first.getInt(0))));
      throw alarm.refusal(first.getInt(0));
    }
  }

  private void tell(String kind, Map<String, String> fields) {
    if (observer.isActive()) {
      observer.guarded(() -> observer.tell(kind, fields));
    }
  }

  /** The root need not be a command: a multi-insert is a union of them. */
  private LogicalPlan place(SparkSession session, LogicalPlan plan) {
    if (plan instanceof Command) {
      return orRefuse(() -> hasQuery(plan) ? withChecks(session, plan) : plan);
    }
    if (!plan.containsPattern(TreePattern.COMMAND())) {
      return plan;
    }
    TreeNode<LogicalPlan> tree = plan;
    return tree.mapChildren(
        new AbstractFunction1<>() {
          @Override
          public LogicalPlan apply(LogicalPlan child) {
            return place(session, child);
          }
        });
  }

  private LogicalPlan withChecks(SparkSession session, LogicalPlan command)
      throws ReflectiveOperationException {
    Option<String> tag = command.getTagValue(MARK);
    String mark = tag.isDefined() ? tag.get() : CommandIds.of(command);
    List<Message> checks = entries.get(mark);
    if (checks == null) {
      throw unplaced("its command was replaced after the verdict");
    }
    if (checks.isEmpty()) {
      return command;
    }
    Message pass = watched.remove(mark);
    if (pass != null) {
      return holds.watchingRows(session, command, mark, pass);
    }
    LogicalPlan query = queryOf(command);
    RowCheckFailure alarm = alarm(session, checks);
    Object[] fields = new Object[command.productArity()];
    for (int i = 0; i < fields.length; i++) {
      Object field = command.productElement(i);
      Object held = field instanceof scala.Some ? ((scala.Some<?>) field).get() : null;
      if (field == query) {
        field = RowPlans.guarded(query, checks, alarm);
      } else if (held instanceof LogicalPlan) {
        // Delta writes `analyzedQuery`, a second copy that the optimiser leaves alone.
        field = Option.apply(RowPlans.guarded((LogicalPlan) held, checks, alarm));
      }
      fields[i] = field;
    }
    LogicalPlan checked = (LogicalPlan) command.makeCopy(fields);
    if (queryOf(checked) == query) {
      throw unplaced("its query cannot be replaced");
    }
    checked.copyTagsFrom(command);
    checked.setTagValue(MARK, mark);
    return checked;
  }

  private static Map<String, LogicalPlan> commandsIn(LogicalPlan plan)
      throws ReflectiveOperationException {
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

  private static boolean hasQuery(Object command) throws ReflectiveOperationException {
    return Reflect.getter(command.getClass(), "query").isPresent()
        && Reflect.get(command, "query") instanceof LogicalPlan;
  }

  private static LogicalPlan queryOf(Object command) throws ReflectiveOperationException {
    return (LogicalPlan) Reflect.get(command, "query");
  }

  /** Spark 4 has moved the class that makes a Dataset of a plan. */
  private static Dataset<?> rows(SparkSession session, LogicalPlan plan)
      throws ReflectiveOperationException {
    Object rows;
    try {
      rows = Reflect.callStatic("org.apache.spark.sql.classic.Dataset", "ofRows", session, plan);
    } catch (ClassNotFoundException e) {
      rows = Reflect.callStatic(Dataset.class.getName(), "ofRows", session, plan);
    }
    return (Dataset<?>) rows;
  }

  private static RowCheckFailure alarm(SparkSession session, List<Message> checks) {
    return new RowCheckFailure(checks, text -> Log.redacted(session, text));
  }

  @FunctionalInterface
  private interface Step<T> {
    T run() throws ReflectiveOperationException;
  }

  private static <T> T orRefuse(Step<T> step) {
    try {
      return step.run();
    } catch (ContractViolationException e) {
      throw e;
    } catch (Exception | LinkageError e) {
      throw unplaced(Failures.placeOf(e));
    }
  }

  private static ContractViolationException unplaced(String cause) {
    return ContractViolationException.unverifiable(
        "The checks of this write's rows could not be added to its plan: " + cause,
        "Report this, with Spark's version, the session's extensions and the statement.");
  }

  /** Runs on each analysed plan, before Spark looks into its cache and optimises. */
  public static final class InjectRowChecks extends Rule<LogicalPlan> {
    private final SparkSession session;

    /** Spark makes this rule while the session's state, and so its gate, cannot be asked for. */
    private final Supplier<RowChecks> checks;

    public InjectRowChecks(SparkSession session, Supplier<RowChecks> checks) {
      this.session = session;
      this.checks = checks;
    }

    @Override
    public LogicalPlan apply(LogicalPlan plan) {
      if (!(plan instanceof Command || plan.containsPattern(TreePattern.COMMAND()))) {
        return plan;
      }
      RowChecks own = checks.get();
      return own != null && own.guide.checksRows && !Holds.isStepping()
          ? own.place(session, plan)
          : plan;
    }
  }
}
