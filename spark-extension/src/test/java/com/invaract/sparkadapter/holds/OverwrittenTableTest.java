package com.invaract.sparkadapter.holds;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.invaract.sparkadapter.testing.Engine;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.OrdersContract;
import com.invaract.sparkadapter.testing.TableKind;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Older Sparks drop the table that saveAsTable overwrites before they show the write's plan. */
@Tag("every-spark")
class OverwrittenTableTest {
  @ParameterizedTest
  @EnumSource(names = {"FILES", "FILES_IN_HIVE", "HIVE"})
  void aRefusalKeepsTheTableAndItsRows(TableKind store) {
    Job job = OrdersContract.govern(store.filled(), store.table, "saveMode: overwrite");

    job.refuses(() -> overwrite(job, OrdersContract.BAD).saveAsTable("t"), OrdersContract.NULLS);
    assertThat(job.sql("SELECT code FROM t").head().getString(0)).isEqualTo("old");

    overwrite(job, OrdersContract.GOOD).saveAsTable("t");
    assertThat(job.rows("t")).containsExactly("new,2");
  }

  @ParameterizedTest
  @EnumSource(names = {"FILES", "FILES_IN_HIVE"})
  void aHeldDropDoesNotOutliveACallThatSparkFailed(TableKind store) {
    Job job = OrdersContract.govern(store.filled(), store.table, "", "scratch=$DIR");
    Runnable[] nextWrites = {
      () -> job.sql(OrdersContract.GOOD).write().saveAsTable("u"),
      () -> overwrite(job, OrdersContract.GOOD).saveAsTable("u"),
      () -> job.sql("CREATE TABLE v USING parquet AS " + OrdersContract.GOOD),
      () -> job.sql(OrdersContract.GOOD).write().mode("ignore").saveAsTable("t"),
      () -> job.sql(OrdersContract.GOOD + " LIMIT 0").write().mode("append").saveAsTable("t"),
    };

    for (Runnable next : nextWrites) {
      refill(job);
      assertThatThrownBy(
              () -> overwrite(job, OrdersContract.GOOD).partitionBy("absent").saveAsTable("w"))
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
