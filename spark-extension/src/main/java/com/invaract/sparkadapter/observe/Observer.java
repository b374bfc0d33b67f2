package com.invaract.sparkadapter.observe;

import static com.invaract.sparkadapter.observe.Log.LOG;

import com.invaract.sparkadapter.catalog.Commits;
import com.invaract.sparkadapter.compat.SessionUser;
import com.invaract.verification.bridge.Failures;
import com.invaract.verification.bridge.Gate;
import com.invaract.verification.bridge.JsonWriter;
import com.invaract.verification.bridge.Message;
import com.invaract.verification.notification.Publisher;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.util.ExecutionListenerManager;
import org.apache.spark.sql.util.QueryExecutionListener;
import scala.Option;
import scala.util.matching.Regex;

/**
 * Tells the core what Spark has run, and publishes the events that come of it and of each verdict.
 * Unless the job is observed, it registers nothing. Once it is made, no fault in it reaches the
 * job.
 */
public final class Observer {
  /** Work whose failure costs an event, and nothing else. */
  @FunctionalInterface
  public interface Step {
    void run() throws Exception;
  }

  final StreamRuns streams = new StreamRuns(this);
  final TaskOutput tasks = new TaskOutput();
  public final QueryExecutionListener listener = new QueryListener(this);

  private final Gate gate;
  private final boolean active;
  private final ReportFiles files = new ReportFiles();
  private final Publisher publisher;

  private WeakReference<SparkContext> context = new WeakReference<>(null);

  /** {@code secrets} are the regexes of the application, which apply to every session. */
  public Observer(Gate gate, List<Pattern> secrets) {
    this.gate = gate;
    active = gate.publish().isPresent();
    if (gate.guide().flag("mayFailAtExit")) {
      ExitStatus.prepare();
    }
    publisher = Publisher.open(gate, files);
    secrets.forEach(publisher::redact);
    runSafely(LaunchLock::take);
  }

  /** Makes the observer of a job that has no gate. */
  public Observer() {
    gate = null;
    active = false;
    publisher = null;
  }

  public boolean isActive() {
    return active;
  }

  /** A rule can ask who the job is, so even one that is not observed is described. */
  public synchronized void attach(SparkContext spark) {
    if (gate != null && context.get() != spark) {
      context = new WeakReference<>(spark);
      runSafely(
          () -> {
            Map<String, Object> job = new HashMap<>();
            job.put("engineVersion", spark.version());
            job.put("runId", spark.applicationId());
            job.put("name", spark.appName());
            job.put("user", spark.sparkUser());
            job.put("startTimeMs", spark.startTime());
            gate.describeJob(job);
            if (active) {
              files.use(spark.hadoopConfiguration());
              ApplicationListener.register(spark, this);
              publisher.expectClose();
              publisher.begin();
            }
          });
    }
  }

  /** A cloned session already has its parent's listeners. */
  public void attach(SparkSession session) {
    attach(session.sparkContext());
    if (active) {
      runSafely(
          () -> {
            ExecutionListenerManager listeners = session.listenerManager();
            if (!Arrays.asList(listeners.listListeners()).contains(listener)) {
              listeners.register(listener);
            }
          });
    }
  }

  /** Adds to the request for a verdict whose session is asking, and which stream's batch if any. */
  public void beforeCheck(SparkSession session, Object plan, JsonWriter request) {
    if (active) {
      request.name("author").value(author(session));
      runSafely(
          () -> {
            // The job may have cleared its session's listeners.
            attach(session);
            streams.beforeCheck(session, plan);
            String run = streams.current(session);
            request.name("stream").value(run);
          });
    }
  }

  /** Takes the body of a pass or of a refusal. */
  public void afterCheck(Message verdict) {
    if (active) {
      runSafely(() -> publisher.publish(verdict.texts("events")));
    }
  }

  /** Puts on record a statement whose plan the core could not be shown. */
  public void reportUnreadable(SparkSession session, Object plan, Throwable failure) {
    if (active) {
      String reason =
          plan.getClass().getName() + " could not be read: " + Failures.placeOf(failure);
      runSafely(() -> report("unreadable", Map.of("reason", reason, "author", author(session))));
    }
  }

  /** Tells of a command or a batch that has run. {@code writer} is the command, or the sink. */
  void report(
      String kind,
      Map<String, Object> subject,
      Execution execution,
      SparkSession session,
      Object writer) {
    Map<String, Object> fields = new HashMap<>(subject);
    fields.put("execution", execution.describe(tasks, null));
    Message answer = report(kind, fields);
    if (answer.has("wants")) {
      List<Object> commits = List.of();
      try {
        commits = Commits.since(execution.startedMs, answer.text("wants"), session, writer);
      } catch (Exception | LinkageError e) {
        LOG.warn("Invaract could not read the commit of a write: {}", Failures.placeOf(e));
      }
      fields.put("execution", execution.describe(tasks, commits));
      report(kind, fields);
    }
  }

  public Message report(String kind, Map<String, ?> fields) {
    Message answer = gate.observe(Map.of(kind, fields));
    answer.texts("warnings").forEach(warning -> LOG.warn("{}", warning));
    if (answer.has("failure")) {
      ExitStatus.fail();
      LOG.error("{}", answer.text("failure"));
    }
    publisher.publish(answer.texts("events"));
    return answer;
  }

  /** Publishes the job's last events, and waits a bounded time for their delivery. */
  public void end() {
    runSafely(() -> report("jobEnded", Map.of("killed", ApplicationEnd.isKilled())));
    publisher.close();
  }

  public void runSafely(Step step) {
    try {
      step.run();
    } catch (Exception | LinkageError | StackOverflowError e) {
      LOG.warn("Invaract could not put an event on record: {}", Failures.placeOf(e));
    }
  }

  /** Describes the session of the statement that the calling thread is checking. */
  private Map<String, Object> author(SparkSession session) {
    Map<String, Object> author = new HashMap<>();
    author.put("user", SessionUser.of(session));
    author.put("callSite", Sandboxed.callSite());
    Option<Regex> setting = session.sessionState().conf().stringRedactionPattern();
    if (setting.isDefined()) {
      author.put("redaction", publisher.numberOf(setting.get().pattern()));
    }
    return author;
  }
}
