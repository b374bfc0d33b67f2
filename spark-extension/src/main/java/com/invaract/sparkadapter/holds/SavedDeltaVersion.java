package com.invaract.sparkadapter.holds;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.invaract.sparkadapter.catalog.DeltaLogFiles;
import com.invaract.sparkadapter.compat.Reflect;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.Utils;
import scala.collection.JavaConverters;

/** The version that a Delta table had before a removal. */
final class SavedDeltaVersion {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String DELTA_LOG = "org.apache.spark.sql.delta.DeltaLog";

  final Path folder;
  final long version;

  private final Object log;
  private final String metadata;
  private final boolean isCatalogManaged;
  private final Configuration hadoop;
  private final DeltaLogFiles files;

  /** {@code table} is Delta's log, or one of its objects that has it. */
  SavedDeltaVersion(SparkSession session, Object table)
      throws ReflectiveOperationException, IOException {
    log = Reflect.isA(table.getClass(), DELTA_LOG) ? table : Reflect.get(table, "deltaLog");
    folder = (Path) Reflect.get(log, "dataPath");
    hadoop = session.sessionState().newHadoopConf();
    files = new DeltaLogFiles(hadoop, folder);
    // Analysing the statement has just brought this up to date.
    Object snapshot = Reflect.get(log, "unsafeVolatileSnapshot");
    long known = (Long) Reflect.get(snapshot, "version");
    version = files.nextAfter(known) - 1;
    List<String> later = files.actions(known + 1, version + 1, "metaData");
    metadata =
        later.isEmpty()
            ? (String) Reflect.get(snapshot, "metadata", "json")
            : later.get(later.size() - 1);
    String protocol = (String) Reflect.get(snapshot, "protocol", "json");
    isCatalogManaged =
        Stream.of("catalogManaged", "catalogOwned", "coordinatedCommits")
            .anyMatch(protocol::contains);
  }

  /** Delta keeps the state of each log that it has read, by its folder. */
  static void forgetLog(SparkSession session, Path folder)
      throws ReflectiveOperationException, IOException {
    if (new DeltaLogFiles(session.sessionState().newHadoopConf(), folder).exists()) {
      Reflect.callStatic(
          Class.forName(DELTA_LOG, true, Utils.getContextOrSparkClassLoader()),
          "invalidateCache",
          session,
          folder);
    }
  }

  boolean isCurrent() throws IOException {
    return !isCatalogManaged && files.nextAfter(version) == version + 1;
  }

  boolean hasNewRows() throws IOException {
    return files.hasAddsAfter(version);
  }

  void restore(SparkSession session) throws ReflectiveOperationException {
    ClassLoader loader = log.getClass().getClassLoader();
    Class<?> tables = Class.forName("io.delta.tables.DeltaTable", true, loader);
    Object table = Reflect.callStatic(tables, "forPath", session, folder.toString());
    Reflect.call(table, "restoreToVersion", long.class, version);
  }

  /**
   * Commits the files that later versions removed, and the old metadata. A file gets back only the
   * statistics that its removal recorded.
   */
  void revertCommits() throws ReflectiveOperationException, IOException {
    if (isCatalogManaged) {
      throw new UnsupportedOperationException("a catalog orders this table's commits");
    }
    long next = files.nextAfter(version);
    long now = System.currentTimeMillis();
    List<String> actions = new ArrayList<>(List.of(commitInfo(next - 1, now)));
    if (!files.actions(version + 1, next, "metaData").isEmpty()) {
      actions.add(metadata);
    }
    for (String removal : files.actions(version + 1, next, "remove")) {
      ObjectNode file = (ObjectNode) JSON.readTree(removal).get("remove");
      if (!file.has("size") || !file.has("partitionValues")) {
        throw new UnsupportedOperationException("a removal does not describe its file");
      }
      file.remove(List.of("deletionTimestamp", "extendedFileMetadata"));
      file.put("dataChange", true).put("modificationTime", now);
      actions.add(JSON.createObjectNode().set("add", file).toString());
    }
    // Delta's store fails if another writer has taken the version.
    Object lines = JavaConverters.asScalaIterator(actions.iterator());
    Reflect.invoke(Reflect.get(log, "store"), "write", files.commit(next), lines, false, hadoop);
  }

  private String commitInfo(long previous, long now) throws IOException {
    ObjectNode info = JSON.createObjectNode();
    for (String last : files.actions(previous, previous + 1, "commitInfo")) {
      JsonNode time = JSON.readTree(last).at("/commitInfo/inCommitTimestamp");
      if (time.isNumber()) {
        info.put("inCommitTimestamp", Math.max(now, time.asLong() + 1));
      }
    }
    info.put("timestamp", now).put("operation", "RESTORE").put("readVersion", previous);
    info.put("isBlindAppend", false).put("engineInfo", "Invaract");
    info.putObject("operationParameters").put("version", version);
    return JSON.createObjectNode().set("commitInfo", info).toString();
  }
}
