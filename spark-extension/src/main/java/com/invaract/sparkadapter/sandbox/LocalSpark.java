package com.invaract.sparkadapter.sandbox;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.observe.Sandboxed;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import scala.Option;
import scala.Tuple2;

/** Has Spark run in this JVM, with the gate, whatever cluster the job names. */
final class LocalSpark {
  private static final String MASTER = "local[1]";
  private static final String PLUGINS = "spark.plugins";
  private static final String GATE = "com.invaract.sparkadapter.InvaractSparkPlugin";

  private static final Map<String, String> SETTINGS =
      Map.of(
          "spark.master", MASTER,
          "spark.submit.deployMode", "client",
          "spark.driver.host", "127.0.0.1",
          "spark.driver.bindAddress", "127.0.0.1",
          "spark.ui.enabled", "false",
          "spark.eventLog.enabled", "false",
          "spark.dynamicAllocation.enabled", "false",
          "spark.shuffle.service.enabled", "false",
          "spark.log.level", "WARN",
          "spark.local.dir", Sandboxed.FOLDER + "/local");

  /** They ask for what a cluster has, or report to its services. */
  private static final Pattern OF_CLUSTERS =
      Pattern.compile(
          "spark\\.(kerberos\\..*|yarn\\.(keytab|principal)|metrics\\.conf.*|extraListeners|task\\.cpus|shuffle\\.manager"
              + "|(driver|executor|task)\\.resource\\..*|driver\\.log\\..*|sql\\.shuffle\\.partitions|default\\.parallelism)");

  private LocalSpark() {}

  static void submit(Call call) throws ReflectiveOperationException {
    Map<String, Object> fields = new HashMap<>();
    fields.put("maybeMaster", Option.apply(MASTER));
    fields.put("deployMode", "client");
    Stream.of("keytab", "principal", "proxyUser").forEach(it -> fields.put(it, null));
    for (Map.Entry<String, Object> field : fields.entrySet()) {
      Reflect.field(call.owner, field.getKey()).orElseThrow().set(call.self, field.getValue());
    }
    if (((Option<?>) Reflect.get(call.self, "maybeRemote")).isDefined()) {
      Notes.add("stopped", "a session of Spark Connect, whose server is outside the sandbox");
      throw new IllegalStateException("Invaract's preflight cannot run a job on Spark Connect");
    }
  }

  /** A context calls this on its own copy of the settings, before it reads them. */
  static void configure(Call call) {
    SparkConf conf = (SparkConf) call.self;
    for (Tuple2<String, String> setting : conf.getAll()) {
      if (OF_CLUSTERS.matcher(setting._1()).matches()) {
        conf.remove(setting._1());
      }
    }
    SETTINGS.forEach(conf::set);
    conf.set("spark.sql.shuffle.partitions", "1");
    conf.set("spark.databricks.delta.snapshotPartitions", "1");
    String others = conf.get(PLUGINS, "");
    conf.set(PLUGINS, others.isBlank() ? GATE : others + "," + GATE);
  }
}
