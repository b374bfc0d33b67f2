package com.invaract.sparkadapter.testing;

import com.invaract.sparkadapter.attach.SparkGate;
import com.invaract.sparkadapter.compat.Reflect;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import scala.runtime.BoxedUnit;

/**
 * The kinds of Spark that tests run on. All share one context, and each test has sessions of its
 * own, with its own rule.
 */
public enum Engine {
  IN_MEMORY(Map.of()),
  HIVE(
      Map.of(
          "spark.sql.catalogImplementation", "hive",
          "hive.exec.dynamic.partition.mode", "nonstrict",
          "javax.jdo.option.ConnectionURL", "jdbc:derby:memory:metastore;create=true")),
  /**
   * Delta in the session catalog, and Iceberg in the catalog {@code ice}. It has two more, {@code
   * listed} in a database and {@code stored} on the {@link ObjectStore}.
   */
  FORMATS(
      Map.of(
          "spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog",
          "spark.databricks.delta.snapshotPartitions", "1",
          "spark.sql.catalog.ice", "org.apache.iceberg.spark.SparkCatalog",
          "spark.sql.catalog.ice.type", "hadoop",
          "spark.sql.catalog.ice.cache-enabled", "false",
          "spark.sql.catalog.listed", "org.apache.iceberg.spark.SparkCatalog",
          "spark.sql.catalog.listed.type", "jdbc",
          "spark.sql.catalog.listed.jdbc.schema-version", "V1",
          "spark.sql.catalog.stored", "org.apache.iceberg.spark.SparkCatalog",
          "spark.sql.catalog.stored.type", "hadoop"),
      "io.delta.sql.DeltaSparkSessionExtension",
      "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions");

  /** Everything that the tests write lies below this. */
  public static final Path HOME = home();

  /** Names a session's rule. A stream's copy of the session inherits it. */
  private static final String RULE_KEY = "test.rule";

  private static final Map<String, SparkGate> RULES = new ConcurrentHashMap<>();

  @SuppressWarnings("ImmutableEnumChecker") // Both are only read.
  private final Map<String, String> settings;

  @SuppressWarnings("ImmutableEnumChecker")
  private final String[] extensions;

  @SuppressWarnings("ImmutableEnumChecker") // Starting Spark is slow, so it waits for first use.
  private SparkSession root;

  Engine(Map<String, String> settings, String... extensions) {
    this.settings = settings;
    this.extensions = extensions;
  }

  /** Whether the Spark under test is at least this one, as in {@code since(4, 1)}. */
  public static boolean since(int major, int minor) {
    String[] parts = org.apache.spark.package$.MODULE$.SPARK_VERSION().split("\\.", -1);
    return Integer.parseInt(parts[0]) * 100 + Integer.parseInt(parts[1]) >= major * 100 + minor;
  }

  public static SparkContext context() {
    return SparkContext.getOrCreate(
        new SparkConf()
            .setMaster("local[2]")
            .setAppName("tests")
            .set("spark.ui.enabled", "false")
            .set("spark.driver.host", "127.0.0.1")
            .set("spark.default.parallelism", "1")
            .set("spark.sql.shuffle.partitions", "1")
            .set("spark.sql.codegen.wholeStage", "false")
            .set("spark.sql.artifact.isolation.enabled", "false")
            .set("spark.hadoop.fs.store.impl", ObjectStore.class.getName())
            .set("spark.hadoop.hive.exec.scratchdir", HOME.resolve("hive").toString()));
  }

  /**
   * The tasks of a job that has failed run on for a moment, and can still make or remove files. The
   * scheduler is asked, as the status tracker learns of a task only some time after its start.
   */
  public static void awaitTasks() {
    var scheduler = (TaskSchedulerImpl) context().taskScheduler();
    while (Reflect.list(scheduler.runningTasksByExecutors().values()).stream()
        .anyMatch(running -> !running.equals(0))) {
      LockSupport.parkNanos(5_000_000);
    }
  }

  public synchronized SparkSession session(SparkGate rule) {
    if (root == null) {
      root = start();
    }
    SparkSession session = root.newSession();
    String id = String.valueOf(RULES.size());
    RULES.put(id, rule);
    session.conf().set(RULE_KEY, id);
    return session;
  }

  private SparkSession start() {
    SparkSession.clearActiveSession();
    SparkSession.clearDefaultSession();
    Map<String, Object> all = new HashMap<>(settings);
    all.put("spark.sql.warehouse.dir", HOME.resolve("warehouse-" + name()).toString());
    SparkSession.Builder builder = SparkSession.builder().config(all);
    context();
    builder.withExtensions(
        target -> {
          for (String name : extensions) {
            extension(name).apply(target);
          }
          SparkGate.inject(target, session -> RULES.get(session.conf().get(RULE_KEY)));
          return BoxedUnit.UNIT;
        });
    return builder.getOrCreate();
  }

  @SuppressWarnings("unchecked")
  private static scala.Function1<SparkSessionExtensions, ?> extension(String name) {
    try {
      return (scala.Function1<SparkSessionExtensions, ?>)
          Class.forName(name).asSubclass(scala.Function1.class).getConstructor().newInstance();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(name, e);
    }
  }

  private static Path home() {
    try {
      return Files.createTempDirectory(Path.of("").toAbsolutePath(), "run-");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
