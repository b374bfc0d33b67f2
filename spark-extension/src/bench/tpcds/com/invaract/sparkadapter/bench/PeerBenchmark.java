package com.invaract.sparkadapter.bench;

import com.invaract.sparkadapter.EntryPoints;
import com.invaract.sparkadapter.SparkAdapterListener;
import com.invaract.sparkadapter.attach.SparkGate;
import com.invaract.sparkadapter.observe.ApplicationListener;
import com.invaract.sparkadapter.testing.Engine;
import com.invaract.verification.bridge.Core;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerInterface;
import org.apache.spark.sql.util.QueryExecutionListener;

/**
 * Runs the TPC-DS writes over empty tables, with a report and with OpenLineage's listener, and
 * compares the CPU time of the two on the very same writes. Each pass is a job with a new gate.
 *
 * <p>A listener is charged with the time inside its callbacks. The gate is also charged with its
 * hooks, and with its report's threads up to the last rewrite.
 */
public final class PeerBenchmark {
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
  private static final int PASSES = Integer.getInteger("bench.passes", 3);

  /** How often the report's threads are looked at. Each is charged this much more than was seen. */
  private static final int SAMPLE_MS = 1;

  private final TimedGate gate;
  private final SparkContext spark;
  private final TpcdsWrites writes;
  private final Path events = Engine.HOME.resolve("openlineage.json");
  private final Map<Thread, Long> reporters = new ConcurrentHashMap<>();
  private final AtomicLong ours = new AtomicLong();
  private final AtomicLong theirs = new AtomicLong();
  private final SparkListenerInterface peer;

  private PeerBenchmark(TimedGate gate) throws Exception {
    this.gate = gate;
    spark = gate.spark.sparkContext();
    writes = new TpcdsWrites(gate.spark);
    // It divides by zero when the tables are empty.
    writes.queries.remove("q90");
    gate.clock = TimedGate.CPU;
    gate.core =
        request -> {
          if (Thread.currentThread().getName().contains("report")) {
            watch(Thread.currentThread());
          }
          return Core.bundled().dispatch(request);
        };
    SparkConf conf = spark.conf();
    conf.set("spark.openlineage.transport.type", "file");
    conf.set("spark.openlineage.transport.location", events.toString());
    Object listener =
        Class.forName("io.openlineage.spark.agent.OpenLineageSparkListener")
            .getConstructor(SparkConf.class)
            .newInstance(conf);
    peer = timed(SparkListenerInterface.class, listener, theirs);
  }

  public static void main(String[] arguments) throws Exception {
    try (TimedGate gate = new TimedGate()) {
      PeerBenchmark benchmark = new PeerBenchmark(gate);
      System.out.printf(
          "%nCPU time for each of %d TPC-DS writes on Spark %s%n",
          benchmark.writes.queries.size(), gate.spark.version());
      for (int pass = 1; pass <= PASSES; pass++) {
        benchmark.pass(pass);
      }
      benchmark.control();
    }
  }

  private void pass(int number) throws Exception {
    Path report = Engine.HOME.resolve("report-" + number);
    SparkGate rule = gate.open(writes.contract, Map.of("report", report.toString()));
    // Of two listeners of one rule, the first does the work. The rule puts its own back, second.
    gate.spark.listenerManager().clear();
    gate.spark
        .listenerManager()
        .register(
            timed(
                QueryExecutionListener.class,
                new SparkAdapterListener(EntryPoints.ruleOf(rule)),
                ours));
    SparkListenerInterface own =
        spark.listenerBus().listeners().stream()
            .filter(ApplicationListener.class::isInstance)
            .findFirst()
            .orElseThrow();
    SparkListenerInterface application = timed(SparkListenerInterface.class, own, ours);
    spark.removeSparkListener(own);
    spark.addSparkListener(application);

    gate.nanos = 0;
    write();
    long beforeEnd = TimedGate.CPU.getAsLong();
    rule.observer.end();
    ours.addAndGet(TimedGate.CPU.getAsLong() - beforeEnd);
    require(report.resolve("report.json"), "\"omittedChecks\":0,\"omittedWrites\":0");
    require(report.resolve("report.json"), "\"renderedPlan\"");
    require(events, "columnLineage");
    print(number);

    spark.removeSparkListener(application);
    gate.spark.listenerManager().clear();
    gate.shut();
    writes.queries.keySet().forEach(table -> gate.spark.sql("DROP TABLE " + table));
    drain();
    Files.delete(events);
    reporters.clear();
    ours.set(0);
    theirs.set(0);
  }

  /** Shows whether the gate adds to what OpenLineage spends. */
  private void control() throws TimeoutException {
    write();
    System.out.printf("With no gate: OpenLineage %6.1f ms%n", each(theirs.get()));
  }

  private void write() throws TimeoutException {
    spark.addSparkListener(peer);
    for (var query : writes.queries.entrySet()) {
      gate.spark.sql("CREATE TABLE " + query.getKey() + " USING parquet AS " + query.getValue());
      drain();
    }
    spark.removeSparkListener(peer);
  }

  private void print(int pass) {
    long report = reporters.values().stream().mapToLong(it -> it + SAMPLE_MS * 1_000_000L).sum();
    long all = gate.nanos + ours.get() + report;
    System.out.printf(
        "Pass %d: Invaract %5.2f ms (checks %.2f, listeners %.2f, report %.2f),"
            + " OpenLineage %6.1f ms, %.0f times as much%n",
        pass,
        each(all),
        each(gate.nanos),
        each(ours.get()),
        each(report),
        each(theirs.get()),
        1.0 * theirs.get() / all);
  }

  /** Reading the clock would be all the cost of the empty callbacks that a listener inherits. */
  private static <T> T timed(Class<T> type, Object listener, AtomicLong total) {
    Set<String> own =
        Arrays.stream(listener.getClass().getMethods())
            .filter(method -> method.getDeclaringClass() != SparkListener.class)
            .filter(method -> method.getDeclaringClass() != Object.class)
            .map(Method::getName)
            .collect(Collectors.toSet());
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          if (!own.contains(method.getName())) {
            return method.getName().equals("equals")
                ? (Object) (proxy == arguments[0])
                : method.invoke(listener, arguments);
          }
          long start = TimedGate.CPU.getAsLong();
          try {
            return method.invoke(listener, arguments);
          } finally {
            total.addAndGet(TimedGate.CPU.getAsLong() - start);
          }
        };
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  private void drain() throws TimeoutException {
    spark.listenerBus().waitUntilEmpty(60_000);
  }

  private void watch(Thread reporter) {
    if (reporters.putIfAbsent(reporter, 0L) == null) {
      Runnable sample =
          () -> {
            try {
              while (reporter.isAlive()) {
                long seen = THREADS.getThreadCpuTime(reporter.getId());
                reporters.computeIfPresent(reporter, (thread, known) -> Math.max(known, seen));
                reporter.join(SAMPLE_MS);
              }
            } catch (InterruptedException e) {
              Thread.currentThread().interrupt();
            }
          };
      new Thread(sample, "sampler").start();
    }
  }

  private static void require(Path file, String proof) throws Exception {
    if (!Files.readString(file).contains(proof)) {
      throw new IllegalStateException(file + " lacks " + proof);
    }
  }

  private double each(long nanos) {
    return nanos / 1e6 / writes.queries.size();
  }
}
