package com.invaract.sparkadapter.enforce;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.Engine;
import com.invaract.sparkadapter.testing.Job;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A table format deletes no file in an overwrite, so its query may read the table. */
class FormatOwnSourceTest {
  @ParameterizedTest
  @CsvSource({"delta,t,warehouse/t", "iceberg,ice.s.t,iceberg/s/t"})
  void aTableMayBeOverwrittenFromItselfButNotByFiles(String format, String table, String folder) {
    Job job = new Job(Engine.FORMATS);
    job.given("CREATE TABLE " + table + " USING " + format + " AS SELECT 1L AS id");
    job.under("outputs: [{name: t, location: " + table + "}]");

    job.refuses(
        () -> job.spark.table(table).write().mode("overwrite").parquet(job.path(folder)),
        "OUTPUT_LOCATION_MISMATCH");
    job.sql("INSERT OVERWRITE " + table + " SELECT id + 1 AS id FROM " + table);
    assertThat(job.rows(table)).containsExactly("2");
  }
}
