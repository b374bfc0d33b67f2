package com.invaract.sparkadapter.sandbox;

import com.invaract.sparkadapter.compat.CallStack;
import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.observe.Sandboxed;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkContext$;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/** The ways in which a job reads a path, or changes a table by its path. */
final class PathUses {
  /** Others, such as JDBC and Kafka, have no path, or one that means something else. */
  private static final Pattern FILES =
      Pattern.compile("(?i)parquet|orc|avro|csv|json|xml|text|binaryFile");

  private static final Pattern TABLES = Pattern.compile("(?i)delta|iceberg|hudi");

  private PathUses() {}

  static void source(Call call) throws Exception {
    Object table = Reflect.get(call.self, "catalogTable");
    Map<String, String> options = StandIns.optionsOf(Reflect.get(call.self, "options"));
    Option<?> schema = (Option<?>) Reflect.get(call.self, "userSpecifiedSchema");
    // A table's folder may well be empty, and Spark also reads back what it has just written.
    boolean isOwn = ((Option<?>) table).isDefined() || CallStack.has("DataSource.writeAndRead");
    if (!isOwn || CallStack.has("CreateDataSourceTableCommand")) {
      for (String path : pathsOf(Reflect.get(call.self, "paths"), options)) {
        use(
            path,
            isOwn ? "look" : "read",
            (String) Reflect.get(call.self, "className"),
            options,
            schema);
      }
    }
  }

  static void sourceV2(Call call) throws Exception {
    Map<String, String> options = StandIns.optionsOf(call.arguments[3]);
    for (String path : pathsOf(call.arguments[5], options)) {
      use(path, "read", (String) call.arguments[4], options, (Option<?>) call.arguments[2]);
    }
  }

  /** What is in a folder of plain files makes no difference to a write. */
  static void save(Call call) throws Exception {
    String format = (String) Reflect.get(call.self, "source");
    String path =
        call.arguments.length > 0
            ? call.argument(String.class)
            : StandIns.optionsOf(Reflect.get(call.self, "extraOptions")).get("path");
    if (path != null
        && TABLES.matcher(format).matches()
        && StandIns.modeOf(call.self) != SaveMode.ErrorIfExists) {
      use(path, "change", format, Map.of(), Option.empty());
    }
  }

  static void deltaTable(Call call) throws Exception {
    String need = call.method.equals("forPath") ? "read" : "look";
    use(call.argument(String.class), need, "delta", Map.of(), Option.empty());
  }

  static void deltaPath(String path) throws Exception {
    use(path, "read", "delta", Map.of(), Option.empty());
  }

  static void rdd(Call call) throws Exception {
    String paths = call.argument(String.class);
    // A comma within braces is part of a wildcard.
    for (String path : paths == null ? new String[0] : paths.split(",(?![^{]*\\})", -1)) {
      use(path, "read", "text", Map.of(), Option.empty());
    }
  }

  /** A job can ask Hadoop itself whether its input is there. */
  static void askedByJob(Path path) {
    String caller = SandboxFileSystem.caller();
    try {
      if (caller.startsWith("py4j.") || CallStack.isOfJob(caller)) {
        use(path.toString(), "look", null, Map.of(), Option.empty());
      }
    } catch (Exception e) {
      throw new IllegalStateException("Invaract's sandbox could not make " + path, e);
    }
  }

  private static List<String> pathsOf(Object listed, Map<String, String> options) {
    Stream<String> all = Reflect.list(listed).stream().map(String.class::cast);
    return Stream.concat(all, Stream.ofNullable(options.get("path"))).collect(Collectors.toList());
  }

  private static void use(
      String path, String need, String source, Map<String, String> options, Option<?> schema)
      throws Exception {
    String format =
        source == null
            ? null
            : source.replaceFirst("(?i).*?\\b(" + FILES + "|" + TABLES + ")\\b.*", "$1");
    boolean hasFiles =
        format == null || FILES.matcher(format).matches() || TABLES.matcher(format).matches();
    // Iceberg takes the name of a table too.
    if (!hasFiles
        || ("iceberg".equalsIgnoreCase(format) && !path.contains("/"))
        || !StandIns.isForJob()) {
      return;
    }
    Path given = new Path(path);
    FileSystem files =
        given.getFileSystem(SparkContext$.MODULE$.getActive().get().hadoopConfiguration());
    Path full = files.makeQualified(given);
    if (hasData(files, full)) {
      return;
    }
    Map<String, Object> want =
        new HashMap<>(
            Map.of("place", Map.of("path", full.toString()), "need", need, "options", options));
    want.put("format", format);
    want.put(
        "schema", schema.isEmpty() ? null : "struct<" + columnsOf((StructType) schema.get()) + ">");
    StandIns.provide(want, table -> false);
  }

  private static String columnsOf(StructType schema) {
    return Stream.of(schema.fields())
        .map(it -> "`" + it.name().replace("`", "``") + "`:" + it.dataType().catalogString())
        .collect(Collectors.joining(","));
  }

  private static boolean hasData(FileSystem files, Path glob) throws Exception {
    if (SandboxFileSystem.hasFiles(glob)) {
      return true;
    }
    FileStatus[] found =
        glob.toString().matches(".*[*?{\\[].*")
            ? Sandboxed.seeding(() -> files.globStatus(glob))
            : null;
    return found != null && found.length > 0;
  }
}
