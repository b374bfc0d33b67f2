package com.invaract.sparkadapter.testing;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.connector.catalog.SupportsDelete;
import org.apache.spark.sql.connector.catalog.SupportsPartitionManagement;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.SupportsRowLevelOperations;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.read.LocalScan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.write.BatchWrite;
import org.apache.spark.sql.connector.write.DataWriter;
import org.apache.spark.sql.connector.write.DataWriterFactory;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.PhysicalWriteInfo;
import org.apache.spark.sql.connector.write.RowLevelOperationBuilder;
import org.apache.spark.sql.connector.write.RowLevelOperationInfo;
import org.apache.spark.sql.connector.write.SupportsDynamicOverwrite;
import org.apache.spark.sql.connector.write.SupportsOverwrite;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.sources.AlwaysTrue;
import org.apache.spark.sql.sources.EqualNullSafe;
import org.apache.spark.sql.sources.EqualTo;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** A table of {@link MemoryCatalog}. If it is partitioned, it is by the column {@code id}. */
@SuppressWarnings("deprecation") // The older methods are the ones that every Spark has.
class MemoryTable
    implements SupportsRead, SupportsWrite, SupportsDelete, SupportsPartitionManagement {
  /**
   * Its TBLPROPERTIES. It reports {@code folder} as its location, {@code evolves} lets Spark change
   * its columns, and {@code broken} makes {@code load} or {@code properties} throw.
   */
  final Map<String, String> traits = new HashMap<>();

  private final String name;
  private final Transform[] keys;
  private final Runnable changed;
  private final List<Map<String, Object>> rows = new ArrayList<>();
  private StructType schema;

  MemoryTable(String name, StructType schema, Transform[] keys, Runnable changed) {
    this.name = name;
    this.schema = schema;
    this.keys = keys;
    this.changed = changed;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public StructType schema() {
    return schema;
  }

  @Override
  public Transform[] partitioning() {
    return keys;
  }

  @Override
  public Set<TableCapability> capabilities() {
    Set<TableCapability> all =
        EnumSet.of(
            TableCapability.BATCH_READ,
            TableCapability.BATCH_WRITE,
            TableCapability.TRUNCATE,
            TableCapability.OVERWRITE_BY_FILTER,
            TableCapability.OVERWRITE_DYNAMIC);
    if (traits.containsKey("evolves")) {
      all.add(TableCapability.valueOf("AUTOMATIC_SCHEMA_EVOLUTION"));
    }
    return all;
  }

  @Override
  public Map<String, String> properties() {
    failIfBroken("properties");
    return traits.containsKey("folder") ? Map.of("location", traits.get("folder")) : Map.of();
  }

  void failIfBroken(String part) {
    if (part.equals(traits.get("broken"))) {
      throw new IllegalStateException("the storage is out of reach");
    }
  }

  void alter(TableChange change) {
    if (change instanceof TableChange.AddColumn added) {
      schema = schema.add(added.fieldNames()[0], added.dataType());
    } else if (change instanceof TableChange.DeleteColumn dropped) {
      Stream<StructField> kept =
          Stream.of(schema.fields()).filter(it -> !it.name().equals(dropped.fieldNames()[0]));
      schema = new StructType(kept.toArray(StructField[]::new));
    } else if (change instanceof TableChange.RenameColumn renamed) {
      alter(TableChange.addColumn(new String[] {renamed.newName()}, type(renamed).dataType()));
      alter(TableChange.deleteColumn(renamed.fieldNames(), false));
    } else if (change instanceof TableChange.UpdateColumnType retyped) {
      alter(TableChange.deleteColumn(retyped.fieldNames(), false));
      alter(TableChange.addColumn(retyped.fieldNames(), retyped.newDataType()));
    } else if (change instanceof TableChange.SetProperty set) {
      traits.put(set.property(), set.value());
    }
  }

  private StructField type(TableChange.ColumnChange change) {
    return schema.apply(change.fieldNames()[0]);
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    return () ->
        new LocalScan() {
          @Override
          public InternalRow[] rows() {
            return rows.stream()
                .map(row -> Stream.of(schema.fieldNames()).map(row::get).toArray())
                .map(GenericInternalRow::new)
                .toArray(InternalRow[]::new);
          }

          @Override
          public StructType readSchema() {
            return schema;
          }
        };
  }

  @Override
  public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
    return new Writing();
  }

  @Override
  public void deleteWhere(Filter[] filters) {
    remove(row -> matches(row, filters));
  }

  @Override
  public StructType partitionSchema() {
    return new StructType().add(schema.apply("id"));
  }

  @Override
  public void createPartition(InternalRow key, Map<String, String> properties) {
    changed.run();
  }

  @Override
  public boolean dropPartition(InternalRow key) {
    return remove(row -> row.get("id").equals(key.getLong(0)));
  }

  @Override
  public boolean truncatePartition(InternalRow key) {
    return dropPartition(key);
  }

  @Override
  public boolean renamePartition(InternalRow from, InternalRow to) {
    changed.run();
    rows.forEach(row -> row.replace("id", from.getLong(0), to.getLong(0)));
    return true;
  }

  @Override
  public void replacePartitionMetadata(InternalRow key, Map<String, String> properties) {}

  @Override
  public Map<String, String> loadPartitionMetadata(InternalRow key) {
    return Map.of();
  }

  @Override
  public InternalRow[] listPartitionIdentifiers(String[] names, InternalRow key) {
    return rows.stream()
        .map(row -> row.get("id"))
        .filter(id -> names.length == 0 || id.equals(key.getLong(0)))
        .distinct()
        .map(id -> new GenericInternalRow(new Object[] {id}))
        .toArray(InternalRow[]::new);
  }

  private boolean remove(Predicate<Map<String, Object>> doomed) {
    changed.run();
    return rows.removeIf(doomed);
  }

  private static boolean matches(Map<String, Object> row, Filter[] filters) {
    return Arrays.stream(filters)
        .allMatch(
            filter ->
                filter instanceof AlwaysTrue
                    || (filter instanceof EqualTo it && it.value().equals(row.get(it.attribute())))
                    || (filter instanceof EqualNullSafe safe
                        && safe.value().equals(row.get(safe.attribute()))));
  }

  /** Spark plans a MERGE that only inserts as an append, but only for a table that claims this. */
  static final class Merging extends MemoryTable implements SupportsRowLevelOperations {
    Merging(String name, StructType schema, Transform[] keys, Runnable changed) {
      super(name, schema, keys, changed);
    }

    @Override
    public RowLevelOperationBuilder newRowLevelOperationBuilder(RowLevelOperationInfo info) {
      throw new UnsupportedOperationException(info.command().name());
    }
  }

  private final class Writing implements SupportsOverwrite, SupportsDynamicOverwrite, BatchWrite {
    /** Whether an old row gives way to the new ones. */
    private BiPredicate<Map<String, Object>, List<Map<String, Object>>> replaced =
        (old, added) -> false;

    @Override
    public WriteBuilder overwrite(Filter[] filters) {
      replaced = (old, added) -> matches(old, filters);
      return this;
    }

    @Override
    public WriteBuilder overwriteDynamicPartitions() {
      replaced = (old, added) -> added.stream().anyMatch(it -> it.get("id").equals(old.get("id")));
      return this;
    }

    @Override
    public Write build() {
      return new Write() {
        @Override
        public BatchWrite toBatch() {
          return Writing.this;
        }
      };
    }

    @Override
    public DataWriterFactory createBatchWriterFactory(PhysicalWriteInfo info) {
      StructType columns = schema;
      return (partition, task) -> new Task(columns, new ArrayList<>());
    }

    @Override
    public void commit(WriterCommitMessage[] tasks) {
      List<Map<String, Object>> added =
          Stream.of(tasks).flatMap(task -> ((Task) task).rows().stream()).toList();
      remove(old -> replaced.test(old, added));
      rows.addAll(added);
    }

    @Override
    public void abort(WriterCommitMessage[] tasks) {}
  }

  private record Task(StructType columns, List<Map<String, Object>> rows)
      implements DataWriter<InternalRow>, WriterCommitMessage {
    @Override
    public void write(InternalRow reused) {
      InternalRow values = reused.copy();
      Map<String, Object> row = new HashMap<>();
      for (StructField column : columns.fields()) {
        row.put(column.name(), values.get(row.size(), column.dataType()));
      }
      rows.add(row);
    }

    @Override
    public WriterCommitMessage commit() {
      return this;
    }

    @Override
    public void abort() {}

    @Override
    public void close() {}
  }
}
