package com.invaract.sparkadapter.enforce;

import static com.invaract.sparkadapter.observe.Log.LOG;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.compat.SparkInternals;
import com.invaract.sparkadapter.holds.Holds;
import com.invaract.sparkadapter.holds.WrappedCommand;
import com.invaract.sparkadapter.observe.Log;
import com.invaract.sparkadapter.observe.Observer;
import com.invaract.sparkadapter.observe.Sandboxed;
import com.invaract.sparkadapter.plan.Checkpoints;
import com.invaract.sparkadapter.plan.PlanSerializer;
import com.invaract.sparkadapter.plan.RddSave;
import com.invaract.sparkadapter.plan.SerializationSpec;
import com.invaract.sparkadapter.plan.SessionFacts;
import com.invaract.sparkadapter.rows.RowChecks;
import com.invaract.verification.ContractViolationException;
import com.invaract.verification.bridge.Deadline;
import com.invaract.verification.bridge.Failures;
import com.invaract.verification.bridge.Gate;
import com.invaract.verification.bridge.JsonWriter;
import com.invaract.verification.bridge.Message;
import com.invaract.verification.bridge.Refusals;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.stream.Collectors;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.LogicalRDD;

/** Puts a plan to the core, does its lookups, and acts on its verdict. */
public final class Enforcer {

  public final RowChecks rows;
  public final Holds holds;

  public final Gate gate;
  public final Observer observer;

  /** An edit of the contracts replaces this and the next. Only what it says of tags can differ. */
  public volatile SerializationSpec spec;

  private PlanSerializer.Descriptors descriptors;

  /** A check holds it for reading over all its requests, so that it sees one version. */
  private final ReadWriteLock version = new ReentrantReadWriteLock();

  private final ParentCommands parents = new ParentCommands();
  private final Checkpoints checkpoints;
  private final StatementEnds ends;
  private final StorageFacts storage;

  public Enforcer(Gate gate, Observer observer) {
    this.gate = gate;
    this.observer = observer;
    this.spec = new SerializationSpec(gate.guide());
    if (spec.holdsBack) {
      SparkInternals.require(spec.earlyDropFrame);
    }
    this.descriptors = new PlanSerializer.Descriptors(spec);
    this.checkpoints = new Checkpoints(spec);
    this.storage = new StorageFacts(gate.guide());
    this.ends = new StatementEnds(gate);
    this.holds = new Holds(gate, observer);
    this.rows = new RowChecks(spec, observer, holds);
  }

  public boolean checksRows() {
    return spec.checksRows;
  }

  /** Puts the edit that the core has ready in force between two checks, and returns what to log. */
  public List<String> adopt() throws InterruptedException {
    // New checks queue behind a writer, so it must not wait long for one that is slow.
    while (!version.writeLock().tryLock(100, TimeUnit.MILLISECONDS)) {
      Thread.sleep(500);
    }
    try {
      Message adopted = gate.adopt();
      spec = new SerializationSpec(adopted.object("guide"));
      descriptors = new PlanSerializer.Descriptors(spec);
      storage.follow(adopted.object("guide"));
      ends.streams.onPass(adopted);
      return adopted.texts("warnings");
    } finally {
      version.writeLock().unlock();
    }
  }

  /** A checkpoint writes no dataset, so a failure here only leaves its origin unknown. */
  void trackCheckpoint(SparkSession session, LogicalRDD leaf) {
    try {
      Checkpoints.Made made = checkpoints.made(session, leaf);
      if (made != null) {
        askCore(session, made, Stage.CHECKPOINTED);
      }
    } catch (Exception | LinkageError | StackOverflowError e) {
      LOG.warn("Invaract could not follow a checkpoint: {}", Failures.placeOf(e));
    }
  }

