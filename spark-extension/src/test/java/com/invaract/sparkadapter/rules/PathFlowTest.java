package com.invaract.sparkadapter.rules;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.FiniteStreams;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.QueryPairs;
import com.invaract.sparkadapter.testing.ReplayCheck;
import com.invaract.sparkadapter.testing.TableKind;
import com.invaract.sparkadapter.testing.TaggedTables;
import java.util.stream.Stream;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A tagged value that names a partition's folder is in the path of each file there. */
@ExtendWith(ReplayCheck.class)
class PathFlowTest {
  static final String FLOW = "RULE_SENSITIVE_FLOW_VIOLATION";

  /** Only {@code by_mail} is partitioned by its tagged column. */
  static final String CONTRACT =
      """
      inputs:
        - name: by_mail
          location: $HERE.by_mail
          schema: {fields: [{name: email, type: string, sensitivityTags: [pii]}]}
        - name: by_day
          location: $HERE.by_day
          schema: {fields: [{name: email, type: string, sensitivityTags: [pii]}]}
      outputs: [{name: out, location: $DIR/out/*, derivedFrom: []}]
      rules: [{type: forbid_sensitive_flow, tags: [pii], allowThrough: [md5]}]
      """;

  /** For {@link QueryPairs}. */
  private static final String TWINS =
      """
      SELECT <input_file_name()|md5(input_file_name())> AS x FROM by_mail
      SELECT _metadata.<file_path|file_name> AS x FROM by_mail
      SELECT _metadata AS x FROM <by_mail|by_day>
      SELECT input_file_name() AS x FROM (SELECT id FROM <by_mail|by_day> LIMIT 5)
      SELECT input_file_name() AS x FROM parquet.`$DIR/warehouse/<by_mail|by_day>`
      SELECT input_file_name() AS x FROM parquet.`$DIR/warehouse/<by_mail/email=ann|by_day/day=mon>`
      SELECT _metadata.file_path AS x FROM parquet.`$DIR/warehouse/<by_mail|by_day>/*`
      SELECT x FROM by_mail JOIN (SELECT id, input_file_name() x FROM <by_mail|by_day>) USING (id)
      """;

  @TestFactory
  Stream<DynamicTest> eachWay() {
    return QueryPairs.of(tables(TableKind.FILES), TWINS, FLOW);
  }

  @ParameterizedTest
  @EnumSource(names = {"FILES", "HIVE"})
  void theMessageNamesTheFolderAndTheTwinIsWritten(TableKind store) {
    Job job = tables(store);
    String query = "SELECT input_file_name() AS x FROM ";

    var refusal = job.refuses(TaggedTables.write("out/a", query + "by_mail"), FLOW);
    job.sql(TaggedTables.write("out/a", query + "by_day"));

    assertThat(refusal.getMessage())
        .contains("`email` of input `by_mail` -> a folder's name -> input_file_name() -> `x`");
    assertThat(job.rows("(" + query + "by_mail)")).singleElement().asString().contains("=ann/");
    assertThat(job.rows("parquet.`$DIR/out/a`")).singleElement().asString().contains("day=mon/");
  }

  @Test
  void aStagedFolderKeepsItsTagsUnderAnyNameAndAnyRead() {
    Job job = tables(TableKind.FILES);
    Dataset<Row> rows = job.sql("SELECT id, day, email AS e FROM by_day");
    Runnable copyPaths =
        () ->
            job.spark
                .read()
                .option("recursiveFileLookup", true)
                .parquet(job.path("tmp/hop"))
                .selectExpr("input_file_name() AS x")
                .write()
                .mode("overwrite")
                .parquet(job.path("out/a"));

    rows.write().partitionBy("e").parquet(job.path("tmp/hop"));
    job.refuses(copyPaths::run, FLOW);

    rows.write().mode("overwrite").partitionBy("day").parquet(job.path("tmp/hop"));
    copyPaths.run();
  }

  @Test
  void soDoesABatchOfAStream() throws Throwable {
    Job job = tables(TableKind.FILES);
    String out = job.path("out/batches");
    VoidFunction2<Dataset<Row>, Long> paths =
        (batch, id) -> batch.selectExpr("input_file_name() AS x").write().parquet(out);
    var tagged = FiniteStreams.writer(job.spark.readStream().table("by_mail")).foreachBatch(paths);
    var clean = FiniteStreams.writer(job.spark.readStream().table("by_day")).foreachBatch(paths);

    job.refuses(() -> FiniteStreams.finish(tagged.start()), FLOW);
    FiniteStreams.finish(clean.start());

    assertThat(job.rows("parquet.`$DIR/out/batches`")).hasSize(1);
  }

  private static Job tables(TableKind store) {
    Job job = store.empty();
    job.given(
        store.sql(
            "CREATE TABLE by_mail (id INT, day STRING, email STRING) $FORMAT"
                + " PARTITIONED BY (email)"),
        store.sql(
            "CREATE TABLE by_day (id INT, email STRING, day STRING) $FORMAT PARTITIONED BY (day)"),
        "INSERT INTO by_mail PARTITION (email = 'ann') VALUES (1, 'mon')",
        "INSERT INTO by_day PARTITION (day = 'mon') VALUES (1, 'ann')",
        TaggedTables.write("out/a", "SELECT 'old' AS x"));
    return job.under(CONTRACT.replace("$HERE", "$DB"), "scratch=$DIR/tmp");
  }
}
