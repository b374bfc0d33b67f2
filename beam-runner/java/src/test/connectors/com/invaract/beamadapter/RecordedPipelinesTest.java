package com.invaract.beamadapter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.verification.bridge.Core;
import com.invaract.verification.bridge.Gate;
import com.invaract.verification.bridge.JsonWriter;
import com.invaract.verification.bridge.Message;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.avro.generic.GenericRecord;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.extensions.avro.io.AvroIO;
import org.apache.beam.sdk.io.FileIO;
import org.apache.beam.sdk.io.TextIO;
import org.apache.beam.sdk.io.csv.CsvIO;
import org.apache.beam.sdk.io.gcp.bigquery.BigQueryIO;
import org.apache.beam.sdk.io.gcp.pubsub.PubsubIO;
import org.apache.beam.sdk.io.jdbc.JdbcIO;
import org.apache.beam.sdk.io.parquet.ParquetIO;
import org.apache.beam.sdk.values.Row;
import org.apache.commons.csv.CSVFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Pipelines that are built and not run. Under {@code -Precord}, the source of the Rust tests'. */
class RecordedPipelinesTest {
  private static final List<Consumer<Pipeline>> PIPELINES =
      List.of(
          p -> p.apply(TextIO.read().from("/lake/in/*")).apply(TextIO.write().to("/lake/out/a")),
          p -> Orders.rows(p).apply(CsvIO.writeRows("/lake/csv/a", CSVFormat.DEFAULT)),
          p ->
              p.apply(AvroIO.readGenericRecords(Orders.AVRO).from("/lake/warehouse/orders/*"))
                  .apply(
                      FileIO.<GenericRecord>write()
                          .via(ParquetIO.sink(Orders.AVRO))
                          .to("/lake/out")),
          p ->
              Orders.rows(p)
                  .apply(
                      JdbcIO.<Row>write()
                          .withDataSourceConfiguration(
                              JdbcIO.DataSourceConfiguration.create(
                                  "org.h2.Driver", "jdbc:h2:mem:lake"))
                          .withStatement("INSERT INTO out (id, amount) VALUES (?, ?)")
                          .withPreparedStatementSetter((row, statement) -> {})),
          p ->
              Orders.rows(p)
                  .apply(
                      BigQueryIO.<Row>write()
                          .useBeamSchema()
                          .withoutValidation()
                          .withMethod(BigQueryIO.Write.Method.STREAMING_INSERTS)
                          .to("webshop:sales.orders")),
          p ->
              p.apply(PubsubIO.readStrings().fromTopic("projects/webshop/topics/orders"))
                  .apply(PubsubIO.writeStrings().to("projects/webshop/topics/copies")));

  @Test
  void eachCrossesWithAWriteThatTheCorePlaces(@TempDir Path parent) throws Exception {
    Job job = new Job(parent);
    job.contract(Orders.ANY_OUT);
    Map<String, String> settings = Map.of("contract", job.at("$DIR/test.yaml"));
    Gate gate = Gate.open(Core.bundled(), "beamJava", settings, "file:/lake", new BeamFiles());
    List<String> lines = new ArrayList<>();
    try (Stub google = new Stub("{}")) {
      for (Consumer<Pipeline> build : PIPELINES) {
        Pipeline pipeline = Pipeline.create(job.options(google.arguments()));
        build.accept(pipeline);
        Map<String, Object> steps = StepTable.of(pipeline).describe(pipeline, gate.guide());

        Message answer = gate.check("checkPipeline", it -> it.name("pipeline").value(steps));

        assertThat(answer.object("refuse").text("message"))
            .contains("OUTPUT_LOCATION_MISMATCH")
            .doesNotContain("UNVERIFIABLE_WRITE");
        Object request = Map.of("checkPipeline", Map.of("gate", 0, "pipeline", steps));
        lines.add(new String(new JsonWriter().value(request).toBytes(), UTF_8));
      }
      assertThat(google.requests).isEmpty();
    }
    if (Boolean.getBoolean("record")) {
      String name = "rust-core/service/tests/recorded/beam-java.jsonl";
      Files.write(Path.of(System.getProperty("repository"), name), lines);
    }
  }
}
