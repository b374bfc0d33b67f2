package com.invaract.sparkadapter.compat;

import org.apache.spark.sql.catalyst.catalog.SessionCatalog;

/** What differs between the versions of Spark that the one jar runs on. */
public final class SparkVersions {
  /**
   * Whether an overwriting {@code saveAsTable} drops the old table before it plans the write. From
   * 4.1 a command does that, after the check.
   */
  public static final boolean DROPS_BEFORE_PLANNING =
      SessionCatalog.class.getResource(
              "/org/apache/spark/sql/execution/command/SaveAsV1TableCommand.class")
          == null;

  private SparkVersions() {}
}
