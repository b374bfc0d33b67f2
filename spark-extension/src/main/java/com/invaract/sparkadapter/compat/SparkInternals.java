package com.invaract.sparkadapter.compat;

import com.invaract.verification.bridge.Refusals;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;

/**
 * The members of Spark without which a removal would run unheld. They are private to Spark, or are
 * known only by their names on the stack, so a build that lacks one has to be found out at start.
 */
public final class SparkInternals {
  /** Where a session keeps its metastore. */
  public static final Optional<Field> EXTERNAL_CATALOG =
      Reflect.field(SessionCatalog.class, "externalCatalog");

  /** Each is a class under {@code org.apache.spark.sql}, and a method of it. */
  private static final List<String> METHODS =
      List.of(
          "ExperimentalMethods.extraOptimizations_$eq",
          "execution.command.ExternalCommandExecutor.runner",
          "catalyst.catalog.ExternalCatalog.listPartitions",
          "catalyst.catalog.ExternalCatalog.createPartitions");

  private SparkInternals() {}

  /**
   * Stops a job on a Spark that lacks any of them.
   *
   * @param frames further methods, of classes directly under that package
   */
  public static void require(String... frames) {
    List<String> wanted = new ArrayList<>(METHODS);
    wanted.addAll(List.of(frames));
    List<String> missing = wanted.stream().filter(it -> !exists(it)).collect(Collectors.toList());
    if (SparkVersions.DROPS_BEFORE_PLANNING && EXTERNAL_CATALOG.isEmpty()) {
      missing.add("SessionCatalog.externalCatalog");
    }
    if (!missing.isEmpty()) {
      throw Refusals.unverifiable(
          "This Spark lacks "
              + String.join(", ", missing)
              + ", without which a refusal could cost a table its data",
          "Use Apache Spark 3.5 or 4, or report this with the version of your Spark.");
    }
  }

  private static boolean exists(String member) {
    int dot = member.lastIndexOf('.');
    try {
      String name = "org.apache.spark.sql." + member.substring(0, dot);
      Class<?> type = Class.forName(name, false, SparkSession.class.getClassLoader());
      return Arrays.stream(type.getMethods())
          .map(Method::getName)
          .anyMatch(member.substring(dot + 1)::equals);
    } catch (ClassNotFoundException e) {
      return false;
    }
  }
}
