package com.invaract.sparkadapter.plan;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.compat.Reflect.Getter;
import java.lang.invoke.MethodHandle;
import java.util.Map;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import scala.Option;

/** The metastore's record of a table, less its columns and all else that bears only on a write. */
final class TableOutline {
  private static final MethodHandle PARTITIONING =
      Reflect.handle(CatalogTable.class, "partitionColumnNames");

  private final CatalogTable table;

  private TableOutline(CatalogTable table) {
    this.table = table;
  }

  /** Takes a record, or an option of one. */
  static Object of(Object field) {
    if (field instanceof Option && ((Option<?>) field).isDefined()) {
      return of(((Option<?>) field).get());
    }
    return field instanceof CatalogTable ? new TableOutline((CatalogTable) field) : field;
  }

  /** The reads of one table share a node. */
  @Override
  @SuppressWarnings("ReferenceEquality") // Spark's own equality compares every column.
  public boolean equals(Object other) {
    return other instanceof TableOutline && ((TableOutline) other).table == table;
  }

  @Override
  public int hashCode() {
    return System.identityHashCode(table);
  }

  static void addFields(Map<String, Getter> fields) {
    fields.put("identifier", target -> ((TableOutline) target).table.identifier());
    fields.put("tableType", target -> ((TableOutline) target).table.tableType());
    fields.put("storage", target -> ((TableOutline) target).table.storage());
    fields.put("provider", target -> ((TableOutline) target).table.provider());
    fields.put(
        "partitionColumnNames", target -> Reflect.get(PARTITIONING, ((TableOutline) target).table));
  }
}
