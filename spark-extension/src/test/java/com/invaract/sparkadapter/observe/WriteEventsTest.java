package com.invaract.sparkadapter.observe;

import static com.invaract.sparkadapter.testing.PublishedRun.fields;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.invaract.sparkadapter.EntryPoints;
import com.invaract.sparkadapter.SparkAdapterListener;
import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.testing.Engine;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.PublishedRun;
import com.invaract.verification.bridge.Core;
import java.io.File;
import java.nio.file.Files;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.junit.jupiter.api.Test;

/** The events and the report of batch writes. */
class WriteEventsTest {
  private static final String CONTRACT =
      """
      outputs: [{name: out, location: $DIR/out*, schema: {fields: [{name: id, type: long}]}}]
      extensions: {owner: sales}
      """;

  private final Job job = new Job();

  private void start(String... settings) {
    job.under(CONTRACT, PublishedRun.settings(job, settings));
  }

  private Dataset<Row> rows(int count) {
    return job.sql("SELECT id, id % 2 part FROM range(" + count + ")");
  }

  @Test
  void aPathWriteIsDescribedInFull() throws Exception {
    start("jobId=nightly");

    rows(5).write().partitionBy("part").parquet(job.path("out"));

    PublishedRun published = PublishedRun.by(job).eachCheckHasItsWrite();
    JsonNode write = published.writes().get(0);
    assertThat(fields(published.writes(), "contract", "location", "format", "saveMode"))
        .containsExactly("test@1.0,file:" + job.path("out") + ",parquet,error");
    assertThat(fields(published.writes(), "rowCount", "fileCount", "deltaVersion", "batchCount"))
        .containsExactly("5,2,null,null");
    try (Stream<java.nio.file.Path> files = Files.walk(job.folder.resolve("out"))) {
      Stream<File> data =
          files.map(it -> it.toFile()).filter(it -> it.getName().startsWith("part-"));
      assertThat(write.get("bytesWritten").asLong()).isEqualTo(data.mapToLong(File::length).sum());
    }
    assertThat(write.get("durationMs").asLong()).isPositive();
    assertThat(write.get("schema").findValuesAsText("name")).containsExactly("id", "part");
    assertThat(write.get("partitionColumns")).hasToString("[\"part\"]");
    assertThat(write.at("/metadata/owner").asText()).isEqualTo("sales");
    assertThat(fields(List.of(write.get("job")), "engineVersion", "runId", "name", "jobId"))
        .containsExactly(
            job.spark.version() + "," + Engine.context().applicationId() + ",tests,nightly");

    JsonNode entry = published.report().at("/transformationIR/0");
    assertThat(entry.get("renderedPlan").asText()).contains("Project id, id % ");
    assertThat(entry.get("lineage").findValuesAsText("output")).containsExactly("id", "part");
    assertThat(entry.at("/metrics/rowCount").asInt()).isEqualTo(5);
    assertThat(published.folder().toFile().list())
        .containsExactlyInAnyOrder("events.jsonl", "report.json", "report.html");
  }

  @Test
  void eachKindOfWriteHasOneCheckAndOneEvent() throws Exception {
    start("undeclaredOutputs=allow");

    rows(3).write().partitionBy("part").saveAsTable("t");
    rows(4).write().mode("append").partitionBy("part").saveAsTable("t");
    job.sql("INSERT INTO t SELECT id, 0 FROM range(5)").collect();
    job.sql("INSERT OVERWRITE t SELECT id, 1 FROM range(6)");
    job.spark.conf().set("spark.sql.sources.partitionOverwriteMode", "dynamic");
    rows(7).write().mode("overwrite").insertInto("t");
    rows(8).write().mode("overwrite").saveAsTable("t");
    job.sql("CREATE TABLE shuffled USING orc AS SELECT id % 9 k FROM range(50) GROUP BY 1");
    job.sql("WITH c AS (SELECT id FROM range(5)) SELECT * FROM c UNION ALL SELECT * FROM c")
        .repartition(2)
        .write()
        .json(job.path("out"));
    job.sql("INSERT OVERWRITE DIRECTORY '$DIR/out2' USING csv SELECT id FROM range(11)");
    rows(0).write().json(job.path("out3"));

    PublishedRun published = PublishedRun.by(job).eachCheckHasItsWrite();
    assertThat(fields(published.writes(), "operation", "rowCount"))
        .containsExactly(
            "create,3",
            "append,4",
            "append,5",
            "overwrite,6",
            "overwrite,7",
            "overwrite,8",
            "create,9",
            "create,10",
            "overwrite,11",
            "create,0");
    assertThat(fields(List.of(published.summary()), "totalWrites", "checksPassed", "checksFailed"))
        .containsExactly("10,10,0");
  }

