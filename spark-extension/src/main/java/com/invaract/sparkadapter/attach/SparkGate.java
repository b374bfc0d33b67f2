package com.invaract.sparkadapter.attach;

import static com.invaract.sparkadapter.observe.Log.LOG;

import com.invaract.sparkadapter.compat.SparkVersions;
import com.invaract.sparkadapter.enforce.Enforcer;
import com.invaract.sparkadapter.enforce.PlanSelector;
import com.invaract.sparkadapter.enforce.RddSaveCheck;
import com.invaract.sparkadapter.holds.EarlyDropCatalog;
import com.invaract.sparkadapter.observe.Observer;
import com.invaract.sparkadapter.plan.RddQueries;
import com.invaract.sparkadapter.rows.InjectRowChecks;
import com.invaract.sparkadapter.rows.RowChecks;
import com.invaract.verification.bridge.Core;
import com.invaract.verification.bridge.Gate;
import com.invaract.verification.bridge.Mode;
import com.invaract.verification.bridge.Opening;
import com.invaract.verification.bridge.Pinned;
import com.invaract.verification.bridge.Refusals;
import com.invaract.verification.notification.RefusedStart;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.JobSubmitted;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.util.Utils;
import scala.Function1;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/** One gate in Spark: it reads the settings and the contract, and makes the analyser's rules. */
public final class SparkGate {

  /** Keyed by a context's own conf, which lives as long as the application does. */
  private static final Map<SparkConf, SparkGate> APPLICATIONS = new WeakHashMap<>();

  /** Each plan of an application that cannot start tries again, and one event is enough. */
  private static final Set<SparkConf> TRIED = Attachment.weakSet();

  public final Observer observer;
  private final Mode mode;

  /** Null if the gate is off, or only warns and could not start. */
  public final Enforcer enforcer;

  /** Null if {@link #enforcer} is. */
  private final PlanSelector plans;

  /** The same. */
  private Reloader reloader;

  public SparkGate(Core core, Map<String, String> settings, SparkConf conf) {
    this(core, settings, conf, true);
  }

  private SparkGate(Core core, Map<String, String> settings, SparkConf conf, boolean isFirstTry) {
    mode = Mode.of(Pinned.over(core, "spark", settings));
    Enforcer opened = null;
    if (mode == Mode.OFF) {
      LOG.warn("Invaract is off: mode=off. No contract is read, and nothing is checked.");
    } else {
      try (ContractFiles files = new ContractFiles(conf)) {
        Opening start = new Opening(core, "spark", settings, files);
        try {
          Gate gate = start.open(files.workingDirectory(start));
          gate.warnings().forEach(warning -> LOG.warn("{}", files.redacted(warning)));
          opened = new Enforcer(gate, new Observer(gate, files.secrets()));
          reloader = new Reloader(gate, opened, start, files);
        } catch (RuntimeException | LinkageError e) {
          if (isFirstTry) {
            RefusedStart.publish(start, e, jobOf(conf));
          }
          throw e;
        }
      } catch (Exception | LinkageError e) {
        if (mode == Mode.ENFORCE) {
          throw e;
        }
        LOG.error("{}", Mode.warnMessage(e));
      }
    }
    enforcer = opened;
    plans = opened == null ? null : new PlanSelector(opened);
    observer = opened == null ? new Observer() : opened.observer;
  }

  /** Describes an application whose context may not be there yet. */
  private static Map<String, Object> jobOf(SparkConf conf) {
    Map<String, Object> job = new HashMap<>();
    job.put("engineVersion", org.apache.spark.package$.MODULE$.SPARK_VERSION());
    job.put("runId", conf.get("spark.app.id", null));
    job.put("name", conf.get("spark.app.name", null));
    job.put("user", Utils.getCurrentUserName());
    return job;
  }

  /** Returns the one gate of an application, whose settings are read at the first call. */
  public static synchronized SparkGate forApplication(SparkConf conf) {
    SparkGate gate = APPLICATIONS.get(conf);
    if (gate == null) {
      gate = new SparkGate(Core.bundled(), LaunchSettings.of(conf), conf, TRIED.add(conf));
      APPLICATIONS.put(conf, gate);
    }
    return gate;
  }

