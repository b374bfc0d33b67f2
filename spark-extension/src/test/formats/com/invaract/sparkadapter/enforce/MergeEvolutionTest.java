package com.invaract.sparkadapter.enforce;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.Engine;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.TableFormat;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Spark 4's {@code MERGE WITH SCHEMA EVOLUTION}. */
class MergeEvolutionTest {
  private static final String TABLE = "CREATE TABLE t $USING AS SELECT 1 AS id";
  private static final String CONTRACT =
      "outputs: [{name: t, location: $HERE.t, schema: {fields: [{name: n, type: int}]}}]";
  private static final String MERGE =
      "MERGE WITH SCHEMA EVOLUTION INTO t AS old USING (SELECT 2 AS id, %s AS n) s"
          + " ON old.id = s.id WHEN NOT MATCHED THEN INSERT *";

  static Stream<TableFormat> delta() {
    return Stream.of(TableFormat.DELTA).filter(unused -> Engine.since(4, 1));
  }

  static Stream<TableFormat> iceberg() {
    return Stream.of(TableFormat.COPY_ON_WRITE).filter(unused -> Engine.since(4, 1));
  }

  @ParameterizedTest(allowZeroInvocations = true)
  @MethodSource("delta")
  void isJudgedByTheSchemaThatItLeaves(TableFormat format) {
    Job job = format.under(format.given(TABLE), CONTRACT);

    job.refuses(MERGE.formatted("'5'"), "OUTPUT_FIELD_TYPE_MISMATCH");
    job.sql(MERGE.formatted("5"));

    assertThat(job.rows("t")).containsExactly("1,null", "2,5");
  }

  @ParameterizedTest(allowZeroInvocations = true)
  @MethodSource("iceberg")
  void isRefusedBeforeSparkAltersTheTable(TableFormat format) {
    Job job = format.under(format.given(TABLE), CONTRACT);

    job.refuses(MERGE.formatted("'5'"), "UNVERIFIABLE_WRITE");
    job.sql("USE spark_catalog.$DB");
    job.refuses(MERGE.formatted("5").replace(" t ", " ice.$DB.t "), "UNVERIFIABLE_WRITE");
    job.spark.table(job.expand("ice.$DB.t")).createOrReplaceTempView("v");
    job.refuses(MERGE.formatted("'5'").replace(" t ", " v "), "UNVERIFIABLE_WRITE");
    format.under(job, CONTRACT, "allowCommands=MERGE_WITH_SCHEMA_EVOLUTION");
    job.sql(MERGE.formatted("5"));

    assertThat(job.rows("t")).containsExactly("1,null", "2,5");
  }
}
