package com.invaract.sparkadapter.attach;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.verification.bridge.Pinned;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;
import scala.Product2;
import scala.Tuple2;

/** The gate's settings among Spark's. The keys that are returned have no prefix. */
public final class LaunchSettings {
  private static final String PREFIX = "spark.invaract.";

  private LaunchSettings() {}

  public static Map<String, String> of(SparkConf conf) {
    Map<String, String> settings = new HashMap<>();
    for (Tuple2<String, String> setting : conf.getAll()) {
      if (setting._1().regionMatches(true, 0, PREFIX, 0, PREFIX.length())) {
        settings.put(setting._1().substring(PREFIX.length()), setting._2());
      }
    }
    return settings;
  }

  /** Whether an application has any of the gate's settings, in this conf or in a pinned file. */
  static boolean hasAny(SparkConf conf) {
    return Pinned.isSet() || !of(conf).isEmpty();
  }

  /**
   * Returns whether the application has settings. A context that was made without any takes those
   * that a {@code SparkConf(false)} left behind at launch, and those of this session's builder.
   */
  public static synchronized boolean copyIntoContext(SparkSession session)
      throws ReflectiveOperationException {
    SparkConf conf = session.sparkContext().conf();
    if (of(conf).isEmpty()) {
      Map<String, String> given = of(new SparkConf(true));
      given.putAll(ofScalaMap(Reflect.get(session, "initialSessionOptions")));
      given.forEach((key, value) -> conf.set(PREFIX + key, value));
    }
    return hasAny(conf);
  }

  public static Map<String, String> ofScalaMap(Object options) {
    Map<String, String> settings = new HashMap<>();
    for (Object option : Reflect.list(options)) {
      Product2<?, ?> pair = (Product2<?, ?>) option;
      String key = (String) pair._1();
      if (key.regionMatches(true, 0, PREFIX, 0, PREFIX.length())) {
        settings.put(key.substring(PREFIX.length()), String.valueOf(pair._2()));
      }
    }
    return settings;
  }
}
