package com.invaract.sparkadapter.holds;

import com.invaract.sparkadapter.catalog.TableRef;
import com.invaract.sparkadapter.catalog.TargetTables;
import com.invaract.sparkadapter.compat.Reflect;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** The metadata that an Iceberg table had before a removal. */
public final class SavedIcebergMetadata {
  /** Where a table has its metadata files. */
  static final String FOLDER = "metadata";

  private static final String ICEBERG = "org.apache.iceberg.";

  private final Object table;
  private final Object metadata;

  private SavedIcebergMetadata(Object table) throws ReflectiveOperationException {
    this.table = table;
    metadata = Reflect.get(table, "operations", "refresh");
  }

  /** {@code name} is null if {@code command} reaches its table by a path. */
  static SavedIcebergMetadata of(TableRef name, LogicalPlan command) throws Exception {
    return new SavedIcebergMetadata(name == null ? TargetTables.of(command) : load(name));
  }

  Path folder() throws ReflectiveOperationException {
    return new Path((String) Reflect.get(metadata, "location"));
  }

  String file() throws ReflectiveOperationException {
    return (String) Reflect.get(metadata, "metadataFileLocation");
  }

  /** Returns null if it had never been written. */
  Long snapshotId() throws ReflectiveOperationException {
    Object snapshot = Reflect.get(metadata, "currentSnapshot");
    return snapshot == null ? null : (Long) Reflect.get(snapshot, "snapshotId");
  }

  boolean isCurrent(TableRef name) throws ReflectiveOperationException, NoSuchTableException {
    return file().equals(Reflect.get(current(name), "metadataFileLocation"));
  }

  /** Asks whatever table has the name now. */
  private Object current(TableRef name) throws ReflectiveOperationException, NoSuchTableException {
    return Reflect.get(name == null ? table : load(name), "operations", "refresh");
  }

  boolean hasNewRows(TableRef name) throws ReflectiveOperationException, NoSuchTableException {
    for (Object snapshot : (Iterable<?>) Reflect.get(current(name), "snapshots")) {
      long id = (Long) Reflect.get(snapshot, "snapshotId");
      Object added = ((Map<?, ?>) Reflect.get(snapshot, "summary")).get("added-records");
      if (added != null && Reflect.call(metadata, "snapshot", long.class, id) == null) {
        return true;
      }
    }
    return false;
  }

  /** Commits the old branches, columns, layout and properties. Every snapshot stays. */
  void restore() throws ReflectiveOperationException {
    Object operations = Reflect.get(table, "operations");
    Object current = Reflect.get(operations, "refresh");
    Object next = Reflect.callStatic(type("TableMetadata"), "buildFrom", current);
    Reflect.invoke(next, "setCurrentSchema", Reflect.get(metadata, "currentSchemaId"));
    Reflect.invoke(next, "setDefaultPartitionSpec", Reflect.get(metadata, "defaultSpecId"));
    Reflect.invoke(next, "setDefaultSortOrder", Reflect.get(metadata, "defaultSortOrderId"));
    Map<?, ?> properties = (Map<?, ?>) Reflect.get(metadata, "properties");
    Set<Object> added = new HashSet<>(((Map<?, ?>) Reflect.get(current, "properties")).keySet());
    added.removeAll(properties.keySet());
    Reflect.invoke(next, "removeProperties", added);
    Reflect.invoke(next, "setProperties", properties);
    for (Map.Entry<?, ?> ref : ((Map<?, ?>) Reflect.get(metadata, "refs")).entrySet()) {
      if ((Boolean) Reflect.get(ref.getValue(), "isBranch")) {
        Reflect.invoke(next, "setRef", ref.getKey(), ref.getValue());
      }
    }
    Reflect.invoke(operations, "commit", current, Reflect.get(next, "build"));
  }

  void register(TableRef name) throws ReflectiveOperationException {
    String[] namespace = name.identifier.namespace();
    String[] parts = Arrays.copyOf(namespace, namespace.length + 1);
    parts[namespace.length] = name.identifier.name();
    Object identifier = Reflect.callStatic(type("catalog.TableIdentifier"), "of", (Object) parts);
    Reflect.invoke(
        Reflect.get(name.catalog(), "icebergCatalog"), "registerTable", identifier, file());
  }

  /** Iceberg leaves the data files of a table that has {@code gc.enabled} off. */
  void purge() throws ReflectiveOperationException {
    Reflect.callStatic(type("CatalogUtil"), "dropTableData", Reflect.get(table, "io"), metadata);
  }

  public static Object load(TableRef name)
      throws ReflectiveOperationException, NoSuchTableException {
    return Reflect.get(name.load(), "table");
  }

  /** Iceberg may be in a jar that the gate's own loader does not see. */
  private Class<?> type(String name) throws ClassNotFoundException {
    return Class.forName(ICEBERG + name, true, table.getClass().getClassLoader());
  }
}
