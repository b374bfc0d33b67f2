package com.invaract.sparkadapter.observe;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.invaract.sparkadapter.testing.DraftFile;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.PublishedRun;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A draft requires only the columns of an input that its job uses. */
class DraftedColumnsTest {
  private static final String ROW =
      "{\"a\": 1, \"b\": 2, \"c\": 3, \"s\": {\"x\": 1, \"y\": 2}, \"l\": [{\"p\": 1, \"q\": 2}]}";

  private static final Pattern REQUIRED =
      Pattern.compile("name: \"?(\\w+)\"?,?\\s+type: \\S+\\s+required: true");

  private final Job job = new Job();

  /** All but the last of the statements are run as they are, and the last is the query to write. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          SELECT count(*) AS n FROM src                                                   |
          SELECT * FROM src                                                               | a b c l p q s x y
          SELECT a FROM (SELECT *, b + 1 AS d FROM src) ORDER BY c                        | a c
          SELECT max(a) AS m FROM src WHERE s.x > 0 GROUP BY b                            | a b s x
          SELECT t.a FROM src t JOIN src u ON t.b = u.s.y                                 | a b s y
          SELECT s.x FROM (SELECT s FROM src UNION ALL SELECT s FROM src)                 | s x
          SELECT a FROM (SELECT DISTINCT a, b FROM src)                                   | a b
          SELECT a FROM (SELECT a, b FROM src EXCEPT SELECT a, c FROM src)                | a b c
          WITH w AS (SELECT * FROM src) SELECT rank() OVER (ORDER BY b) AS r FROM w       | b
          SELECT a FROM src t WHERE EXISTS (SELECT * FROM src u WHERE u.b = t.c)          | a b c
          SELECT a FROM src WHERE 1 IN (SELECT b FROM src)                                | a b
          SELECT d FROM src, LATERAL (SELECT c + 1 AS d)                                  | c
          SELECT e.p FROM src LATERAL VIEW explode(l) AS e                                | l p
          SELECT l.q, l[0].q AS first FROM src                                            | l q
          SELECT to_json(s) AS j FROM src                                                 | s x y
          SELECT sum(a) AS n FROM src GROUP BY ROLLUP (b)                                 | a b
          CREATE TABLE tmp USING orc AS SELECT * FROM src WHERE c > 0; SELECT s.y FROM tmp | c s y
          """)
  void theseAreUsed(String statements, String used) throws Exception {
    List<String> all = List.of(statements.split("; ", -1));
    job.under("", DraftFile.settings(job));
    source(ROW);
    all.subList(0, all.size() - 1).forEach(job::sql);
    job.sql(all.get(all.size() - 1)).write().parquet(job.path("out"));
    job.sql("DROP TABLE IF EXISTS tmp");

    String text = DraftFile.by(job).text();

    String inputs = text.substring(0, text.indexOf("\noutputs:"));
    assertThat(REQUIRED.matcher(inputs).results().map(it -> it.group(1)))
        .as(text)
        .containsExactly(used == null ? new String[0] : used.split(" ", -1));
  }

  @Test
  void anUnusedColumnMayGoOrChangeAndAUsedOneMayNot() throws Exception {
    job.under("", DraftFile.settings(job));
    staged(ROW, "tmpk3_x9vqa");
    DraftFile draft = DraftFile.by(job);
    assertThat(draft.inferred(job)).isEqualTo(draft.text());
    assertThat(draft.text())
        .contains("{name: b, type: any, required: false, nullable: true}  # unused long");

    job.under("", draft.enforcing(job));
    staged("{\"a\": 5, \"b\": \"text\", \"s\": {\"x\": 6}}", "tmp0c7wz1mm");
    assertThat(job.rows("parquet.`$DIR/out`")).containsExactly("5,6");

    source("{\"a\": \"five\", \"s\": {\"x\": 6}}");
    assertThat(
            job.refuses(
                () -> write("src"), "INPUT_FIELD_TYPE_MISMATCH", "OUTPUT_FIELD_TYPE_MISMATCH"))
        .hasMessageFindingMatch("(?s)\\[INPUT_FIELD.*\\[OUTPUT_FIELD.*fault of the input first");
  }

  @Test
  void aNewColumnIsANotice() throws Exception {
    job.under("", DraftFile.settings(job));
    staged(ROW, "tmpk3_x9vqa");
    String contract = job.file("draft.yaml", DraftFile.by(job).text());

    job.under("", PublishedRun.settings(job, "contract=" + contract));
    staged("{\"a\": 5, \"d\": 0, \"s\": {\"x\": 6, \"z\": 0}}", "tmp0c7wz1mm");

    assertThat(job.rows("parquet.`$DIR/out`")).containsExactly("5,6");
    List<JsonNode> checks = PublishedRun.by(job).checks();
    assertThat(checks.get(checks.size() - 1).at("/notices/0/columns"))
        .hasToString("[\"s.z\",\"d\"]");
  }

  private void source(String row) {
    job.file("in/rows.json", row);
    job.spark.read().json(job.path("in")).createOrReplaceTempView("src");
  }

  private void staged(String row, String folder) {
    source(row);
    job.sql("TABLE src").write().mode("overwrite").parquet(job.path(folder));
    write("parquet.`$DIR/" + folder + "`");
  }

  private void write(String from) {
    job.sql("SELECT a, s.x FROM " + from).write().mode("overwrite").parquet(job.path("out"));
  }
}