  @Test
  void theWritesOfAMultiInsertShareItsKey() throws Exception {
    job.given("CREATE TABLE a (id LONG) USING json", "CREATE TABLE b (id LONG) USING json");
    start("undeclaredOutputs=allow");

    job.sql(
            "FROM range(10) INSERT INTO a SELECT id WHERE id < 2"
                + " INSERT INTO b SELECT id % 3 GROUP BY 1")
        .collect();

    PublishedRun published = PublishedRun.by(job);
    assertThat(published.checks()).hasSize(1);
    String start = fields(published.checks(), "writeKey").get(0) + ",spark_catalog." + job.database;
    assertThat(fields(published.writes(), "writeKey", "location", "rowCount"))
        .containsExactly(start + ".a,2", start + ".b,3");
  }

  @Test
  void hiveTablesAreCounted() throws Exception {
    Job hive = new Job(Engine.HIVE);
    hive.under(CONTRACT, PublishedRun.settings(hive, "undeclaredOutputs=allow"));

    hive.sql(
        "CREATE TABLE t STORED AS TEXTFILE AS SELECT id FROM range(3)",
        "INSERT INTO t SELECT id FROM range(4)");

    assertThat(
            fields(PublishedRun.by(hive).eachCheckHasItsWrite().writes(), "rowCount", "fileCount"))
        .containsExactly("3,1", "4,1");
  }

  @Test
  void aPlanThatCannotBeDescribedIsPublishedAsRefused() throws Exception {
    job.core =
        request -> {
          if (new String(request, UTF_8).startsWith("{\"check\"")) {
            throw new IllegalStateException();
          }
          return Core.bundled().dispatch(request);
        };
    start();

    job.refuses(() -> rows(1).write().json(job.path("out")), "UNVERIFIABLE_WRITE");

    assertThat(PublishedRun.by(job).checks())
        .singleElement()
        .satisfies(
            check ->
                assertThat(check.findValuesAsText("type")).containsExactly("UNVERIFIABLE_WRITE"));
  }

  @Test
  void whatSparkDoesNotCountIsNull() throws Exception {
    start("undeclaredOutputs=allow");

    rows(3).write().jdbc(job.jdbcUrl, "t", new Properties());
    job.sql("INSERT INTO h2.t SELECT 1, 1", "CREATE TABLE h2.u AS SELECT 1 id");

    assertThat(fields(PublishedRun.by(job).eachCheckHasItsWrite().writes(), "format", "rowCount"))
        .containsExactly("jdbc,null", "jdbc,null", "jdbc,null");
  }

  @Test
  void aSwallowedRefusalIsPublishedAndExplainIsNot() throws Exception {
    job.given("CREATE TABLE t (id STRING) USING json LOCATION '$DIR/out'");
    start();

    job.sql("EXPLAIN INSERT INTO t SELECT 'a'", "SELECT * FROM t").collect();
    job.refuses("INSERT INTO t SELECT 'a'", "OUTPUT_FIELD_TYPE_MISMATCH");

    PublishedRun published = PublishedRun.by(job);
    assertThat(fields(published.checks(), "status", "enforced")).containsExactly("FAILED,true");
    assertThat(published.writes()).isEmpty();
    assertThat(published.report().get("status").asText()).isEqualTo("FAIL");
    assertThat(fields(List.of(published.summary()), "checksFailed", "totalViolations"))
        .containsExactly("1,1");
  }

