package com.invaract.beamadapter;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.io.FileIO;
import org.apache.beam.sdk.io.TextIO;
import org.apache.beam.sdk.transforms.Contextful;
import org.apache.beam.sdk.transforms.Create;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A process of its own, which has only Beam's core and the Direct runner and ignores its flags. */
class BareJobTest {
  private static final String OTHER_MODULES =
      "(?!beam-(sdks-java-core|runners-direct|model|vendor))(beam-|.*avro|google-|proto-google|gcsio).*";

  /** Writes each of its ids, in a pipeline of its own, to the folder of that name. */
  static final class Main {
    record Order(long id) implements Serializable {}

    public static void main(String[] arguments) {
      for (long id : new long[] {1, RowGuardsTest.BAD}) {
        Pipeline pipeline = Pipeline.create();
        pipeline
            .apply(Create.of(new Order(id)))
            .apply(
                "Write",
                FileIO.<String, Order>writeDynamic()
                    .by(order -> "t" + order.id())
                    .withDestinationCoder(StringUtf8Coder.of())
                    .via(
                        Contextful.fn((Order order) -> "{\"id\": " + order.id() + "}"),
                        TextIO.sink())
                    .to("out")
                    .withNaming(folder -> FileIO.Write.defaultNaming(folder + "/part", "")));
        pipeline.run().waitUntilFinish();
      }
    }

    private Main() {}
  }

  @Test
  void isGatedAndGuarded(@TempDir Path parent) throws Exception {
    Job job = new Job(parent);
    job.write(
        "my contract.yaml",
        "{id: test, version: '1.0', outputs: [{name: out, location: '$DIR/out/t*', writtenBy: Write, %s}]}"
            .formatted(RowGuardsTest.ID));

    launch(job, Map.of(), "--invaractContract=my contract.yaml", RowGuardsTest.BY_ROWS);

    assertThat(job.read("log"))
        .contains("ContractViolationException", "RUNTIME_DATA_QUALITY_VIOLATION");
    assertThat(job.committed("out").values()).containsExactly("{\"id\": 1}\n");
  }

  @Test
  void aPinnedFileAttachesTheGateAndTheJobCannotTurnItOff(@TempDir Path parent) throws Exception {
    Job job = new Job(parent);
    job.write(
        "registry/contracts/test/versions/1.0",
        "{id: test, version: '1.0', outputs: [{name: out, location: '$DIR/out/t*', writtenBy: Write, %s}]}"
            .formatted(RowGuardsTest.ID));
    job.write(
        "policy.yaml",
        "inject: {minVerificationOptions: {runtimeDataQuality: true}, rules: [{type: expression,"
            + " id: own, message: No, expression: \"job.engine == 'beam-java' && job.app !="
            + " 'unnamed'\"}]}");
    job.write(
        "pinned",
        """
        spark.invaract.contract=registry://test@1.0
        spark.invaract.registryUrl=$DIR/registry
        spark.invaract.registryCache=$DIR/copies
        spark.invaract.orgPolicy=$DIR/policy.yaml
        spark.invaract.report=$DIR/runs/{app}
        """);

    launch(job, Map.of("INVARACT_PINNED_CONF", job.at("$DIR/pinned")), "--invaractMode=off");

    assertThat(job.read("log"))
        .contains("ContractViolationException", "RUNTIME_DATA_QUALITY_VIOLATION");
    assertThat(job.committed("out").values()).containsExactly("{\"id\": 1}\n");
    assertThat(job.read("runs/barejobtest_main/report.json"))
        .contains("\"given\":\"off\"", "sha256:");
    assertThat(job.files("copies").values()).anyMatch(it -> it.contains("id: test"));
  }

  private static void launch(Job job, Map<String, String> variables, String... flags)
      throws Exception {
    // A long class path would hide the arguments from the system's record of them.
    job.write(
        "options",
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .filter(entry -> !new File(entry).getName().matches(OTHER_MODULES))
            .collect(Collectors.joining(File.pathSeparator, "-XX:TieredStopAtLevel=1 -cp ", "")));
    String[] java = {
      ProcessHandle.current().info().command().orElseThrow(), "@options", Main.class.getName()
    };
    ProcessBuilder builder =
        new ProcessBuilder(Job.with(java, flags))
            .directory(job.folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(job.folder.resolve("log").toFile());
    builder.environment().putAll(variables);
    Process process = builder.start();
    try {
      assertThat(process.waitFor(5, TimeUnit.MINUTES)).isTrue();
    } finally {
      process.destroyForcibly();
    }
  }
}
