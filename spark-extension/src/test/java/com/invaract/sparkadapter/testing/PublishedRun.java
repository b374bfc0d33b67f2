package com.invaract.sparkadapter.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The events and the report of a job that has ended. */
public record PublishedRun(Path folder, List<JsonNode> events, JsonNode report) {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Returns {@code others}, and the settings that have a job publish outside its own folder. */
  public static String[] settings(Job job, String... others) {
    String config =
        job.file(
            "notify.properties",
            """
            sink.enabled=true
            sink.class=com.invaract.verification.notification.FileNotificationSink
            sink.property.path=$DIR-published/events.jsonl
            """);
    Stream<String> own = Stream.of("notifyConfig=" + config, "report=$DIR-published");
    return Stream.concat(own, Stream.of(others)).toArray(String[]::new);
  }

  /** Ends the job, as the end of its context would. */
  public static PublishedRun by(Job job) throws Exception {
    Engine.context().listenerBus().waitUntilEmpty(120_000);
    job.gate.observer.end();
    Path folder = Path.of(job.folder + "-published");
    List<JsonNode> events = new ArrayList<>();
    for (String line : Files.readAllLines(folder.resolve("events.jsonl"))) {
      events.add(JSON.readTree(line));
    }
    return new PublishedRun(folder, events, JSON.readTree(folder.resolve("report.json").toFile()));
  }

  public List<JsonNode> checks() {
    return ofType("CONTRACT_VALIDATION");
  }

  public List<JsonNode> writes() {
    return ofType("WRITE");
  }

  public JsonNode summary() {
    assertThat(ofType("JOB_SUMMARY")).containsExactly(events.get(events.size() - 1));
    return events.get(events.size() - 1);
  }

  /** Returns the values of these fields in each event, as in {@code append,3}. */
  public static List<String> fields(List<JsonNode> events, String... names) {
    return events.stream()
        .map(event -> Stream.of(names).map(name -> event.get(name).asText()).toList())
        .map(values -> String.join(",", values))
        .toList();
  }

  /** Asserts that every check passed and has one write, in the events and in the report. */
  public PublishedRun eachCheckHasItsWrite() {
    List<String> keys = fields(checks(), "writeKey");
    assertThat(fields(checks(), "status")).containsOnly("PASSED");
    assertThat(fields(writes(), "writeKey")).doesNotHaveDuplicates().isEqualTo(keys);
    assertThat(report.get("transformationIR").findValuesAsText("writeKey")).isEqualTo(keys);
    return this;
  }

  private List<JsonNode> ofType(String type) {
    return events.stream().filter(event -> event.get("eventType").asText().equals(type)).toList();
  }
}
