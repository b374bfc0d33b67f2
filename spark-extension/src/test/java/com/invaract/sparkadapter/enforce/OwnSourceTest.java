package com.invaract.sparkadapter.enforce;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.invaract.sparkadapter.testing.Engine;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.ReplayCheck;
import com.invaract.sparkadapter.testing.TaggedTables;
import java.util.Properties;
import org.apache.spark.SparkException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** An overwrite never deletes what its own query has yet to read. */
@ExtendWith(ReplayCheck.class)
class OwnSourceTest {
  private static final String PLACE = "OUTPUT_LOCATION_MISMATCH";
  private static final String ELSEWHERE = "outputs: [{name: other, location: /other}]";
  private static final String FREE = "undeclaredOutputs=allow";
  private static final String FILES = "parquet.`$DIR/t`";
  private static final String TWO_DAYS = "SELECT id, id AS day FROM range(1, 3)";

  private Job job = new Job();

  private void folder() {
    job.admin.sql(TWO_DAYS).write().partitionBy("day").parquet(job.path("t"));
    job.under(ELSEWHERE, FREE);
  }

  private Dataset<Row> read(String folder) {
    return job.spark.read().parquet(job.path(folder));
  }

  private void overwrite(Dataset<Row> rows, String folder) {
    rows.write().mode("overwrite").parquet(job.path(folder));
  }

  private void refuses(Runnable write) {
    assertThat(job.refuses(write::run, PLACE)).hasMessageContaining("before its own query");
  }

  @Test
  void ifTheGateOnlyWarnsTheRowsAreLost() {
    folder();
    job.under(ELSEWHERE, FREE, "mode=warn");
    assertThatThrownBy(() -> overwrite(read("t"), "t")).isInstanceOf(SparkException.class);
    assertThat(job.folder.resolve("t/day=1")).doesNotExist();
  }

  @Test
  void anOutputAndScratchAreGuardedToo() {
    folder();
    job.under("outputs: [{name: t, location: $DIR/t}]");
    refuses(() -> overwrite(read("t"), "t"));
    job.under(ELSEWHERE, "scratch=$DIR");
    refuses(() -> overwrite(read("t"), "t"));
    read("t").write().mode("append").partitionBy("day").parquet(job.path("t"));
    assertThat(job.rows(FILES)).hasSize(4);
  }

  @Test
  void everyWayToReadTheFolderCounts() {
    folder();
    job.sql("CREATE VIEW v AS SELECT * FROM " + FILES);
    Dataset<Row> all = read("t");
    refuses(() -> overwrite(read("t/day=1"), "t"));
    refuses(() -> overwrite(all, "t/day=1"));
    refuses(() -> overwrite(read("t/*/*.parquet"), "t"));
    refuses(() -> overwrite(job.sql("TABLE v"), "t"));
    refuses(() -> overwrite(job.sql("SELECT (SELECT max(id) FROM v) AS id"), "t"));
    refuses(() -> overwrite(all.dropDuplicates(), "t"));
    refuses(() -> overwrite(job.spark.createDataFrame(all.rdd(), all.schema()), "t"));
    refuses(() -> overwrite(all.localCheckpoint(false), "t"));
    refuses(() -> job.sql(TaggedTables.write("t", "SELECT * FROM parquet.`$DIR/t/day=1`")));
    job.sql("SET spark.sql.sources.useV1SourceList=");
    refuses(() -> overwrite(read("t"), "t"));
    assertThat(job.rows(FILES)).containsExactly("1,1", "2,2");
  }

  @Test
  void aSingleFileCounts() {
    String file = job.file("rows.json", "{\"id\": 1}");
    job.under(ELSEWHERE, FREE);
    refuses(() -> job.spark.read().json(file).write().mode("overwrite").json(file));
    job.spark.read().json(job.path("*.json")).write().mode("overwrite").json(job.path("out"));
    assertThat(job.rows("json.`$DIR/out`")).containsExactly("1");
  }

