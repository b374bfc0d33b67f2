package com.invaract.sparkadapter.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.invaract.verification.bridge.Core;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.execution.CommandExecutionMode;

/** Reads lineage from the report of the gate that a job opened last. */
public final class ReportedLineage {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** The setting that makes a gate keep lineage. */
  public static final String REPORT = "report=" + Engine.HOME.resolve("reports");

  private volatile long gate;

  /** Call it before {@link Job#under}. */
  public ReportedLineage(Job job) {
    job.core =
        request -> {
          byte[] answer = Core.bundled().dispatch(request);
          String text = new String(answer, UTF_8);
          if (text.startsWith("{\"opened\"")) {
            gate = parse(text).at("/opened/gate").asLong();
          }
          return answer;
        };
  }

  /** Has Spark analyse a statement, and so the gate check it, without running it. */
  public static void plan(Job job, String statement) {
    var state = job.spark.sessionState();
    try {
      state
          .executePlan(
              state.sqlParser().parsePlan(job.expand(statement)), CommandExecutionMode.SKIP())
          .assertAnalyzed();
    } catch (ParseException e) {
      throw new IllegalArgumentException(statement, e);
    }
  }

  public Stream<JsonNode> checks() {
    String request = "{\"report\":{\"gate\":" + gate + "}}";
    JsonNode report = parse(new String(Core.bundled().bare(request.getBytes(UTF_8)), UTF_8));
    return items(report.get("contractVerification"));
  }

  /** Returns the lineage of each write that was checked, oldest first. */
  public List<JsonNode> all() {
    return checks()
        .flatMap(check -> items(check.get("writes")))
        .map(write -> write.get("lineage"))
        .toList();
  }

  /** Returns that of the last write, as {@code x Computed people.email orders.id #pii; y ...}. */
  public String last() {
    List<JsonNode> all = all();
    return items(all.get(all.size() - 1)).map(ReportedLineage::describe).collect(joining("; "));
  }

  /** Returns an entry's sources in order, each with only the last name of its dataset. */
  public static List<String> sources(JsonNode entry) {
    return items(entry.get("sources"))
        .map(
            it ->
                it.get("dataset").asText().replaceAll(".*[./]", "")
                    + "."
                    + it.get("column").asText())
        .sorted()
        .toList();
  }

  public static Stream<JsonNode> items(JsonNode list) {
    return StreamSupport.stream(list.spliterator(), false);
  }

  private static String describe(JsonNode entry) {
    return Stream.of(
            Stream.of(entry.get("output").asText(), entry.get("derivation").asText()),
            sources(entry).stream(),
            items(entry.get("sensitivityTags")).map(tag -> "#" + tag.asText()))
        .flatMap(words -> words)
        .collect(joining(" "));
  }

  private static JsonNode parse(String text) {
    try {
      return JSON.readTree(text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
