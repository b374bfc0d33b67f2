package com.invaract.sparkadapter.rules;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.Engine;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.ReplayCheck;
import com.invaract.sparkadapter.testing.RowRulesTable;
import com.invaract.sparkadapter.testing.TableFormat;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code forbid_unconditional_delete}. {@link FormatVerdictCasesTest} has more predicates. */
@ParameterizedClass
@EnumSource(TableFormat.class)
@ExtendWith(ReplayCheck.class)
class DeleteRuleTest {
  private static final String VIOLATION = "RULE_UNCONDITIONAL_DELETE";

  private final Job job;

  DeleteRuleTest(TableFormat format) {
    job = RowRulesTable.in(format);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "WHERE x > 0 OR x <= 0"})
  void refusesADeleteOfEveryRow(String predicate) {
    job.refuses("DELETE FROM t " + predicate, VIOLATION);
  }

  @Test
  void refusesAPredicateThatReadsNoRow() {
    job.refuses("DELETE FROM t WHERE current_date() > DATE '2000-01-01'", "RULE_UNVERIFIABLE_DML");
  }

  @Test
  void refusesEveryOtherWayToEmptyTheTable() {
    Stream.of("TRUNCATE TABLE t", "DROP TABLE t", "DROP TABLE t PURGE")
        .filter(sql -> !sql.startsWith("TRUNCATE") || truncates())
        .forEach(sql -> job.refuses(sql, VIOLATION));
  }

  /** Delta 3 has no TRUNCATE, and Spark turns it down before any rule runs. */
  private boolean truncates() {
    return Engine.since(4, 0) || job.spark.catalog().currentCatalog().equals("ice");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "WHEN NOT MATCHED BY SOURCE THEN DELETE",
        "WHEN NOT MATCHED BY SOURCE AND 1 = 1 THEN DELETE",
        "WHEN MATCHED THEN UPDATE SET note = s.note WHEN NOT MATCHED BY SOURCE THEN DELETE",
        "WHEN NOT MATCHED BY SOURCE AND t.x > 0 THEN DELETE"
            + " WHEN NOT MATCHED BY SOURCE AND t.x <= 0 THEN DELETE"
      })
  void refusesAMergeThatDeletesWhateverItsSourceLacks(String clauses) {
    job.refuses(merge(0, clauses), VIOLATION);
  }

  @Test
  void refusesAMergeThatMatchesAndDeletesEveryRow() {
    job.refuses(
        "MERGE INTO t USING (SELECT 1) s ON true WHEN MATCHED THEN DELETE",
        VIOLATION,
        "RULE_MERGE_CONDITION_VIOLATION");
  }

  @Test
  void passesARealPredicate() {
    int id = RowRulesTable.id();

    job.sql("DELETE FROM t WHERE 1 = 1 AND id = " + id);

    assertThat(job.rows("(SELECT id FROM t WHERE id IN (0, " + id + "))")).containsExactly("0");
  }

  @Test
  void passesAMergeThatNamesTheRowsToDelete() {
    int matched = RowRulesTable.id();
    int unmatched = RowRulesTable.id();

    job.sql(
        merge(
            matched,
            "WHEN MATCHED THEN DELETE WHEN NOT MATCHED BY SOURCE AND t.id = %d THEN DELETE"
                .formatted(unmatched)));

    assertThat(job.rows("(SELECT id FROM t WHERE id IN (0, %d, %d))".formatted(matched, unmatched)))
        .containsExactly("0");
  }

  private static String merge(int id, String clauses) {
    return "MERGE INTO t USING (%s) s ON t.id = s.id AND t.region = s.region %s"
        .formatted(RowRulesTable.source(id), clauses);
  }
}
