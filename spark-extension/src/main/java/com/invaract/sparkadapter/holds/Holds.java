package com.invaract.sparkadapter.holds;

import static com.invaract.sparkadapter.observe.Log.LOG;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.observe.Log;
import com.invaract.sparkadapter.observe.Observer;
import com.invaract.verification.ContractViolationException;
import com.invaract.verification.bridge.Failures;
import com.invaract.verification.bridge.Gate;
import com.invaract.verification.bridge.Message;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.util.ExecutionListenerManager;

/**
 * Tells the core what becomes of each statement that bears on data which it holds, and takes the
 * steps that it answers with. The events of one output are told one at a time.
 */
public final class Holds {
  /** The statements that a step runs are the gate's own. */
  private static final ThreadLocal<Boolean> STEPPING = ThreadLocal.withInitial(() -> false);

  /** A session can have a second gate, attached from code, whose refusals count for the first. */
  private static final Map<SparkSession, Set<Holds>> OF_SESSION = new WeakHashMap<>();

  private final Gate gate;
  private final Observer observer;
  private final WriteEndListener listener = new WriteEndListener(this);
  private final Map<String, HeldTable> tables = new ConcurrentHashMap<>();
  private final KeyLocks locks = new KeyLocks();
  private final HoldTimer timer = new HoldTimer(this);

  /** The session of the latest statement, for steps that no statement asks for. */
  private volatile SparkSession latest;

  public Holds(Gate gate, Observer observer) {
    this.gate = gate;
    this.observer = observer;
  }

  public void attach(SparkSession session) {
    synchronized (OF_SESSION) {
      OF_SESSION
          .computeIfAbsent(session, unused -> Collections.newSetFromMap(new WeakHashMap<>()))
          .add(this);
    }
  }

  public static boolean isStepping() {
    return STEPPING.get();
  }

  /** Returns the orders in the body of a pass or of a refusal. */
  public static List<Message> ordersIn(Message verdict) {
    return verdict.has("holds") ? verdict.objects("holds") : List.of();
  }

  /** Takes a statement that has passed every check that can precede it. */
  public void passed(SparkSession session, LogicalPlan plan, Message pass) {
    List<Message> orders = ordersIn(pass);
    if (pass.has("rowChecks") || orders.stream().anyMatch(order -> order.has("commandId"))) {
      ExecutionListenerManager listeners = session.listenerManager();
      if (!Arrays.asList(listeners.listListeners()).contains(listener)) {
        listeners.register(listener);
      }
    }
    for (Message order : orders) {
      if (!order.flag("surrounds")) {
        tellPassed(order, new HoldSteps(tables, session, plan, null));
      }
    }
    List<Message> surrounding =
        orders.stream().filter(order -> order.flag("surrounds")).collect(Collectors.toList());
    if (!surrounding.isEmpty()) {
      WrappedCommand.whenRun(session, plan, run -> surround(session, run, surrounding, plan));
    }
  }

  /** One statement can remove several outputs, and then runs inside the holds of all. */
  private void surround(
      SparkSession session, WrappedCommand statement, List<Message> orders, LogicalPlan form) {
    if (orders.isEmpty()) {
      statement.run(form);
      return;
    }
    List<Message> rest = orders.subList(1, orders.size());
    HoldSteps steps =
        new HoldSteps(tables, session, form, next -> surround(session, statement, rest, next));
    tellPassed(orders.get(0), steps);
    // A waiver lets a removal that could not be held go ahead.
    if (!steps.hasRun()) {
      surround(session, statement, rest, form);
    }
  }

  private void tellPassed(Message order, HoldSteps steps) {
    latest = steps.session;
    Set<String> notes = new LinkedHashSet<>();
    Map<String, ?> event = Map.of("passed", Map.of("ticket", order.text("ticket")));
    Message answer = tell(order.text("key"), event, steps, notes);
    observer.afterCheck(steps.session, answer.object("tidings"));
    notes.addAll(answer.object("tidings").texts("warnings"));
    if (answer.has("refusal")) {
      Message refusal = answer.object("refusal");
      String text = Log.redacted(steps.session, refusal.text("message"));
      throw refused(steps.session, List.of(order), refusal.toException(text), notes);
    }
    log(steps.session, notes);
    steps.rethrow();
  }