  /** Adds the rules of each session's gate, at each point of analysis where it has work. */
  public static void inject(
      SparkSessionExtensions extensions, Function<SparkSession, SparkGate> gates) {
    extensions.injectCheckRule(function(session -> gates.apply(session).checkRule(session)));
    extensions.injectPlanNormalizationRule(
        function(session -> new InjectRowChecks(session, () -> gates.apply(session).rows())));
    extensions.injectPlanNormalizationRule(
        function(session -> new RddQueries(() -> gates.apply(session).followsTags())));
    SparkVersions.injectBeforeAnalysis(
        extensions, function(session -> new BeforeAnalysis(gates.apply(session), session)));
  }

  /** Returns the rule that checks each analysed plan of a session. */
  public Function1<LogicalPlan, BoxedUnit> checkRule(SparkSession session) {
    if (enforcer == null) {
      return function(plan -> BoxedUnit.UNIT);
    }
    observer.attach(session);
    enforcer.holds.attach(session);
    watchFiles(session.sparkContext());
    watchRddSaves(session.sparkContext(), session);
    EarlyDropCatalog.Installer drops = new EarlyDropCatalog.Installer(session, enforcer.spec);
    return function(
        plan -> {
          try {
            drops.beforePlan();
            plans.afterAnalysis(session, plan);
          } catch (Exception | LinkageError | StackOverflowError e) {
            if (mode == Mode.ENFORCE) {
              throw e;
            }
            LOG.error("{}", Mode.warnMessage(e));
          }
          return BoxedUnit.UNIT;
        });
  }

  void watchFiles(SparkContext context) {
    if (reloader != null) {
      reloader.watch(context);
    }
  }

  /** Has the gate check the saves of one session, or with null those of the whole application. */
  void watchRddSaves(SparkContext context, SparkSession session) {
    if (enforcer == null || context.isStopped()) {
      return;
    }
    try {
      if (session == null) {
        RddSaves.of(context).add(this);
      } else {
        RddSaves.of(context).add(this, session);
      }
    } catch (LinkageError e) {
      if (mode == Mode.ENFORCE) {
        throw Refusals.unverifiable(
            "Invaract cannot see the saves of RDDs on this Spark: " + e,
            "Use Apache Spark 3.5 or 4, or report this with the version of your Spark.");
      }
      LOG.error("{}", Mode.warnMessage(e));
    }
  }

  void checkRddSave(JobSubmitted job, Callable<SparkSession> session) {
    try {
      RddSaveCheck.run(enforcer, session.call(), job);
    } catch (Exception | LinkageError | StackOverflowError e) {
      if (mode == Mode.ENFORCE) {
        throw RddSaveCheck.refusal(job, e);
      }
      LOG.error("{}", Mode.warnMessage(e));
    }
  }

  /** Whether tasks may run code of this jar. */
  boolean checksRows() {
    return enforcer != null && enforcer.checksRows();
  }

  private boolean followsTags() {
    return enforcer != null && enforcer.spec.followsTags;
  }

  /** Null if there is no gate. */
  private RowChecks rows() {
    return enforcer == null ? null : enforcer.rows;
  }

  private static <T, R> Function1<T, R> function(Function<T, R> body) {
    return new AbstractFunction1<>() {
      @Override
      public R apply(T argument) {
        return body.apply(argument);
      }
    };
  }

  public static final class BeforeAnalysis extends Rule<LogicalPlan> {
    private final SparkGate gate;
    private final SparkSession session;

    public BeforeAnalysis(SparkGate gate, SparkSession session) {
      this.gate = gate;
      this.session = session;
    }

    @Override
    public LogicalPlan apply(LogicalPlan plan) {
      try {
        if (gate.plans != null) {
          gate.plans.beforeAnalysis(session, plan);
        }
      } catch (Exception | LinkageError | StackOverflowError e) {
        if (gate.mode == Mode.ENFORCE) {
          throw e;
        }
        LOG.error("{}", Mode.warnMessage(e));
      }
      return plan;
    }
  }
}
