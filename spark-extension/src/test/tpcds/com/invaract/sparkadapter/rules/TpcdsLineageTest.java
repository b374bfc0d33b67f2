package com.invaract.sparkadapter.rules;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.ReportedLineage;
import com.invaract.sparkadapter.testing.TaggedTables;
import com.invaract.sparkadapter.testing.Tpcds;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Compares lineage with sqlglot's on the TPC-DS queries in Spark's test jar. */
@Tag("slow")
class TpcdsLineageTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Path REPOSITORY = Path.of(System.getProperty("repository"));

  /**
   * The columns, counted from 1, where sqlglot is wrong, with each source that only it names. All
   * four are made of {@code grouping(x)}, which says whether a row is a subtotal over {@code x}. It
   * is the same whatever {@code x} holds, so no value of {@code x} flows into it.
   */
  private static final Map<String, String> DISAGREEMENTS =
      Map.of(
          "q27 3", "-store.s_state",
          "q36 4", "-item.i_category-item.i_class",
          "q70 4", "-store.s_county-store.s_state",
          "q86 4", "-item.i_category-item.i_class");

  @Test
  void noColumnIsOpaqueAndTheSourcesAgree() throws Exception {
    Map<String, String> queries = Tpcds.queries();
    Job job = new Job();
    Map<String, String[]> schema = createTables(job);
    String given = JSON.writeValueAsString(Map.of("schema", schema, "queries", queries));
    Process peer = sqlglot(job.file("tpcds.json", given), job.path("sqlglot.json"));
    ReportedLineage traces = new ReportedLineage(job);
    job.under("outputs: [{name: out, location: $DIR/out}]", ReportedLineage.REPORT);

    // Some queries give two columns one name, which no write allows.
    queries.forEach(
        (name, sql) -> {
          var rows = job.sql(sql);
          rows.toDF(names(rows.columns().length)).createOrReplaceTempView("result");
          ReportedLineage.plan(job, TaggedTables.write("out", "SELECT * FROM result"));
        });

    assertThat(peer.waitFor()).isZero();
    JsonNode theirs = JSON.readTree(new File(job.path("sqlglot.json")));
    List<JsonNode> ours = traces.all();
    assertThat(ours).hasSize(103).hasSameSizeAs(queries.keySet());
    Map<String, String> disagreements = new TreeMap<>();
    List<String> order = new ArrayList<>(queries.keySet());
    int columns = 0;
    for (int query = 0; query < order.size(); query++) {
      String name = order.get(query);
      assertThat(ours.get(query).size()).as(name).isEqualTo(theirs.get(name).size());
      for (int column = 0; column < ours.get(query).size(); column++, columns++) {
        JsonNode entry = ours.get(query).get(column);
        assertThat(entry.get("derivation").asText()).as(name).isNotEqualTo("Opaque");
        List<String> own = ReportedLineage.sources(entry);
        List<String> other =
            ReportedLineage.items(theirs.get(name).get(column)).map(JsonNode::asText).toList();
        if (!own.equals(other)) {
          disagreements.put(
              name + " " + (column + 1), only("+", own, other) + only("-", other, own));
        }
      }
    }
    System.out.println("TPC-DS: " + disagreements.size() + " of " + columns + " columns differ");
    assertThat(disagreements).isEqualTo(DISAGREEMENTS);
  }

  private static String only(String sign, List<String> these, List<String> others) {
    return these.stream()
        .filter(it -> !others.contains(it))
        .map(it -> sign + it)
        .collect(joining());
  }

  private static String[] names(int count) {
    return IntStream.rangeClosed(1, count).mapToObj(i -> "c" + i).toArray(String[]::new);
  }

  private static Process sqlglot(String input, String output) throws IOException {
    return new ProcessBuilder(
            REPOSITORY.resolve(".tools/venv/bin/python").toString(),
            REPOSITORY.resolve("spark-extension/src/test/tpcds/sqlglot_sources.py").toString(),
            input)
        .redirectOutput(new File(output))
        .redirectError(ProcessBuilder.Redirect.INHERIT)
        .start();
  }

  /** Returns the names of each table's columns. */
  private static Map<String, String[]> createTables(Job job) throws Exception {
    Map<String, String[]> schema = new TreeMap<>();
    Tpcds.tables()
        .forEach(
            (table, columns) -> {
              job.given("CREATE TABLE " + table + " (" + columns.toDDL() + ") USING parquet");
              schema.put(table, columns.fieldNames());
            });
    return schema;
  }
}
