package com.invaract.sparkadapter.rows;

import static com.invaract.sparkadapter.rows.InjectionFaults.cannotInject;
import static com.invaract.sparkadapter.rows.InjectionFaults.orRefuse;
import static com.invaract.sparkadapter.rows.QueryCommands.queryOf;

import com.invaract.sparkadapter.catalog.TableRef;
import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.compat.SparkVersions;
import com.invaract.sparkadapter.holds.Holds;
import com.invaract.sparkadapter.observe.Observer;
import com.invaract.sparkadapter.plan.PlanSerializer;
import com.invaract.sparkadapter.plan.SerializationSpec;
import com.invaract.verification.bridge.JsonWriter;
import com.invaract.verification.bridge.Message;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Carries out the checks of rows that come with a pass. One that has to precede its write runs at
 * once. The others wait for {@link InjectRowChecks}, as a check rule cannot change a plan.
 *
 * <p>Every command that passes leaves an entry, be it empty. So one that reaches that rule without
 * an entry has lost its checks on the way, and is refused.
 */
public final class RowChecks {
  private static final String COMMITTER = "mapreduce.fileoutputcommitter.algorithm.version";

  /** An entry is needed only between a command's analysis and its planning. */
  private static final int MAX_ENTRIES = 1_000;

  private final SerializationSpec spec;
  private final Observer observer;

  private final Holds holds;

  /** The checks for each command, by its id. */
  private final Map<String, List<Message>> checksByCommand = boundedMap();

  /** The pass of each command whose refusal by a row has more to undo than the write itself. */
  private final Map<String, Message> undoablePasses = boundedMap();

  public RowChecks(SerializationSpec spec, Observer observer, Holds holds) {
    this.spec = spec;
    this.observer = observer;
    this.holds = holds;
  }

  private static <T> Map<String, T> boundedMap() {
    return Collections.synchronizedMap(
        new LinkedHashMap<>() {
          @Override
          protected boolean removeEldestEntry(Map.Entry<String, T> eldest) {
            return size() > MAX_ENTRIES;
          }
        });
  }

  /** Adds to the request for a verdict what decides how rows can be checked in this session. */
  public void describe(SparkSession session, JsonWriter request)
      throws ReflectiveOperationException {
    if (!spec.describesRows) {
      return;
    }
    boolean canInject =
        Reflect.list(Reflect.get(session.sessionState(), "planNormalizationRules")).stream()
            .anyMatch(
                rule -> rule instanceof InjectRowChecks && ((InjectRowChecks) rule).serves(this));
    String shared = session.sparkContext().hadoopConfiguration().get(COMMITTER);
    request.name("rowCheckSupport").beginObject().name("canPlace").value(canInject);
    request.name("committer").value(session.sessionState().conf().getConfString(COMMITTER, shared));
    request.endObject();
  }

  /** Takes the body of a pass. If this throws, the statement has changed nothing. */
  public void accept(
      SparkSession session, LogicalPlan plan, PlanSerializer serializer, Message pass) {
    if (spec.checksRows) {
      runOrQueue(session, plan, serializer, pass);
    }
  }

  private void runOrQueue(
      SparkSession session, LogicalPlan plan, PlanSerializer serializer, Message pass) {
    List<Message> requests = pass.has("rowChecks") ? pass.objects("rowChecks") : List.of();
    Map<String, LogicalPlan> commands = orRefuse(() -> QueryCommands.in(plan));
    Map<String, List<Message>> samePass = new HashMap<>();
    for (Message request : requests) {
      String commandId = request.text("commandId");
      List<Message> checks = request.objects("checks");
      if (request.has("clause")) {
        preScan(
            session,
            () -> RowPlans.ofClause(request.object("clause"), serializer),
            checks,
            commandId);
      } else if (request.has("table")) {
        String name = new TableRef(session, request.object("table")).quoted();
        preScan(session, () -> session.table(name).queryExecution().analyzed(), checks, commandId);
      } else if (!commands.containsKey(commandId)) {
        throw cannotInject("its command was not found");
      } else if (request.flag("preScan")) {
        preScan(session, () -> queryOf(commands.get(commandId)), checks, commandId);
      } else {
        samePass.computeIfAbsent(commandId, unused -> new ArrayList<>()).addAll(checks);
      }
    }
    checksByCommand.putAll(samePass);
    if (pass.has("newFolder")
        || Holds.requestsIn(pass).stream().anyMatch(it -> it.has("commandId"))) {
      samePass.keySet().forEach(commandId -> undoablePasses.put(commandId, pass));
    }
    commands.keySet().forEach(commandId -> checksByCommand.putIfAbsent(commandId, List.of()));
  }

  private void preScan(
      SparkSession session,
      InjectionFaults.Attempt<LogicalPlan> query,
      List<Message> checks,
      String commandId) {
    Row first;
    try {
      Dataset<?> broken =
          orRefuse(
              () -> SparkVersions.datasetOf(session, RowPlans.failingRows(query.run(), checks)));
      first = broken.selectExpr("min(" + RowPlans.FAILED_CHECK + ")").collectAsList().get(0);
    } catch (Throwable e) {
      // The query's own failure, which the write would have met too.
      report("failed", Map.of("commandId", commandId));
      throw e;
    }
    if (!first.isNullAt(0)) {
      RowCheckFailure failure = new RowCheckFailure(session, checks);
      report("brokenRow", Map.of("failureId", failure.failureId(first.getInt(0))));
      throw failure.refusal(first.getInt(0));
    }
  }

  private void report(String kind, Map<String, String> fields) {
    if (observer.isActive()) {
      observer.runSafely(() -> observer.report(kind, fields));
    }
  }

  boolean isEnabled() {
    return spec.checksRows;
  }

  /** Returns the checks to inject into a command, or null if no such command has passed. */
  List<Message> checksOf(String commandId) {
    return checksByCommand.get(commandId);
  }

  /**
   * Returns a command that runs {@code write} and cleans up after a row that stops it, or null if
   * there would be nothing to clean up. The write is planned again inside it, and then gets its
   * checks.
   */
  LogicalPlan undoable(SparkSession session, LogicalPlan write, String commandId) {
    Message pass = undoablePasses.remove(commandId);
    return pass == null
        ? null
        : new UndoableWrite(session, holds, write, commandId, pass).asCommand();
  }
}
