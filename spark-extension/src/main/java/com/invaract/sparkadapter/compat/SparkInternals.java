package com.invaract.sparkadapter.compat;

import com.invaract.verification.bridge.Refusals;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.spark.package$;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.util.VersionUtils;

/**
 * The members of Spark without which a statement would run unchecked, or a removal unheld. They are
 * private to Spark, or are known only by name, so a build that lacks one has to be found out at
 * start.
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
          "catalyst.catalog.ExternalCatalog.createPartitions",
          "catalyst.streaming.WriteToStream.sink",
          "execution.streaming.sources.WriteToMicroBatchDataSource.query");

  /** From Spark 4, CALL and MERGE can take effect during analysis. */
  private static final List<String> SINCE_4_0 =
      List.of(
          "SparkSessionExtensions.injectHintResolutionRule",
          "catalyst.plans.logical.Call.procedure",
          "catalyst.plans.logical.MergeIntoTable.withSchemaEvolution");

  /** From Spark 4.2, so can an insert. */
  private static final List<String> SINCE_4_2 =
      List.of(
          "catalyst.plans.logical.InsertIntoStatement.withSchemaEvolution",
          "catalyst.plans.logical.AppendData.withSchemaEvolution",
          "catalyst.plans.logical.OverwriteByExpression.withSchemaEvolution",
          "catalyst.plans.logical.OverwritePartitionsDynamic.withSchemaEvolution");

  private SparkInternals() {}

  /**
   * Stops a job on a Spark that lacks any of them.
   *
   * @param frames further methods, of classes directly under that package
   */
  public static void require(String... frames) {
    requireOf(package$.MODULE$.SPARK_VERSION(), frames);
  }

  static void requireOf(String version, String... frames) {
    int release = VersionUtils.majorVersion(version) * 100 + VersionUtils.minorVersion(version);
    List<String> wanted = new ArrayList<>(METHODS);
    wanted.addAll(release >= 400 ? SINCE_4_0 : List.of());
    wanted.addAll(release >= 402 ? SINCE_4_2 : List.of());
    wanted.addAll(List.of(frames));
    List<String> missing = wanted.stream().filter(it -> !exists(it)).collect(Collectors.toList());
    if (SparkVersions.DROPS_BEFORE_PLANNING && EXTERNAL_CATALOG.isEmpty()) {
      missing.add("SessionCatalog.externalCatalog");
    }
    if (!missing.isEmpty()) {
      throw Refusals.unverifiable(
          "This Spark lacks "
              + String.join(", ", missing)
              + ", without which a statement could run unchecked, or a refusal cost a table its"
              + " data",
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
