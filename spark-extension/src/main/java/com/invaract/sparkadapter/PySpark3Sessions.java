package com.invaract.sparkadapter;

import static com.invaract.sparkadapter.observe.Log.LOG;

import com.invaract.sparkadapter.attach.Attachment;
import com.invaract.sparkadapter.attach.LaunchSettings;
import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.compat.SparkVersions;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.fs.FilterFileSystem;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSession$;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.execution.SQLExecution$;
import scala.Option;

/**
 * Finds the sessions that PySpark 3.5 makes. It calls a constructor that, unlike the builder and
 * unlike Spark 4, loads no {@link ClassPathExtension}. Two other services are all that such a job
 * loads from a jar unasked: {@link FileSystemEntry} and {@link DataSourceEntry}.
 */
final class PySpark3Sessions {
  private static final Set<SparkSession> SEEN_LATE = Attachment.weakSet();

  /** Those whose sessions may have been given their rules before the gate was found. */
  private static final Set<SparkSessionExtensions> FOUND_LATE = Attachment.weakSet();

  private static boolean watching;

  private PySpark3Sessions() {}

  /**
   * Hadoop loads this once, from the JVM's own class path: at launch, or at the latest while Spark
   * prepares for the first statement. It is no file system.
   */
  public static final class FileSystemEntry extends FilterFileSystem {
    @Override
    public String getScheme() {
      try {
        if (SparkVersions.isSpark3()) {
          watch();
          Option<SparkSession> session = SparkSession.getDefaultSession();
          if (session.isDefined()) {
            // Hadoop is still listing its file systems, so the contract cannot be read yet.
            Attachment.attachLazily(session.get().extensions());
          }
        }
      } catch (LinkageError e) {
        // This JVM runs no Spark, or none that could have such a session.
      }
      return "invaract";
    }
  }

  /** From now on, sees each session when it becomes active, which PySpark's do at once. */
  private static synchronized void watch() {
    if (watching) {
      return;
    }
    watching = true;
    try {
      Field field = field(SparkSession$.MODULE$, "activeThreadSession");
      @SuppressWarnings("unchecked")
      ThreadLocal<SparkSession> active =
          (ThreadLocal<SparkSession>) field.get(SparkSession$.MODULE$);
      field.set(SparkSession$.MODULE$, new Watcher(active));
    } catch (ReflectiveOperationException e) {
      // Scala 2.13 makes the field a constant. Sessions are then found by their first format.
    }
  }

  /**
   * Adds the gate's rules to a session that has already been given its others. A jar from {@code
   * --jars} comes too late for Hadoop, and so finds its first session in the middle of a statement.
   */
  static void attachLate(SparkSession session) throws ReflectiveOperationException {
    if (!SparkVersions.isSpark3()) {
      return;
    }
    watch();
    if (Attachment.isGated(session) || SEEN_LATE.contains(session)) {
      return;
    }
    if (!LaunchSettings.copyIntoContext(session)) {
      SEEN_LATE.add(session);
      return;
    }
    FOUND_LATE.add(session.extensions());
    Object state = session.sessionState();
    Object analyzer = session.sessionState().analyzer();
    synchronized (analyzer) {
      SparkSessionExtensions own = new SparkSessionExtensions();
      if (!Attachment.isGated(session) && Attachment.attachIfAsked(own, session)) {
        append(analyzer, "extendedCheckRules", rules(own, "buildCheckRules", session));
        append(state, "planNormalizationRules", rules(own, "buildPlanNormalizationRules", session));
        Attachment.attachLazily(session.extensions());
        warnIfAnyHasRun();
      }
      SEEN_LATE.add(session);
    }
  }

  private static void warnIfAnyHasRun() throws ReflectiveOperationException {
    if (((AtomicLong) Reflect.get(SQLExecution$.MODULE$, "_nextExecutionId")).get() > 0) {
      LOG.warn(
          "Invaract has not checked this session's earlier statements. To attach it at start, set"
              + " spark.plugins.defaultList={}",
          InvaractSparkPlugin.class.getName());
    }
  }

  private static List<Object> rules(SparkSessionExtensions own, String kind, SparkSession session)
      throws ReflectiveOperationException {
    try {
      return Reflect.list(Reflect.call(own, kind, SparkSession.class, session));
    } catch (ReflectiveOperationException e) {
      if (e.getCause() instanceof RuntimeException) {
        throw (RuntimeException) e.getCause();
      }
      throw e;
    }
  }

  private static void append(Object owner, String name, List<Object> rules)
      throws ReflectiveOperationException {
    Field field = field(owner, name);
    List<Object> all = Reflect.list(field.get(owner));
    all.addAll(rules);
    field.set(owner, Reflect.seq(all));
  }

  private static Field field(Object owner, String name) throws NoSuchFieldException {
    return Reflect.field(owner.getClass(), name).orElseThrow(() -> new NoSuchFieldException(name));
  }

  /** Spark's own variable keeps the values, so no thread loses its session. */
  private static final class Watcher extends InheritableThreadLocal<SparkSession> {
    private final ThreadLocal<SparkSession> active;

    Watcher(ThreadLocal<SparkSession> active) {
      this.active = active;
    }

    @Override
    public SparkSession get() {
      return active.get();
    }

    @Override
    public void set(SparkSession session) {
      active.set(session);
      if (session == null) {
        return;
      }
      if (Attachment.attachLazily(session.extensions())) {
        Attachment.openIfAsked(session.sparkContext());
      }
      if (FOUND_LATE.contains(session.extensions())) {
        try {
          attachLate(session);
        } catch (ReflectiveOperationException | LinkageError e) {
          Attachment.cannotAttach(e);
        }
      }
    }

    @Override
    public void remove() {
      active.remove();
    }
  }
}
