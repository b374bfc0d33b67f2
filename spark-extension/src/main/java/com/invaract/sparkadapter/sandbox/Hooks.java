package com.invaract.sparkadapter.sandbox;

import com.invaract.sparkadapter.observe.Sandboxed;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The methods in which the sandbox takes over. Each handler is a lambda, since a reference to a
 * method would load Spark's classes before they can be rewritten.
 */
public final class Hooks {
  /** What the rewritten methods call. */
  @SuppressWarnings("UnnecessaryLambda")
  public static final Function<Object[], Object[]> ENTRY = Hooks::enter;

  private static final String SQL = "org.apache.spark.sql.";
  private static final String JDBC = SQL + "execution.datasources.jdbc.";
  private static final String KAFKA = SQL + "kafka010.";

  private static final Map<String, List<Hook>> BY_CLASS = new HashMap<>();

  @FunctionalInterface
  interface Handler {
    void handle(Call call) throws Exception;
  }

  static final class Hook {
    final String method;
    final Handler handler;

    /** Without it something real could be reached, so its class has to have the method. */
    final boolean isGuard;

    private Hook(String method, Handler handler, boolean isGuard) {
      this.method = method;
      this.handler = handler;
      this.isGuard = isGuard;
    }
  }

  static {
    guard("sun.nio.ch.Net", "connect", it -> Network.connect(it));
    // Before Java 13, a Socket does not go through the class above.
    guard("java.net.AbstractPlainSocketImpl", "doConnect", it -> Network.connect(it));
    hook("sun.nio.ch.ServerSocketChannelImpl", "bind", it -> Network.listen(it));
    hook("java.net.ServerSocket", "bind", it -> Network.listen(it));

    guard(
        "org.apache.spark.deploy.SparkSubmitArguments",
        "validateArguments",
        it -> LocalSpark.submit(it));
    guard("org.apache.spark.SparkConf", "validateSettings", it -> LocalSpark.configure(it));

    guard(
        "org.apache.hadoop.fs.FileSystem",
        "getFileSystemClass",
        it -> SandboxFileSystem.classOf(it));
    guard(
        "org.apache.hadoop.fs.AbstractFileSystem",
        "createFileSystem",
        it -> SandboxFileSystem.forContext(it));
    hook(
        "org.apache.hadoop.mapreduce.lib.output.PathOutputCommitterFactory",
        "getCommitterFactory",
        it -> SandboxFileSystem.committers(it));

    guard(SQL + "hive.client.HiveClientImpl$", "newHiveConf", it -> Catalogs.hive(it));
    guard("org.apache.iceberg.CatalogUtil", "buildIcebergCatalog", it -> Catalogs.iceberg(it));
    guard("org.apache.iceberg.CatalogUtil", "loadFileIO", it -> Catalogs.icebergFiles(it));
    hook(
        "org.apache.iceberg.inmemory.InMemoryCatalog",
        "newTableOps",
        it -> Catalogs.icebergNamespace(it));

    hook(SQL + "catalyst.analysis.Analyzer", "executeAndCheck", it -> TableUses.analyse(it));
    hook(SQL + "connector.catalog.CatalogV2Util$", "loadTable getTable", it -> TableUses.load(it));
    for (String catalog : List.of("internal.CatalogImpl", "classic.Catalog")) {
      hook(SQL + catalog, "tableExists", it -> TableUses.lookUp(it));
    }
    for (String writer : List.of("DataFrameWriter", "classic.DataFrameWriter")) {
      hook(SQL + writer, "saveAsTable", it -> TableUses.save(it));
      hook(SQL + writer, "save", it -> PathUses.save(it));
    }
    hook("io.delta.tables.DeltaTable$", "forName", it -> TableUses.lookUp(it));
    hook("io.delta.tables.DeltaTable$", "forPath isDeltaTable", it -> PathUses.deltaTable(it));
    hook(
        SQL + "execution.datasources.DataSource",
        "resolveRelation sourceSchema",
        it -> PathUses.source(it));
    hook(
        SQL + "execution.datasources.v2.DataSourceV2Utils$",
        "loadV2Source",
        it -> PathUses.sourceV2(it));
    for (String api : List.of("mapred", "mapreduce.lib.input")) {
      hook(
          "org.apache.hadoop." + api + ".FileInputFormat", "setInputPaths", it -> PathUses.rdd(it));
    }

    guard(JDBC + "connection.ConnectionProviderBase", "create", it -> JdbcConnections.open(it));
    hook(JDBC + "DriverRegistry$", "register get", it -> JdbcConnections.driver(it));
    hook("java.sql.DriverManager", "getDriver", it -> JdbcConnections.driverOfUrl(it));
    hook(JDBC + "JDBCRDD$", "resolveTable", it -> JdbcTables.schema(it));
    hook(JDBC + "JDBCRelation", "buildScan", it -> JdbcTables.scan(it));
    hook(JDBC + "JdbcRelationProvider", "createRelation", it -> JdbcTables.beforeSave(it));
    hook(
        JDBC + "JdbcUtils$",
        "tableExists getSchemaOption createTable dropTable saveTable",
        it -> JdbcTables.utility(it));

    hook(KAFKA + "KafkaOffsetReader$", "build", it -> Kafka.offsets(it));
    hook(KAFKA + "consumer.KafkaDataConsumer", "get", it -> Kafka.message(it));
    hook(KAFKA + "KafkaDataWriter", "write", it -> it.answer(null));
    hook(KAFKA + "KafkaWriteTask", "execute", it -> it.answer(null));

    if (Sandboxed.IS_PREFLIGHT) {
      hook(SQL + "execution.SQLExecution$", "withNewExecutionId", it -> Runs.command(it));
      for (String manager : List.of("streaming", "classic")) {
        hook(SQL + manager + ".StreamingQueryManager", "startQuery", it -> Runs.stream(it));
      }
    }
  }

  private Hooks() {}

  static Set<String> classes() {
    return BY_CLASS.keySet();
  }

  /** Returns null for a class that has none. */
  static List<Hook> of(String className) {
    return BY_CLASS.get(className);
  }

  private static void guard(String className, String method, Handler handler) {
    BY_CLASS
        .computeIfAbsent(className, it -> new ArrayList<>())
        .add(new Hook(method, handler, true));
  }

  private static void hook(String className, String methods, Handler handler) {
    for (String method : methods.split(" ", -1)) {
      BY_CLASS
          .computeIfAbsent(className, it -> new ArrayList<>())
          .add(new Hook(method, handler, false));
    }
  }

  private static Object[] enter(Object[] parts) {
    Call call = new Call(parts);
    Stream<Hook> hooks = of(call.owner.getName()).stream();
    try {
      return call.serve(
          hooks.filter(it -> it.method.equals(call.method)).findFirst().orElseThrow().handler);
    } catch (Throwable e) {
      throw Hooks.<RuntimeException>unchanged(e);
    }
  }

  /** The callers of a rewritten method expect its own exceptions, checked or not. */
  @SuppressWarnings("unchecked")
  private static <T extends Throwable> RuntimeException unchanged(Throwable failure) throws T {
    throw (T) failure;
  }
}
