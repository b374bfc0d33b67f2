package com.invaract.sparkadapter.rules;

import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.ReplayCheck;
import com.invaract.sparkadapter.testing.RowRulesTable;
import com.invaract.sparkadapter.testing.TableFormat;
import com.invaract.verification.ContractViolationException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code merge_condition} on {@code id} and {@code region}. */
@ParameterizedClass
@EnumSource(TableFormat.class)
@ExtendWith(ReplayCheck.class)
@Tag("slow")
class MergeRuleTest {
  private static final String VIOLATION = "RULE_MERGE_CONDITION_VIOLATION";
  private static final String UPDATE = "WHEN MATCHED THEN UPDATE SET note = s.note";
  private static final String INSERT = "WHEN NOT MATCHED THEN INSERT *";
  private static final String KEYS = "t.id = s.id AND t.region = s.region";

  private final Job job;

  MergeRuleTest(TableFormat format) {
    job = RowRulesTable.in(format);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          region | t.id = s.id
          id     | t.id = t.id AND t.region = s.region
          id     | s.id = s.id AND t.region = s.region
          id     | t.id >= s.id AND t.region = s.region
          id     | t.id BETWEEN s.id AND s.id + 1 AND t.region = s.region
          id     | t.id = 7 AND t.region = s.region
          id     | t.id = s.id + t.x AND t.region = s.region
          id     | t.id % 10 = s.id AND t.region = s.region
          id     | CAST(t.id AS BOOLEAN) = CAST(s.id AS BOOLEAN) AND t.region = s.region
          id     | NOT (t.id = s.id) AND t.region = s.region
          id     | (t.id = s.id OR t.x = s.x) AND t.region = s.region
          region | (t.id = s.id AND t.region = s.region) OR t.id = s.id
          """)
  void refusesAConditionThatDoesNotImplyAKey(String key, String condition) {
    for (String clauses : List.of(UPDATE, UPDATE + " " + INSERT, INSERT)) {
      ContractViolationException refusal =
          job.refuses(merge(RowRulesTable.source(0), condition, clauses), VIOLATION);

      assertThat(refusal.getViolations()).map(it -> it.getColumn().get()).containsExactly(key);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "t.id <=> s.id AND NOT (t.region <> s.region)",
        "CAST(t.id AS STRING) = s.code AND s.area = t.region AND t.x > 0 AND s.x > 0",
        "((t.id = s.id AND t.x > 0) OR (s.id = t.id AND t.x < 0)) AND (t.region = s.region) IS"
            + " TRUE",
        "(t.id, t.region) = (s.id, s.region)"
      })
  void passesAnySpellingOfTheKeys(String condition) {
    int id = RowRulesTable.id();
    String source =
        "SELECT *, string(id) AS code, region AS area FROM (" + RowRulesTable.source(id) + ")";

    job.sql(merge(source, condition, UPDATE));

    assertThat(RowRulesTable.read(job, "note", id)).containsExactly("new");
  }

  @Test
  void tellsTheSidesApartWhenATableIsMergedWithItself() {
    int id = RowRulesTable.id();
    String source = "SELECT * FROM t WHERE id = " + id;
    String update = "WHEN MATCHED THEN UPDATE SET note = concat(s.note, '!')";

    job.refuses(merge(source, "t.id = t.id AND t.region = s.region", update), VIOLATION);
    job.refuses(merge(source, KEYS, update + ", x = s.x"), "RULE_DISALLOWED_UPDATE_COLUMN");
    job.sql(merge(source, KEYS, update));

    assertThat(RowRulesTable.read(job, "note", id)).containsExactly("old!");
  }

  @Test
  void judgesAMergeThatOnlyInserts() {
    int id = 1000 + RowRulesTable.id();
    String twoClauses = "WHEN NOT MATCHED AND s.x > 0 THEN INSERT * " + INSERT;

    job.refuses(merge(RowRulesTable.source(id), "t.id = s.id", twoClauses), VIOLATION);
    job.sql(merge(RowRulesTable.source(id), KEYS, twoClauses));

    assertThat(RowRulesTable.read(job, "note", id)).containsExactly("new");
  }

  @Test
  void takesTheColumnsThatAMergeInsertsByTheirNames() {
    int id = 1000 + RowRulesTable.id();

    job.sql(
        merge(
            "SELECT %dL AS id, 'eu' AS note, 1 AS x, 'new' AS region".formatted(id),
            "t.id = s.id AND t.region = s.note",
            "WHEN NOT MATCHED THEN INSERT (id, region, x, note, addr, tags, attrs)"
                + " VALUES (s.id, s.note, s.x, s.region, null, null, null)"));

    assertThat(RowRulesTable.read(job, "region, note", id)).containsExactly("eu,new");
  }

  @Test
  void judgesAnAppendOverAnAntiJoinWithItsTarget() throws Exception {
    int id = 1000 + RowRulesTable.id();
    String source = RowRulesTable.source(id);

    job.refuses(
        "INSERT INTO t SELECT * FROM (" + source + ") s ANTI JOIN t ON s.id = t.id", VIOLATION);
    job.refuses(
        "INSERT INTO t SELECT * FROM (%s) s WHERE NOT EXISTS (SELECT 1 FROM t WHERE s.id = t.id)"
            .formatted(source),
        VIOLATION);
    job.refuses(
        () -> job.sql(source).join(job.spark.table("t"), "id", "left_anti").writeTo("t").append(),
        VIOLATION);
    job.sql(source)
        .as("s")
        .join(job.sql("SELECT id AS k, region AS r FROM t"), expr("id = k AND region = r"), "anti")
        .writeTo("t")
        .append();
    job.sql(
        "INSERT INTO t SELECT * FROM (%s) s WHERE NOT EXISTS (SELECT 1 FROM t WHERE %s)"
            .formatted(source, KEYS));

    assertThat(RowRulesTable.read(job, "note", id)).containsExactly("new");
  }

  private static String merge(String source, String condition, String clauses) {
    return "MERGE INTO t USING (" + source + ") s ON " + condition + " " + clauses;
  }
}
