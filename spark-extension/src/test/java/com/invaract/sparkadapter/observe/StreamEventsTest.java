package com.invaract.sparkadapter.observe;

import static com.invaract.sparkadapter.testing.FiniteStreams.finish;
import static com.invaract.sparkadapter.testing.FiniteStreams.writer;
import static com.invaract.sparkadapter.testing.PublishedRun.fields;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.PublishedRun;
import com.invaract.verification.ContractViolationException;
import java.util.List;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/** A stream's first batch is published at once, and the rest as a sum. */
class StreamEventsTest {
  private final Job job = new Job();

  /** Returns a stream of three batches, of two rows each. */
  static Dataset<Row> batches(Job job) {
    for (String name : List.of("a", "b", "c")) {
      job.file("in/" + name + ".json", "{\"id\": 1}\n{\"id\": 2}\n");
    }
    var reader = job.spark.readStream().schema("id long").option("maxFilesPerTrigger", 1);
    return reader.json(job.path("in"));
  }

  private Dataset<Row> start() {
    return batches(
        job.under("outputs: [{name: out, location: $DIR/out}]", PublishedRun.settings(job)));
  }

  @Test
  void theFileSinkCountsTheRowsThatItWrote() throws Throwable {
    finish(writer(start().where("id = 1")).start(job.path("out")));

    PublishedRun published = PublishedRun.by(job);
    assertThat(published.checks()).hasSize(1);
    String key = fields(published.checks(), "writeKey").get(0);
    assertThat(fields(published.writes(), "writeKey", "batchCount", "rowCount"))
        .containsExactly(key + ",1,1", key + ",2,2");
    assertThat(published.report().findValuesAsText("rowCount")).containsExactly("3");
    assertThat(job.rows("parquet.`$DIR/out`")).hasSize(3);
  }

  @Test
  void foreachBatchRepeatsItsRefusalsButNotItsPasses() throws Throwable {
    VoidFunction2<Dataset<Row>, Long> body =
        (batch, id) -> {
          batch.selectExpr("id + " + id + " id").write().json(job.path("out/batch=" + id));
          assertThatThrownBy(() -> batch.write().json(job.path("elsewhere")))
              .isInstanceOf(ContractViolationException.class);
        };

    finish(writer(start()).foreachBatch(body).start());

    PublishedRun published = PublishedRun.by(job);
    assertThat(fields(published.checks(), "status"))
        .as("the start, the first batch's write, and each refusal")
        .containsExactly("PASSED", "PASSED", "FAILED", "FAILED", "FAILED");
    String start = fields(published.checks(), "writeKey").get(1) + ",file:" + job.path("out");
    assertThat(fields(published.writes(), "writeKey", "location", "batchCount", "rowCount"))
        .containsExactly(start + "/batch=0,1,2", start + ",2,4");
    assertThat(fields(List.of(published.summary()), "totalWrites", "checksPassed", "checksFailed"))
        .containsExactly("3,4,3");
    assertThat(job.folder.resolve("elsewhere")).doesNotExist();
  }
}