  @Test
  void onePartitionMayBeWrittenFromAnother() {
    folder();
    overwrite(read("t/day=1"), "t/day=2");
    overwrite(read("t").filter("DAY = 1 AND id > 0").drop("day"), "t/day=3");
    assertThat(job.rows(FILES)).containsExactly("1,1", "1,2", "1,3");
  }

  @Test
  void aDynamicOverwriteStagesItsFiles() {
    folder();
    read("t")
        .selectExpr("id + 10 AS id", "day")
        .write()
        .option("partitionOverwriteMode", "dynamic")
        .partitionBy("day")
        .mode("overwrite")
        .parquet(job.path("t"));
    assertThat(job.rows(FILES)).containsExactly("11,1", "12,2");
  }

  @Test
  void rowsThatAreAlreadyHeldElsewhereMayBeWrittenBack() {
    folder();
    overwrite(read("t").localCheckpoint(), "t");
    Dataset<Row> lazy = read("t").localCheckpoint(false);
    lazy.count();
    overwrite(lazy, "t");

    Dataset<Row> cached = read("t").filter("id = 1").cache();
    refuses(() -> overwrite(cached, "t"));
    cached.count();
    overwrite(cached, "t");
    cached.unpersist();
    assertThat(job.rows(FILES)).containsExactly("1,1");
  }

  @Test
  void aTableIsNotReplacedFromItsOwnFolder() {
    job.given("CREATE TABLE t USING parquet PARTITIONED BY (day) AS " + TWO_DAYS);
    job.under(ELSEWHERE, FREE);
    String day = "SELECT id FROM parquet.`$DIR/warehouse/t/day=1`";
    refuses(() -> job.sql(day).write().mode("overwrite").saveAsTable("t"));
    refuses(() -> job.sql("INSERT OVERWRITE t PARTITION (day = 1) " + day));
    job.sql("INSERT OVERWRITE t PARTITION (day = 2) " + day);
    assertThat(job.rows("t")).containsExactly("1,1", "1,2");
  }

  @Test
  void hiveStagesItsInserts() {
    job = new Job(Engine.HIVE);
    job.given("CREATE TABLE t STORED AS TEXTFILE PARTITIONED BY (day) AS " + TWO_DAYS);
    job.under(ELSEWHERE, FREE);
    job.sql("INSERT OVERWRITE t PARTITION (day = 1) SELECT id + 10 FROM t WHERE day = 1");
    Dataset<Row> first = job.sql("SELECT id FROM t WHERE day = 1");
    first.write().mode("overwrite").csv(job.path("warehouse/t/day=2"));
    refuses(() -> job.sql("TABLE t").write().mode("overwrite").csv(job.path("warehouse/t/day=2")));
    assertThat(job.rows("t")).containsExactly("11,1", "11,2");

    job.file("out/rows.csv", "1");
    job.sql("INSERT OVERWRITE DIRECTORY '$DIR/out' SELECT int(_c0) + 1 FROM csv.`$DIR/out`");
    assertThat(job.rows("csv.`$DIR/out`")).containsExactly("2");
  }

  @Test
  void aJdbcTableIsEmptiedBeforeItIsRead() {
    job.admin.range(1, 2).write().jdbc(job.jdbcUrl, "t", new Properties());
    job.given("CREATE NAMESPACE h2.s", "CREATE TABLE h2.s.u AS SELECT 1L AS id");
    job.under(ELSEWHERE, FREE);
    Dataset<Row> rows = job.spark.read().jdbc(job.jdbcUrl, "t", new Properties());

    refuses(() -> rows.write().mode("overwrite").jdbc(job.jdbcUrl, "t", new Properties()));
    refuses(() -> job.sql("INSERT OVERWRITE h2.s.u SELECT id + 1 FROM h2.s.u"));
    refuses(() -> job.sql("REPLACE TABLE h2.s.u AS SELECT id + 1 AS id FROM h2.s.u"));
    rows.localCheckpoint().write().mode("overwrite").jdbc(job.jdbcUrl, "t", new Properties());
    assertThat(rows.count()).isEqualTo(1);
  }
}
