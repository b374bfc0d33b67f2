package com.invaract.sparkadapter.attach;

import static com.invaract.sparkadapter.observe.Log.LOG;

import com.invaract.verification.ContractViolationException;
import com.invaract.verification.bridge.Core;
import com.invaract.verification.bridge.Failures;
import com.invaract.verification.bridge.Mode;
import com.invaract.verification.bridge.Pinned;
import com.invaract.verification.bridge.Refusals;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import scala.runtime.AbstractFunction2;

/** Attaches an application's one gate to its sessions, once, however many ways ask for it. */
public final class Attachment {
  private static final Set<SparkSessionExtensions> WATCHED = weakSet();
  private static final Set<SparkSessionExtensions> ATTACHED = weakSet();
  private static final Set<SparkContext> OPENED = weakSet();
  private static final Set<SparkSession> GATED = weakSet();

  private Attachment() {}

  /** Whether the application's gate has taken its place in this session's analyser. */
  public static boolean isGated(SparkSession session) {
    return GATED.contains(session);
  }

  /** Adds the gate's rules now. */
  public static void attach(SparkSessionExtensions extensions) {
    if (ATTACHED.add(extensions)) {
      SparkGate.inject(
          extensions,
          session -> {
            SparkGate gate = SparkGate.forApplication(session.sparkContext().conf());
            GATED.add(session);
            return gate;
          });
    }
  }

  /**
   * Adds the gate's rules to a session that turns out to have a setting, and none to any other.
   * Spark builds a session's parser before its rules, and by then the builder's options are known
   * and every other extension has been applied, so the gate's rules come last.
   *
   * @return false if this had been done before
   */
  public static boolean attachLazily(SparkSessionExtensions extensions) {
    if (!WATCHED.add(extensions)) {
      return false;
    }
    extensions.injectParser(
        new AbstractFunction2<SparkSession, ParserInterface, ParserInterface>() {
          @Override
          public ParserInterface apply(SparkSession session, ParserInterface parser) {
            attachIfAsked(extensions, session);
            return parser;
          }
        });
    return true;
  }

  /** Returns whether this call added the rules. */
  public static boolean attachIfAsked(SparkSessionExtensions extensions, SparkSession session) {
    try {
      if (!ATTACHED.contains(extensions) && LaunchSettings.copyIntoContext(session)) {
        attach(extensions);
        openIfAsked(session.sparkContext());
        return true;
      }
    } catch (LinkageError | ClassCastException | ReflectiveOperationException e) {
      cannotAttach(e);
    }
    return false;
  }

  /**
   * Reads the settings and the contract, unless that has been done.
   *
   * @throws ContractViolationException if the gate enforces, and cannot start
   */
  public static void open(SparkContext context) {
    SparkGate gate = SparkGate.forApplication(context.conf());
    gate.observer.attach(context);
    gate.watchFiles(context);
    gate.watchRddSaves(context, null);
    if (gate.checksRows()) {
      ExecutorJar.ship(context);
    }
  }

  /** For callers whose failures Spark would swallow. Each plan then meets the failure again. */
  public static void openIfAsked(SparkContext context) {
    try {
      if (LaunchSettings.hasAny(context.conf()) && OPENED.add(context)) {
        open(context);
      }
    } catch (RuntimeException e) {
      LOG.error(
          "Invaract cannot start, so no statement will run. {}",
          e instanceof ContractViolationException ? e.getMessage() : Failures.placeOf(e));
    }
  }

  /** Stops the job, unless the gate only warns or was not asked for. */
  public static void cannotAttach(Throwable fault) {
    SparkEnv running = SparkEnv.get();
    if (running != null && !LaunchSettings.hasAny(running.conf())) {
      return;
    }
    if (running == null
        || Mode.of(Pinned.over(Core.bundled(), "spark", LaunchSettings.of(running.conf())))
            == Mode.ENFORCE) {
      throw Refusals.unverifiable(
          "Invaract cannot attach to this Spark: " + fault, "Use Spark 3.5 or 4.");
    }
    LOG.error("{}", Mode.warnMessage(fault));
  }

  public static <T> Set<T> weakSet() {
    return Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
  }
}
