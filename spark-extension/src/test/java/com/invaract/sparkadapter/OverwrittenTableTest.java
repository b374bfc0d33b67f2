package com.invaract.sparkadapter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Older Sparks drop the table that saveAsTable overwrites before they show the write's plan. */
class OverwrittenTableTest {
  @ParameterizedTest
  @EnumSource(names = {"FILES", "FILES_IN_HIVE", "HIVE"})
  void aRefusalKeepsTheTableAndItsRows(Store store) {
    Job job = Orders.govern(store.filled(), store.table, "saveMode: overwrite");

    job.refuses(() -> overwrite(job, Orders.BAD).saveAsTable("t"), Orders.NULLS);
    assertThat(job.sql("SELECT code FROM t").head().getString(0)).isEqualTo("old");

    overwrite(job, Orders.GOOD).saveAsTable("t");
    assertThat(job.rows("t")).containsExactly("new,2");
  }

  @ParameterizedTest
  @EnumSource(names = {"FILES", "FILES_IN_HIVE"})
  void aHeldDropDoesNotOutliveACallThatSparkFailed(Store store) {
    Job job = Orders.govern(store.filled(), store.table, "", "scratch=$DIR");
    Runnable[] nextWrites = {
      () -> job.sql(Orders.GOOD).write().saveAsTable("u"),
      () -> overwrite(job, Orders.GOOD).saveAsTable("u"),
      () -> job.sql("CREATE TABLE v USING parquet AS " + Orders.GOOD),
      () -> job.sql(Orders.GOOD).write().mode("ignore").saveAsTable("t"),
      () -> job.sql(Orders.GOOD + " LIMIT 0").write().mode("append").saveAsTable("t"),
    };

    for (Runnable next : nextWrites) {
      refill(job);
      assertThatThrownBy(() -> overwrite(job, Orders.GOOD).partitionBy("absent").saveAsTable("w"))
          .isInstanceOf(AnalysisException.class);
      // Where Spark drops the table after the check, its own failure has already cost the table.
      if (Engine.since(4, 1)) {
        refill(job);
      }
      next.run();
      assertThat(job.rows("w")).containsExactly("old,1");
    }
  }

  private static void refill(Job job) {
    job.given("CREATE TABLE IF NOT EXISTS w USING parquet AS SELECT 'old' AS code, 1L AS id");
  }

  private static DataFrameWriter<Row> overwrite(Job job, String query) {
    return job.sql(query).write().mode("overwrite");
  }
}
