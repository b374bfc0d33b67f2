package com.invaract.sparkadapter.rules;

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

/** {@code allowed_update_columns} of {@code note} and {@code addr.city}, and non-null values. */
@ParameterizedClass
@EnumSource(TableFormat.class)
@ExtendWith(ReplayCheck.class)
@Tag("slow")
class UpdateRuleTest {
  private static final String VIOLATION = "RULE_DISALLOWED_UPDATE_COLUMN";
  private static final String NULLABLE = "OUTPUT_FIELD_NULLABILITY_MISMATCH";
  private static final String MERGE =
      "MERGE INTO t USING (%s) s ON t.id = s.id AND t.region = s.region %s";

  private final TableFormat format;
  private final Job job;

  UpdateRuleTest(TableFormat format) {
    this.format = format;
    job = RowRulesTable.in(format);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          x                  | x = 2
          x                  | note = 'new', x = t.x + 1
          x                  | x = t.id
          x                  | x = CAST(t.x AS TINYINT)
          x                  | x = if(t.id > 3, t.x, 0)
          x                  | x = NULL
          region             | region = t.note
          addr.zip           | addr.zip = '02'
          addr.zip           | addr.zip = t.addr.city
          addr.zip           | addr = named_struct('city', 'Rome', 'zip', '02')
          addr               | addr = NULL
          tags               | tags = transform(t.tags, it -> upper(it))
          attrs              | attrs = map('k', 2)
          """)
  void refusesAChangeToAnUnlistedColumn(String column, String assignments) {
    for (String statement :
        List.of(
            "UPDATE t SET " + assignments,
            "UPDATE t SET " + assignments + " WHERE id = 0",
            merge(0, "WHEN MATCHED THEN UPDATE SET " + assignments),
            merge(0, "WHEN NOT MATCHED BY SOURCE THEN UPDATE SET " + assignments))) {
      assertThat(columns(job.refuses(statement, VIOLATION))).as(statement).containsExactly(column);
    }
  }

  @Test
  void namesWhatUpdateSetStarChangesButNotTheKeys() {
    assertThat(columns(job.refuses(merge(0, "WHEN MATCHED THEN UPDATE SET *"), VIOLATION)))
        .contains("x", "tags", "attrs")
        .anyMatch(column -> column.startsWith("addr"))
        .doesNotContain("id", "region", "note");
  }

  @Test
  void passesListedColumnsAndColumnsSetToThemselves() {
    int id = RowRulesTable.id();

    job.sql(
        "UPDATE t SET note = concat(note, '!'), addr.city = 'Rome', x = x, tags = tags,"
            + " attrs = attrs WHERE id = "
            + id);

    assertThat(RowRulesTable.read(job, "note, addr.*, x", id)).containsExactly("old!,Rome,01,1");
  }

  @Test
  void passesAStructThatIsRebuiltAroundAListedField() {
    int id = RowRulesTable.id();

    job.sql(
        merge(
            id,
            """
            WHEN MATCHED AND s.x > 1 THEN UPDATE SET addr = t.addr, id = s.id
            WHEN MATCHED THEN UPDATE SET addr = named_struct('city', s.note, 'zip', t.addr.zip)
            WHEN NOT MATCHED THEN INSERT *
            """));

    assertThat(RowRulesTable.read(job, "addr.*", id)).containsExactly("new,01");
  }

  @Test
  void passesUpdateSetStarWhenOnlyTheKeyIsUnlisted() {
    Job own =
        format.given(
            "CREATE TABLE t $USING AS SELECT * FROM VALUES (1, 'a'), (2, 'b') v(id, note)");
    format.under(
        own,
        """
        outputs: [{name: t, location: $HERE.t}]
        rules: [{type: allowed_update_columns, columns: [note]}]
        """);
    String merge =
        "MERGE INTO t USING (SELECT 1L AS id, 'b' AS note) s ON %s WHEN MATCHED THEN UPDATE SET *";

    own.refuses(merge.formatted("t.note = s.note"), VIOLATION);
    own.sql(merge.formatted("t.id = s.id"));

    assertThat(own.rows("t")).containsExactly("1,b", "2,b");
  }

  @Test
  void refusesAValueThatCanBeNull() {
    String maybe = "nullif(s.note, 'new')";

    job.refuses("UPDATE t SET note = NULL WHERE id = 0", NULLABLE);
    job.refuses("UPDATE t SET note = region WHERE id = 0", NULLABLE);
    job.refuses(merge(0, "WHEN MATCHED THEN UPDATE SET note = " + maybe), NULLABLE);
    job.refuses(
        MERGE.formatted(
            RowRulesTable.source(0).replace("'new'", "nullif(string(id), '0')"),
            "WHEN MATCHED THEN UPDATE SET note = 'new' WHEN NOT MATCHED THEN INSERT *"),
        NULLABLE);
  }

  @Test
  void passesAValueThatTheConditionProvesPresent() {
    int id = RowRulesTable.id();

    job.sql("UPDATE t SET note = region WHERE region IS NOT NULL AND id = " + id);

    assertThat(RowRulesTable.read(job, "note", id)).containsExactly("eu");
  }

  private static String merge(int id, String clauses) {
    return MERGE.formatted(RowRulesTable.source(id), clauses);
  }

  private static List<String> columns(ContractViolationException refusal) {
    return refusal.getViolations().stream().map(it -> it.getColumn().orElseThrow()).toList();
  }
}
