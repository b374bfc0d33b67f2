package com.invaract.sparkadapter.rules;

import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.FiniteStreams;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.ReplayCheck;
import com.invaract.sparkadapter.testing.ReportedLineage;
import com.invaract.sparkadapter.testing.TaggedTables;
import java.util.List;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * The rules on the path of the rows, with data. {@link VerdictCasesTest} has the many spellings.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ExtendWith(ReplayCheck.class)
class PlanRulesTest {
  private static final String CROSS = "RULE_CROSS_JOIN_VIOLATION";
  private static final String GROUP = "RULE_REQUIRED_GROUP_BY_VIOLATION";
  private static final String JOIN = "RULE_REQUIRED_JOIN_COLUMNS_VIOLATION";
  private static final String FILTER = "RULE_REQUIRED_FILTER_COLUMNS_VIOLATION";

  private final Job job =
      new Job()
          .given(
              "CREATE TABLE a USING parquet AS SELECT 1 AS id, 2 AS day, 3 AS x, struct(4 AS k) AS"
                  + " s",
              "CREATE TABLE b USING parquet AS SELECT 1 AS id, 2 AS day, 3 AS y",
              TaggedTables.write("out/a", "SELECT 1 AS id, 1 AS day"),
              TaggedTables.write("out/old", "SELECT 1 AS id, 1 AS day"));

  @Test
  void aGroupingNeedsEveryKey() {
    under("{type: required_group_by, columns: [id, day]}");
    String write = TaggedTables.write("out/a", "SELECT id, sum(x) AS x FROM a GROUP BY id");

    job.refuses(write, GROUP);
    job.sql(write + ", day");

    assertThat(job.rows("parquet.`$DIR/out/a`")).containsExactly("1,3");
  }

  @Test
  void soDoesAJoin() {
    under("{type: required_join_columns, columns: [id, day]}");
    String write = TaggedTables.write("out/a", "SELECT x, y FROM a JOIN b ON a.id = b.id");

    job.refuses(write, JOIN);
    job.sql(write + " AND a.day = b.day");

    assertThat(job.rows("parquet.`$DIR/out/a`")).containsExactly("3,3");
  }

  @Test
  void chainedFiltersAreOneAndMayTestANestedField() {
    under("{type: required_filter_columns, columns: [day, s.k]}");
    Dataset<Row> rows = job.spark.table("a").filter("day = 2");

    var refusal = job.refuses(() -> save(rows.filter("s IS NOT NULL")), FILTER);
    save(rows.filter("s.k = 4").select("x"));

    assertThat(refusal.getMessage())
        .contains(".a reach output `out` without a filter on day, s.k")
        .contains("actual: a filter on day;");
    assertThat(job.rows("parquet.`$DIR/out/a`")).containsExactly("3");
  }

  @Test
  void aCrossJoinIsNamedAndOneLocalRowIsNone() {
    under("{type: forbid_cross_join}");
    Dataset<Row> a = job.spark.table("a").select("x");
    Dataset<Row> one =
        job.spark.createDataFrame(List.of(RowFactory.create(7)), StructType.fromDDL("v int"));

    var refusal = job.refuses(() -> save(a.crossJoin(job.spark.table("b"))), CROSS);
    job.refuses(() -> save(job.spark.createDataFrame(a.rdd(), a.schema())), CROSS);
    save(a.crossJoin(one));

    assertThat(refusal.getMessage()).containsPattern("does not relate \\S+\\.a to \\S+\\.b");
    assertThat(job.rows("parquet.`$DIR/out/a`")).containsExactly("3,7");
  }

  @Test
  void aStagingHopKeepsWhatItsRowsHaveBeenThrough() {
    under("{type: forbid_cross_join}, {type: required_filter_columns, columns: [day]}");
    String copy = TaggedTables.write("out/a", "SELECT * FROM parquet.`$DIR/tmp/hop`");

    job.sql(TaggedTables.write("tmp/hop", "SELECT x FROM a, b"));
    job.refuses(copy, CROSS, FILTER);

    job.sql(
        TaggedTables.write(
            "tmp/hop",
            "SELECT x FROM a WHERE day = 2 UNION ALL SELECT id FROM parquet.`$DIR/out/old`"));
    ReportedLineage.plan(job, copy);

    job.spark.table("a").select("x").write().mode("append").parquet(job.path("tmp/hop"));
    job.refuses(copy, FILTER);
  }

  @Test
  void soDoesABatchOfAStream() throws Throwable {
    under("{type: forbid_cross_join}, {type: required_filter_columns, columns: [day]}");
    String out = job.path("out/batches");
    VoidFunction2<Dataset<Row>, Long> save = (batch, id) -> batch.write().parquet(out);
    Dataset<Row> stream = job.spark.readStream().table("b");
    Dataset<Row> filtered = stream.filter(col("day").equalTo(2)).select("y");

    job.refuses(
        () -> FiniteStreams.finish(FiniteStreams.writer(stream).foreachBatch(save).start()),
        FILTER);
    FiniteStreams.finish(FiniteStreams.writer(filtered).foreachBatch(save).start());

    assertThat(job.rows("parquet.`$DIR/out/batches`")).containsExactly("3");
  }

  private void under(String rules) {
    job.under(
        "outputs: [{name: out, location: $DIR/out/*}]\nrules: [" + rules + "]", "scratch=$DIR/tmp");
  }

  private void save(Dataset<Row> rows) {
    rows.write().mode("overwrite").parquet(job.path("out/a"));
  }
}
