package com.invaract.sparkadapter.enforce;

import static com.invaract.sparkadapter.observe.Log.LOG;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.compat.SparkInternals;
import com.invaract.sparkadapter.holds.Holds;
import com.invaract.sparkadapter.holds.WrappedCommand;
import com.invaract.sparkadapter.observe.Log;
import com.invaract.sparkadapter.observe.Observer;
import com.invaract.sparkadapter.plan.Checkpoints;
import com.invaract.sparkadapter.plan.PlanSerializer;
import com.invaract.sparkadapter.plan.SerializationSpec;
import com.invaract.sparkadapter.plan.SessionFacts;
import com.invaract.sparkadapter.rows.RowChecks;
import com.invaract.verification.ContractViolationException;
import com.invaract.verification.bridge.Failures;
import com.invaract.verification.bridge.Gate;
import com.invaract.verification.bridge.JsonWriter;
import com.invaract.verification.bridge.Message;
import com.invaract.verification.bridge.Refusals;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.catalyst.trees.UnaryLike;
import org.apache.spark.sql.execution.LogicalRDD;

/** Puts a plan to the core, does its lookups, and acts on its verdict. */
public final class Enforcer {

  // The stages at which the core is shown a plan.
  private static final String PARSED = "parsed";
  private static final String PREVIEWED = "previewed";
  private static final String ANALYSED = "analysed";
  private static final String CHECKPOINTED = "checkpointed";

  public final RowChecks rows;
  public final Holds holds;

  private final Gate gate;
  public final Observer observer;
  public final SerializationSpec spec;
  private final PlanSerializer.Descriptors descriptors;
  private final ParentCommands parents = new ParentCommands();
  private final Checkpoints checkpoints = new Checkpoints();
  private final WritingRoots writingRoots;

  /** The run of a stream whose first batch has passed on this thread. */
  private final ThreadLocal<String> passedRun = new ThreadLocal<>();

  public Enforcer(Gate gate, Observer observer) {
    this.gate = gate;
    this.observer = observer;
    this.spec = new SerializationSpec(gate.guide());
    if (spec.holdsBack) {
      SparkInternals.require(spec.earlyDropFrame);
    }
    this.descriptors = new PlanSerializer.Descriptors(spec);
    this.holds = new Holds(gate, observer);
    this.rows = new RowChecks(spec, observer, holds);
    this.writingRoots = new WritingRoots(spec);
  }

  public void beforeAnalysis(SparkSession session, LogicalPlan plan) {
    // Parameters and hints wrap the statement. A DataFrame's step sits on an analysed plan.
    LogicalPlan node = plan;
    while (!isQuery(node)) {
      if (spec.earlyRoots.contains(node.getClass().getName())) {
        enforce(session, node, PARSED);
        return;
      }
      if (node.analyzed()) {
        return;
      }
      if (SchemaEvolutionPreview.isAskedFor(node)) {
        preview(session, node, true);
        return;
      }
      if (node instanceof Union && !isQuery(firstOf((Union) node))) {
        for (LogicalPlan insert : SchemaEvolutionPreview.insertsOf((Union) node)) {
          preview(session, insert, false);
        }
      }
      if (!(node instanceof UnaryLike)) {
        return;
      }
      node = (LogicalPlan) ((UnaryLike<?>) node).child();
    }
  }

  public boolean checksRows() {
    return spec.checksRows;
  }

  private boolean isQuery(LogicalPlan node) {
    return spec.queryRoots.contains(node.getClass().getName());
  }

  private static LogicalPlan firstOf(Union union) {
    return (LogicalPlan) ((scala.collection.Iterable<?>) union.productElement(0)).iterator().next();
  }

  /** An insert that is not {@code alone} could be refused later for another one's fault. */
  private void preview(SparkSession session, LogicalPlan insert, boolean alone) {
    SchemaEvolutionPreview preview = SchemaEvolutionPreview.of(session, insert);
    if (preview.mayAlter) {
      if (alone && preview.plan != null) {
        enforce(session, preview.plan, PREVIEWED);
      } else {
        enforce(session, insert, PARSED);
      }
    }
  }

  /** Runs for every step of every DataFrame, so a plan that cannot write returns at once. */
  public void afterAnalysis(SparkSession session, LogicalPlan plan) {
    if (plan.containsPattern(TreePattern.COMMAND())) {
      enforce(session, plan, ANALYSED);
    } else if (writingRoots.get(plan.getClass())) {
      enforceRoot(session, plan);
    } else if (plan instanceof LogicalRDD && !Holds.isStepping()) {
      follow(session, (LogicalRDD) plan);
    }
  }

