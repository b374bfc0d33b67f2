package com.invaract.sparkadapter.attach;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.rows.RowCheckFailure;
import java.io.File;
import java.net.URISyntaxException;
import java.security.CodeSource;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.spark.SparkContext;

/** Checks of rows run in tasks, which need this jar even if the job has replaced spark.jars. */
final class ExecutorJar {
  private ExecutorJar() {}

  /** Sends the jar to the executors, unless they get it in another way. */
  static synchronized void ship(SparkContext context) {
    File jar = jarOf(RowCheckFailure.class);
    // Under another name it is the job's own assembly, which Spark sends.
    if (jar == null || !jar.isFile() || !jar.getName().contains("invaract")) {
      return;
    }
    File spark = jarOf(SparkContext.class);
    boolean isInstalled =
        spark != null && Objects.equals(spark.getParentFile(), jar.getParentFile());
    boolean isSent =
        Stream.concat(
                Reflect.list(addedJars(context)).stream().map(String::valueOf),
                Stream.of("spark.executor.extraClassPath", "spark.yarn.dist.jars")
                    .map(key -> context.conf().get(key, "")))
            .anyMatch(jars -> jars.contains(jar.getName()));
    if (!isInstalled && !isSent) {
      context.addJar(jar.toURI().toString());
    }
  }

  /** The method's type differs between versions of Scala. */
  private static Object addedJars(SparkContext context) {
    try {
      return Reflect.get(context, "listJars");
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.toString(), e);
    }
  }

  /** Null unless the class came from this host's disk. */
  private static File jarOf(Class<?> type) {
    CodeSource source = type.getProtectionDomain().getCodeSource();
    try {
      return source == null ? null : new File(source.getLocation().toURI());
    } catch (URISyntaxException | IllegalArgumentException e) {
      return null;
    }
  }
}
