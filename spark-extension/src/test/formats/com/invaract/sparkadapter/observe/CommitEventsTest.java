package com.invaract.sparkadapter.observe;

import static com.invaract.sparkadapter.testing.PublishedRun.fields;
import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.Engine;
import com.invaract.sparkadapter.testing.FiniteStreams;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.PublishedRun;
import com.invaract.sparkadapter.testing.TableFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Write events take their counts from Delta's and Iceberg's commits. */
class CommitEventsTest {
  private static final String MERGE =
      "MERGE INTO t USING (SELECT id FROM range(2, 6)) s ON t.id = s.id"
          + " WHEN MATCHED THEN UPDATE SET id = -s.id WHEN NOT MATCHED THEN INSERT *";

  private static Job start(TableFormat format) {
    Job job = format.given();
    return format.under(
        job,
        "outputs: [{name: t, location: $HERE.t}]",
        PublishedRun.settings(job, "undeclaredOutputs=allow"));
  }

  @Test
  void delta() throws Throwable {
    Job job = start(TableFormat.DELTA);

    job.sql(
        "CREATE TABLE t USING delta AS SELECT id FROM range(3)",
        "INSERT INTO t SELECT id FROM range(10, 12)",
        MERGE);
    job.spark
        .range(10, 11)
        .write()
        .format("delta")
        .mode("overwrite")
        .option("replaceWhere", "id = 10")
        .save(job.path("warehouse/t"));

    PublishedRun published = PublishedRun.by(job).eachCheckHasItsWrite();
    assertThat(fields(published.writes(), "operation", "rowCount", "deltaVersion"))
        .containsExactly("create,3,0", "append,2,1", "merge,4,2", "overwrite,1,3");
    assertThat(fields(published.writes(), "fileCount", "bytesWritten"))
        .allMatch(counts -> counts.matches("[12],[0-9]{3,}"));
  }

  @Test
  void iceberg() throws Throwable {
    Job job = start(TableFormat.COPY_ON_WRITE);

    job.sql(
        "CREATE TABLE t USING iceberg AS SELECT id FROM range(3)",
        "INSERT INTO t SELECT id FROM range(10, 12)",
        MERGE);
    FiniteStreams.finish(
        FiniteStreams.writer(StreamEventsTest.batches(job)).toTable(job.expand("ice.$DB.t")));

    List<String> ids =
        job
            .admin
            .sql(job.expand("SELECT snapshot_id FROM ice.$DB.t.snapshots ORDER BY committed_at"))
            .collectAsList()
            .stream()
            .map(row -> row.mkString())
            .toList();
    PublishedRun published = PublishedRun.by(job);
    assertThat(fields(published.writes(), "writeKey").stream().distinct())
        .isEqualTo(fields(published.checks(), "writeKey"));
    // Only since Spark 4.1 does a MERGE tell the rows that it changed from those that it copied.
    assertThat(fields(published.writes(), "operation", "rowCount", "icebergSnapshotId"))
        .containsExactly(
            "create,3," + ids.get(0),
            "append,2," + ids.get(1),
            (Engine.since(4, 1) ? "merge,4," : "merge,null,") + ids.get(2),
            "append,2," + ids.get(3),
            "append,4," + ids.get(5));
    assertThat(fields(published.writes(), "fileCount", "bytesWritten"))
        .allMatch(counts -> counts.matches("[12],[0-9]{3,}"));
  }
}
