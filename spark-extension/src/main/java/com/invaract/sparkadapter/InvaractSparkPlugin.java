package com.invaract.sparkadapter;

import com.invaract.sparkadapter.attach.Attachment;
import com.invaract.sparkadapter.attach.SparkGate;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;

/**
 * Attaches the gate through {@code spark.plugins.defaultList} or {@code spark.plugins}. It is the
 * one way of attaching that stops the job if the jar is missing.
 */
public final class InvaractSparkPlugin implements SparkPlugin {
  private static final String EXTENSIONS = "spark.sql.extensions";

  @Override
  public DriverPlugin driverPlugin() {
    return new DriverPlugin() {
      private SparkContext context;

      @Override
      public Map<String, String> init(SparkContext spark, PluginContext plugin) {
        context = spark;
        SparkConf conf = plugin.conf();
        SparkGate.forApplication(conf);
        String ours = InvaractSparkSessionExtension.class.getName();
        String others = conf.get(EXTENSIONS, "");
        conf.set(EXTENSIONS, others.isBlank() ? ours : others + "," + ours);
        // Executors have no work for this plugin, and would not start without its jar.
        for (String key : List.of("spark.plugins", "spark.plugins.defaultList")) {
          if (conf.contains(key)) {
            conf.set(key, withoutThis(conf.get(key)));
          }
        }
        return Map.of();
      }

      /** Spark calls this once the application has its id. */
      @Override
      public void registerMetrics(String applicationId, PluginContext plugin) {
        Attachment.open(context);
      }
    };
  }

  private static String withoutThis(String plugins) {
    return Stream.of(plugins.split(","))
        .filter(name -> !name.trim().equals(InvaractSparkPlugin.class.getName()))
        .collect(Collectors.joining(","));
  }

  /** Returns null, as plans are checked on the driver. */
  @Override
  public ExecutorPlugin executorPlugin() {
    return null;
  }
}