  /** A checkpoint writes no dataset, so a failure here only leaves its origin unknown. */
  private void follow(SparkSession session, LogicalRDD leaf) {
    try {
      Checkpoints.Made made = checkpoints.made(session, leaf);
      if (made != null) {
        verdict(session, made, CHECKPOINTED, new PlanSerializer(descriptors));
      }
    } catch (Exception | LinkageError | StackOverflowError e) {
      LOG.warn("Invaract could not follow a checkpoint: {}", Failures.placeOf(e));
    }
  }

  private void enforceRoot(SparkSession session, LogicalPlan plan) {
    if (!spec.batchRoots.contains(plan.getClass().getName())) {
      enforce(session, plan, ANALYSED);
      return;
    }
    // Spark names the job group after the run. Without one, every batch is checked.
    String run = session.sparkContext().getLocalProperty("spark.jobGroup.id");
    if (run == null || !run.equals(passedRun.get())) {
      enforce(session, plan, ANALYSED);
      passedRun.set(run);
    }
  }

  private void enforce(SparkSession session, LogicalPlan plan, String stage) {
    if (Holds.isStepping() || WrappedCommand.isRunning(plan)) {
      return;
    }
    PlanSerializer serializer = new PlanSerializer(descriptors);
    Message answer;
    try {
      answer = verdict(session, plan, stage, serializer);
    } catch (ContractViolationException e) {
      throw holds.refused(session, List.of(), e);
    } catch (Exception | LinkageError | StackOverflowError e) {
      observer.unreadable(plan, e);
      throw holds.refused(
          session,
          List.of(),
          Refusals.unverifiable(
              "The plan of "
                  + plan.getClass().getName()
                  + " could not be read: "
                  + Failures.placeOf(e),
              "This is a fault in Invaract. Report it, with Spark's version and the statement."));
    }
    Message body = answer.object(answer.has("pass") ? "pass" : "refuse");
    observer.afterCheck(session, body);
    if (!answer.has("pass")) {
      throw holds.refused(session, Holds.ordersIn(body), refusal(session, body));
    }
    if (stage.equals(ANALYSED)) {
      try {
        rows.accept(session, plan, serializer, body);
      } catch (ContractViolationException e) {
        throw holds.refused(session, Holds.ordersIn(body), e);
      }
      holds.passed(session, plan, body);
    }
    pass(session, body);
  }

  private Message verdict(
      SparkSession session, Object plan, String stage, PlanSerializer serializer)
      throws ReflectiveOperationException {
    JsonWriter fixed = new JsonWriter();
    fixed.name("root").number(serializer.indexOf(plan));
    fixed.name("stage").string(stage);
    List<String> tokens = parents.active();
    fixed.name("parentCommands").value(tokens);
    SessionFacts.describe(session, spec, fixed.name("session"));
    rows.describe(session, fixed);
    observer.beforeCheck(session, plan, fixed);
    JsonWriter results = new JsonWriter();
    while (true) {
      boolean fits = serializer.complete();
      Message answer =
          gate.check(
              "check",
              request -> {
                request.items(fixed).name("lookupResults").beginArray().items(results).endArray();
                request.name("oversized").flag(!fits);
              },
              request -> fits ? serializer.after(request) : request);
      if (!answer.has("ask")) {
        return answer;
      }
      for (Message lookup : answer.objects("ask")) {
        results.beginObject().name("lookup").value(lookup.fields());
        try {
          serializer.reply(new CatalogLookups(session).answer(lookup, serializer));
        } catch (Exception e) {
          serializer.reply(null);
          results.name("failure").string(Reflect.cause(e).getClass().getName());
        }
        results.endObject();
      }
    }
  }

  private void pass(SparkSession session, Message pass) {
    if (LOG.isInfoEnabled()) {
      pass.texts("notes").forEach(note -> LOG.info("{}", Log.redacted(session, note)));
    }
    pass.texts("warnings").forEach(warning -> LOG.warn("{}", Log.redacted(session, warning)));
    if (pass.has("parentCommand")) {
      parents.enter(pass.object("parentCommand"));
    }
  }

  private ContractViolationException refusal(SparkSession session, Message refusal) {
    ContractViolationException exception =
        refusal.toException(Log.redacted(session, refusal.text("message")));
    for (Message step : refusal.objects("undo")) {
      try {
        StreamUndo.run(session, step);
      } catch (Exception e) {
        exception.addSuppressed(Reflect.cause(e));
      }
    }
    return exception;
  }
}
