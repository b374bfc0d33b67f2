package com.invaract.sparkadapter.enforce;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.invaract.sparkadapter.testing.DataSnapshot;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.verification.ContractViolationException;
import com.invaract.verification.Violation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.yaml.snakeyaml.Yaml;

/** Runs the cases that every engine shares. tests/conformance/README.md defines them. */
@Tag("smoke")
@Tag("every-spark")
class ConformanceTest {
  private static final Path CASES =
      Path.of(System.getProperty("repository"), "tests/conformance/cases.yaml");

  private static final Map<String, String> SAMPLES =
      Map.of(
          "string", "'a'",
          "integer", "1",
          "long", "1L",
          "double", "1.5D",
          "boolean", "true",
          "array<string>", "array('a')");

  /** A mapping of the file. */
  private record Entry(Map<?, ?> values) {
    String text(String key) {
      return (String) values.get(key);
    }

    Entry entry(String key) {
      return new Entry(values.containsKey(key) ? (Map<?, ?>) values.get(key) : Map.of());
    }

    List<Entry> entries(String key) {
      return ((List<?>) values.get(key)).stream().map(it -> new Entry((Map<?, ?>) it)).toList();
    }

    List<String> texts(String key) {
      return ((List<?>) values.get(key)).stream().map(String.class::cast).toList();
    }

    List<String> keys() {
      return values.keySet().stream().map(String.class::cast).toList();
    }
  }

  /** Its folder is {@code $DATA}. */
  private final Job shared = new Job();

  private final Entry suite;

  ConformanceTest() throws IOException {
    suite = new Entry(new Yaml().<Map<?, ?>>load(Files.readString(CASES)));
  }

  @TestFactory
  Stream<DynamicTest> cases() {
    for (String folder : suite.entry("data").keys()) {
      Entry data = suite.entry("data").entry(folder);
      samples(shared.admin.range(1), data)
          .write()
          .format(data.text("format"))
          .save(shared.path(folder));
    }
    return suite.entries("cases").stream().map(it -> dynamicTest(it.text("name"), () -> run(it)));
  }

  private void run(Entry test) {
    Job job = new Job();
    Set<String> found = new TreeSet<>();
    if (!isRefused(() -> start(job, test), found)) {
      for (Entry write : test.entries("job")) {
        String folder = job.path(write.text("to"));
        Map<String, String> before = DataSnapshot.of(job);
        if (isRefused(() -> write(job, write, folder), found)) {
          assertThat(DataSnapshot.of(job)).as("the data after the refusal").isEqualTo(before);
          assertThat(Path.of(folder)).doesNotExist();
        } else {
          assertThat(Path.of(folder))
              .isDirectoryContaining(
                  it -> it.getFileName().toString().startsWith("part") && it.toFile().length() > 0);
        }
      }
    }
    assertThat(found).containsExactlyInAnyOrderElementsOf(test.texts("expect"));
  }

  private static boolean isRefused(Runnable action, Set<String> found) {
    try {
      action.run();
      return false;
    } catch (ContractViolationException refusal) {
      for (Violation violation : refusal.getViolations()) {
        found.add(violation.getType() + violation.getColumn().map(it -> " " + it).orElse(""));
      }
      return true;
    }
  }

  private void start(Job job, Entry test) {
    Entry files = test.entry("files");
    files.keys().forEach(name -> job.file(name, withData(files.text(name))));
    Entry settings = test.entry("settings");
    job.under(
        withData(test.text("contract")),
        settings.keys().stream()
            .map(key -> key + "=" + withData(settings.text(key)))
            .toArray(String[]::new));
  }

  private String withData(String text) {
    return text.replace("$DATA", shared.folder.toString());
  }

  private void write(Job job, Entry write, String folder) {
    List<Dataset<?>> sources = new ArrayList<>();
    for (String name : write.texts("from")) {
      Entry data = suite.entry("data").entry(name);
      sources.add(job.spark.read().format(data.text("format")).load(shared.path(name)));
    }
    if (sources.isEmpty()) {
      sources.add(job.sql("VALUES (1)"));
    }
    Dataset<Row> rows =
        sources.stream().map(it -> samples(it, write)).reduce(Dataset::union).orElseThrow();
    rows.write().mode("append").format(write.text("format")).save(folder);
  }

  /** Maps each row to the sample row of the schema that {@code place} names. */
  private Dataset<Row> samples(Dataset<?> rows, Entry place) {
    return place.text("format").equals("text")
        ? rows.selectExpr("'a' AS value")
        : rows.selectExpr(
            named(suite.entry("schemas").entries(place.text("schema"))).toArray(String[]::new));
  }

  private static Stream<String> named(List<Entry> columns) {
    return columns.stream().map(column -> sample(column) + " AS " + column.text("name"));
  }

  private static String sample(Entry column) {
    String value =
        column.text("type").equals("struct")
            ? named(column.entries("fields")).collect(joining(", ", "struct(", ")"))
            : SAMPLES.get(column.text("type"));
    // Always true, but no analysis can tell.
    return Boolean.TRUE.equals(column.values().get("nullable"))
        ? "CASE WHEN rand() < 2 THEN " + value + " END"
        : value;
  }
}