  /** Returns the refusal to throw, which says what was put back and what was kept. */
  public ContractViolationException refused(
      SparkSession session, List<Message> orders, ContractViolationException refusal) {
    return refused(session, orders, refusal, new LinkedHashSet<>());
  }

  private ContractViolationException refused(
      SparkSession session,
      List<Message> orders,
      ContractViolationException refusal,
      Set<String> notes) {
    try {
      List<Holds> all;
      synchronized (OF_SESSION) {
        all = List.copyOf(OF_SESSION.getOrDefault(session, Set.of(this)));
      }
      all.forEach(Holds::noteRefusal);
      for (Message order : orders) {
        Map<String, ?> event = Map.of("refused", Map.of("ticket", order.text("ticket")));
        tell(order.text("key"), event, new HoldSteps(tables, session, null, null), notes);
      }
    } catch (RuntimeException | LinkageError e) {
      refusal.addSuppressed(e);
    }
    if (notes.isEmpty()) {
      return refusal;
    }
    log(session, notes);
    // The violations end at the first empty line, and an alert may show little more than those.
    String[] parts = refusal.getMessage().split("\n\n", 2);
    String text = parts[0] + "\n\n" + Log.redacted(session, String.join("\n", notes));
    ContractViolationException told =
        new ContractViolationException(
            parts.length == 1 ? text : text + "\n\n" + parts[1], refusal.getResult());
    Arrays.stream(refusal.getSuppressed()).forEach(told::addSuppressed);
    return told;
  }

  void noteRefusal() {
    call(Map.of("refused", Map.of()), List.of());
  }

  public void writeEnded(String commandId, boolean failed) {
    call(Map.of("writeEnded", Map.of("commandId", commandId, "failed", failed)), List.of());
  }

  /** Settles every hold, as the application can run no further statement. */
  public void end() {
    tellOfAll("ended");
  }

  /** Settles the holds whose time has come. Returns false if that failed. */
  boolean settleDue() {
    return tellOfAll("due");
  }

  private boolean tellOfAll(String kind) {
    try {
      for (String key : call(Map.of("keys", Map.of()), List.of()).texts("keys")) {
        Set<String> notes = new LinkedHashSet<>();
        HoldSteps steps = new HoldSteps(tables, latest, null, null);
        tell(key, Map.of(kind, Map.of("key", key)), steps, notes);
        log(steps.session, notes);
      }
      return true;
    } catch (RuntimeException | LinkageError e) {
      LOG.error("Invaract could not settle the data it holds: {}", Failures.placeOf(e));
      return false;
    }
  }

  private Message tell(String key, Map<String, ?> event, HoldSteps steps, Set<String> notes) {
    List<Object> replies = new ArrayList<>();
    locks.lock(key);
    try {
      while (true) {
        Message answer = call(event, replies);
        notes.addAll(answer.texts("notes"));
        if (!answer.has("step")) {
          timer.schedule(steps.session.sparkContext());
          return answer;
        }
        replies.add(take(answer.object("step"), steps));
      }
    } finally {
      locks.unlock(key);
    }
  }

  private static Map<String, Object> take(Message step, HoldSteps steps) {
    Map<String, Object> reply = new HashMap<>();
    reply.put("step", step.fields());
    boolean wasStepping = STEPPING.get();
    STEPPING.set(!HoldSteps.isTheJobs(step));
    // A job that is being cancelled still needs its data back.
    boolean interrupted = !HoldSteps.isTheJobs(step) && Thread.interrupted();
    try {
      reply.put("value", steps.take(step));
    } catch (Exception | LinkageError e) {
      LOG.debug("The step {} failed at {}", step.text("kind"), Failures.placeOf(e));
      reply.put("failure", Reflect.cause(e).getClass().getName());
    } finally {
      STEPPING.set(wasStepping);
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
    return reply;
  }

  private Message call(Map<String, ?> event, List<Object> replies) {
    return gate.check(
            "holds", request -> request.name("event").value(event).name("replies").value(replies))
        .object("holds");
  }

  /** Returns the time until a hold falls due, or null if none will. */
  Long dueInMs() {
    Message now = call(Map.of("keys", Map.of()), List.of());
    return now.has("dueInMs") ? now.number("dueInMs") : null;
  }

  private static void log(SparkSession session, Set<String> notes) {
    notes.forEach(note -> LOG.warn("Invaract: {}", Log.redacted(session, note)));
  }
}
