package com.invaract.sparkadapter.testing;

import com.invaract.sparkadapter.compat.Reflect;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalog;
import scala.Option;

/**
 * All that a job has stored. Equal files and an equal catalog mean equal rows, and also the same
 * Delta version and Iceberg snapshot, at far less cost than reading them.
 */
public final class DataSnapshot {
  private DataSnapshot() {}

  public static Map<String, String> of(Job job) {
    Map<String, String> state = new TreeMap<>();
    try {
      addFiles(job.folder, state);
      addCatalog(job, state);
      addJdbc(job.jdbcUrl, state);
    } catch (IOException | SQLException e) {
      throw new IllegalStateException(e);
    }
    return state;
  }

  /** Returns a line for each thing that has come, gone or changed. */
  static List<String> changes(Map<String, String> before, Map<String, String> after) {
    return Stream.concat(before.keySet().stream(), after.keySet().stream())
        .distinct()
        .filter(key -> !Objects.equals(before.get(key), after.get(key)))
        .map(key -> key + ": from " + before.get(key) + " to " + after.get(key))
        .toList();
  }

  private static void addFiles(Path folder, Map<String, String> state) throws IOException {
    try (Stream<Path> paths = Files.walk(folder)) {
      for (Path path : paths.filter(Files::isRegularFile).toList()) {
        state.put("file " + path, "hash " + Arrays.hashCode(Files.readAllBytes(path)));
      }
    }
  }

  private static void addCatalog(Job job, Map<String, String> state) {
    ExternalCatalog catalog = job.admin.sharedState().externalCatalog().unwrapped();
    // A test's further databases are named after its first.
    String pattern = job.database + "|" + job.database + "_*";
    for (Object name : Reflect.list(catalog.listDatabases(pattern))) {
      String database = (String) name;
      state.put("database " + database, catalog.getDatabase(database).locationUri().toString());
      for (Object table : Reflect.list(catalog.listTables(database))) {
        CatalogTable found = catalog.getTable(database, (String) table);
        String partitions =
            found.partitionColumnNames().isEmpty()
                ? ""
                : catalog.listPartitions(database, (String) table, Option.empty()).toString();
        state.put("table " + found.identifier(), found + partitions);
      }
    }
  }

  private static void addJdbc(String url, Map<String, String> state) throws SQLException {
    try (Connection connection = DriverManager.getConnection(url);
        Statement statement = connection.createStatement();
        ResultSet script = statement.executeQuery("SCRIPT NOPASSWORDS")) {
      for (int line = 0; script.next(); line++) {
        state.put("jdbc " + line, script.getString(1));
      }
    }
  }
}