  @Test
  void aWriteThatFailsOrNeverRunsLendsNoKey() throws Exception {
    job.given("CREATE TABLE t (id LONG) USING json LOCATION '$DIR/out'");
    start();

    assertThatThrownBy(
            () ->
                job.sql(
                    "INSERT INTO t SELECT id FROM range(1) WHERE assert_true(id < 0, 'out of"
                        + " order') IS NULL"))
        .isNotInstanceOf(AnalysisException.class)
        .hasStackTraceContaining("out of order");
    analyse("INSERT INTO t SELECT id FROM range(2)");
    job.sql("INSERT INTO t SELECT id FROM range(3)");

    PublishedRun published = PublishedRun.by(job);
    List<String> keys = fields(published.checks(), "writeKey");
    assertThat(keys).hasSize(3);
    assertThat(fields(published.writes(), "writeKey", "rowCount"))
        .containsExactly(keys.get(2) + ",3");
  }

  private void analyse(String statement) throws ParseException {
    var state = job.spark.sessionState();
    state
        .executePlan(state.sqlParser().parsePlan(statement), CommandExecutionMode.SKIP())
        .assertAnalyzed();
  }

  @Test
  void writesOfSeveralThreadsKeepTheirKeysWhenTheListenerLags() throws Exception {
    start();
    CountDownLatch written = new CountDownLatch(1);
    SparkListener slow =
        new SparkListener() {
          @Override
          public void onOtherEvent(SparkListenerEvent event) {
            await(written);
          }
        };
    Dataset<Row> shared = rows(9);

    Engine.context().addSparkListener(slow);
    try {
      Stream.of(1, 2, 3)
          .map(
              count ->
                  CompletableFuture.runAsync(
                      () -> shared.where("id < " + count).write().json(job.path("out" + count)),
                      task -> new Thread(task).start()))
          .toList()
          .forEach(CompletableFuture::join);
    } finally {
      written.countDown();
      Engine.context().removeSparkListener(slow);
    }

    PublishedRun published = PublishedRun.by(job);
    assertThat(fields(published.writes(), "writeKey", "location"))
        .containsExactlyInAnyOrderElementsOf(fields(published.checks(), "writeKey", "location"));
    assertThat(fields(published.writes(), "location", "rowCount"))
        .hasSize(3)
        .allMatch(write -> write.matches(".*/out(.),\\1"));
  }

  private static void await(CountDownLatch latch) {
    try {
      latch.await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Test
  void everySessionReportsOnceHoweverManyListenersItHas() throws Exception {
    start();
    job.spark.listenerManager().register(new SparkAdapterListener(EntryPoints.ruleOf(job.gate)));
    SparkSession cleared = job.engine.session(job.gate);
    cleared.range(1).schema();
    cleared.listenerManager().clear();

    rows(1).write().json(job.path("out1"));
    ((SparkSession) Reflect.get(job.spark, "cloneSession")).range(2).write().json(job.path("out2"));
    cleared.range(3).write().json(job.path("out3"));

    assertThat(fields(PublishedRun.by(job).eachCheckHasItsWrite().writes(), "rowCount"))
        .containsExactly("1", "2", "3");
  }

  @Test
  void aJobThatPublishesNothingGetsNoListener() {
    int before = Engine.context().listenerBus().findListenersByClass(applications()).size();
    job.under(CONTRACT);

    rows(1).write().json(job.path("out"));

    assertThat(job.spark.listenerManager().listListeners()).isEmpty();
    assertThat(Engine.context().listenerBus().findListenersByClass(applications()).size())
        .isEqualTo(before);
  }

  private static scala.reflect.ClassTag<ApplicationListener> applications() {
    return scala.reflect.ClassTag$.MODULE$.apply(ApplicationListener.class);
  }
}