  void enforce(SparkSession session, LogicalPlan plan, Stage stage) {
    if (Holds.isInStep() || Sandboxed.isSeeding() || WrappedCommand.isRunning(plan)) {
      return;
    }
    ends.beforeStatement();
    PlanSerializer serializer;
    Message answer;
    try {
      Map.Entry<PlanSerializer, Message> asked = askCore(session, plan, stage);
      serializer = asked.getKey();
      answer = asked.getValue();
    } catch (ContractViolationException e) {
      throw holds.onRefusal(session, List.of(), e);
    } catch (Exception | LinkageError | StackOverflowError e) {
      observer.reportUnreadable(session, plan, e);
      throw holds.onRefusal(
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
    observer.afterCheck(body);
    if (!answer.has("pass")) {
      throw holds.onRefusal(session, Holds.requestsIn(body), refusal(session, body));
    }
    if (body.has("ticket") && (stage == Stage.ANALYSED || stage == Stage.RUNNING)) {
      ends.onPass(session, plan, body.number("ticket"));
    }
    if (stage == Stage.ANALYSED) {
      boolean waitsForRows;
      try {
        waitsForRows = rows.accept(session, plan, serializer, body);
      } catch (ContractViolationException e) {
        throw holds.onRefusal(session, Holds.requestsIn(body), e);
      }
      if (!waitsForRows) {
        holds.onPass(session, plan, body);
      }
    }
    onPass(session, body);
  }

  /** Takes any plan. Returns whether it is a batch, and its stream has been checked again. */
  boolean checkStreamOf(LogicalPlan plan) {
    if (!ends.streams.isBatch(plan)) {
      return false;
    }
    try {
      List<RunningStreams.Stream> outdated = ends.streams.outdatedBy(plan);
      outdated.forEach(stream -> enforce(stream.session, stream.start, Stage.RUNNING));
      return !outdated.isEmpty();
    } catch (ReflectiveOperationException e) {
      throw Refusals.unverifiable(
          "The batch of a stream could not be read: " + Failures.placeOf(e),
          "This is a fault in Invaract. Report it, with Spark's version and the stream.");
    }
  }

  /** The save of an RDD has no rows to check, and no data to hold. */
  void enforce(SparkSession session, RddSave save) throws ReflectiveOperationException {
    Message answer = askCore(session, save, Stage.SUBMITTED).getValue();
    Message body = answer.object(answer.has("pass") ? "pass" : "refuse");
    observer.afterCheck(body);
    if (!answer.has("pass")) {
      throw holds.onRefusal(session, Holds.requestsIn(body), refusal(session, body));
    }
    if (body.has("ticket")) {
      ends.cannotFollow(body.number("ticket"));
    }
    onPass(session, body);
  }

  /** Returns what has described the plan, and the verdict. */
  private Map.Entry<PlanSerializer, Message> askCore(SparkSession session, Object plan, Stage stage)
      throws ReflectiveOperationException {
    version.readLock().lock();
    try {
      PlanSerializer serializer = new PlanSerializer(descriptors);
      return Map.entry(serializer, askCore(session, plan, stage, serializer));
    } finally {
      version.readLock().unlock();
    }
  }

  private Message askCore(SparkSession session, Object plan, Stage stage, PlanSerializer serializer)
      throws ReflectiveOperationException {
    ends.beforeCheck();
    ends.streams.beforeCheck(session, plan);
    JsonWriter fixed = new JsonWriter();
    fixed.name("root").number(serializer.indexOf(plan));
    fixed.name("stage").string(stage.key());
    List<String> tokens = parents.active();
    fixed.name("parentCommands").value(tokens);
    SessionFacts.describe(session, spec, fixed.name("session"));
    rows.describe(session, plan, fixed);
    observer.beforeCheck(session, plan, fixed);
    RemoteLookups remote = new RemoteLookups(gate.deadline);
    JsonWriter results = new JsonWriter();
    JsonWriter places = new JsonWriter();
    int pathsDescribed = -1;
    while (true) {
      boolean fits = serializer.complete();
      // The reply to a lookup can bring further paths.
      if (pathsDescribed != serializer.paths.size()) {
        pathsDescribed = serializer.paths.size();
        places = storage.describe(session, serializer);
      }
      JsonWriter described = places;
      Message answer =
          gate.check(
              "check",
              request -> {
                request.items(fixed).items(described);
                request.name("lookupResults").beginArray().items(results).endArray();
                request.name("oversized").flag(!fits);
              },
              request -> fits ? serializer.after(request) : request);
      if (!answer.has("ask")) {
        return answer;
      }
      for (Message lookup : answer.objects("ask")) {
        results.beginObject().name("lookup").value(lookup.fields());
        try {
          CatalogLookups lookups = new CatalogLookups(session, ends.streams.queryIds, remote);
          Object reply = remote.answer(session, lookup, () -> lookups.answer(lookup, serializer));
          serializer.reply(ends.streams.amend(plan, lookup, reply));
        } catch (Exception e) {
          serializer.reply(null);
          boolean isLate = e instanceof Deadline.NoAnswer;
          results.name("failure").string(isLate ? e.getMessage() : Failures.classesOf(e));
          // The message of any other could quote a row.
          if (lookup.text("kind").equals("ifPermitted")) {
            results.name("causes").value(causesOf(e));
          }
        }
        results.endObject();
      }
    }
  }

  static List<String> causesOf(Exception failure) {
    return ExceptionUtils.getThrowableList(failure).stream()
        .map(Throwable::toString)
        .collect(Collectors.toList());
  }

  private void onPass(SparkSession session, Message pass) {
    ends.streams.onPass(pass);
    if (LOG.isInfoEnabled()) {
      pass.texts("notes").forEach(note -> LOG.info("{}", Log.redacted(session, note)));
    }
    pass.texts("warnings").forEach(warning -> LOG.warn("{}", Log.redacted(session, warning)));
    if (pass.has("isViolated")) {
      Sandboxed.noteViolation();
    }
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
