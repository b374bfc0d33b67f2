package com.invaract.sparkadapter.enforce;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.invaract.sparkadapter.testing.DraftFile;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.OrdersContract;
import com.invaract.sparkadapter.testing.ReplayCheck;
import com.invaract.sparkadapter.testing.TableKind;
import com.invaract.verification.ContractViolationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A table that is built under another name is checked when it is renamed onto an output. */
@ExtendWith(ReplayCheck.class)
class RenameTest {
  private static final String CONTRACT =
      """
      inputs:
        - name: source
          location: $DIR/source
          schema:
            fields:
              - {name: code, type: string, required: true}
              - {name: maybe, type: string, sensitivityTags: [pii]}
      outputs:
        - name: orders
          location: $DB.t
          format: parquet
          saveMode: overwrite
          schema: {fields: [{name: code, type: string, required: true}, {name: id, type: long}]}
      rules: [{type: forbid_sensitive_flow, tags: [pii]}]
      """;

  private static final String AWAY = "ALTER TABLE t RENAME TO t_old";
  private static final String ONTO = "ALTER TABLE t_new RENAME TO t";

  private final Job job =
      OrdersContract.start(TableKind.FILES.filled(), CONTRACT, "scratch=$DB.t_new");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          parquet | SELECT code, string(id) AS id FROM source      | OUTPUT_FIELD_TYPE_MISMATCH
          orc     | SELECT code, id FROM source                    | OUTPUT_FORMAT_MISMATCH
          parquet | SELECT 'a' AS code, 1L AS id                   | MISSING_INPUT
          parquet | SELECT nvl(maybe, '') AS code, id FROM source  | RULE_SENSITIVE_FLOW_VIOLATION
          parquet | SELECT if(id > 0, code, NULL) code FROM source | OUTPUT_FIELD_NULLABILITY_MISMATCH
          """)
  void aBadTableIsRefusedAndTheLiveOneComesBack(String format, String query, String type) {
    job.sql("CREATE TABLE t_new USING " + format + " AS " + query);

    for (String removal : new String[] {"DROP TABLE t", AWAY}) {
      assertThatThrownBy(() -> job.sql(removal, ONTO))
          .hasMessageContainingAll("(1 violation)", "[" + type + "]", "Put back: ");
      assertThat(job.rows("t")).containsExactly("old,1");
    }
  }

  @Test
  void aGoodTableTakesThePlaceOfTheLiveOne() throws Exception {
    job.sql(
        "CREATE TABLE t_new USING parquet AS " + OrdersContract.GOOD,
        AWAY,
        ONTO,
        "DROP TABLE t_old");
    job.end();

    assertThat(job.rows("t")).containsExactly("new,2");
    assertThat(job.folder.resolve("warehouse").toFile().list()).containsExactly("t");
  }

  @Test
  void theOldTableIsStillKeptOnceTheJobHasDroppedIt() {
    job.sql(
        "CREATE TABLE t_new USING parquet AS " + OrdersContract.GOOD,
        AWAY,
        ONTO,
        "DROP TABLE t_old");

    assertThatThrownBy(() -> job.sql("INSERT OVERWRITE t " + OrdersContract.BAD))
        .hasMessageContaining("_invaract_t_old");
    assertThat(job.rows("t")).containsExactly("new,2");
  }

  @Test
  void anEmptyTableIsJudgedByItsColumnsAndItsWritesFollow() {
    job.sql("CREATE TABLE t_new (code INT) USING parquet", "DROP TABLE t");
    assertThatThrownBy(() -> job.sql(ONTO)).hasMessageContaining("[OUTPUT_FIELD_TYPE_MISMATCH]");

    job.sql("DROP TABLE t_new", "CREATE TABLE t_new (code STRING, id BIGINT) USING parquet");
    job.sql("DROP TABLE t", ONTO, "INSERT INTO t " + OrdersContract.GOOD);

    assertThat(job.rows("t")).containsExactly("new,2");
  }

  @Test
  void theRowsOfATableThatAnotherJobBuiltAreChecked() {
    String contract =
        "outputs: [{name: t, location: $DB.t, schema: {fields: [{name: code, type: string,"
            + " required: true}]}}]";
    job.under(contract, "scratch=$DB.t_new", "runtimeDataQuality=true");
    job.given("CREATE TABLE t_new USING parquet AS SELECT CAST(NULL AS STRING) AS code");

    assertThatThrownBy(() -> job.sql("DROP TABLE t", ONTO))
        .isInstanceOf(ContractViolationException.class)
        .hasMessageContaining("[RUNTIME_DATA_QUALITY_VIOLATION]");
    assertThat(job.rows("t")).containsExactly("old,1");

    job.sql("INSERT OVERWRITE t_new VALUES ('new')", "DROP TABLE t", ONTO);
    assertThat(job.rows("t")).containsExactly("new");
  }

  @Test
  void aSwapRunsUnderTheDraftOfARunThatHadNothingToPutAway() throws Exception {
    String build = "CREATE TABLE t_new USING parquet AS ";
    OrdersContract.start(job.given("DROP TABLE t"), "", DraftFile.settings(job));
    job.sql("DROP TABLE IF EXISTS t_new", build + OrdersContract.GOOD, ONTO);
    DraftFile draft = DraftFile.by(job);
    assertThat(draft.inferred(job)).isEqualTo(draft.text());

    OrdersContract.start(job, "", draft.enforcing(job));
    job.sql(
        "DROP TABLE IF EXISTS t_new", build + OrdersContract.GOOD, AWAY, ONTO, "DROP TABLE t_old");
    job.sql(build + "SELECT id FROM source", AWAY);

    assertThatThrownBy(() -> job.sql(ONTO))
        .hasMessageContainingAll("MISSING_OUTPUT_FIELD", "Put back");
    assertThat(job.rows("t")).containsExactly("new,2");
  }

  @Test
  void aTableThatWasPublishedFromAnotherOutputStaysPublished() throws Exception {
    job.given("CREATE TABLE t_new USING parquet AS SELECT 'new' AS code, 2L AS id");
    job.under("outputs: [{name: t, location: $DB.t}, {name: staged, location: $DB.t_new}]");

    job.sql("DROP TABLE t", ONTO);
    job.refuses("CREATE TABLE other USING parquet AS SELECT 1", "OUTPUT_LOCATION_MISMATCH");
    job.end();

    assertThat(job.rows("t")).containsExactly("new,2");
  }

  @Test
  void aBackupThatTheSwapDroppedComesBackToo() throws Exception {
    job.given("CREATE TABLE t_old USING parquet AS SELECT 'older' AS code, 0L AS id");
    String backup = "  - {name: backup, location: $DB.t_old, derivedFrom: []}\nrules:";
    OrdersContract.start(job, CONTRACT.replace("rules:", backup), "scratch=$DB.t_new");
    job.sql("CREATE TABLE t_new USING orc AS " + OrdersContract.GOOD, "DROP TABLE t_old", AWAY);

    assertThatThrownBy(() -> job.sql(ONTO)).hasMessageContaining("Put back: ");
    job.end();

    assertThat(job.rows("t")).containsExactly("old,1");
    assertThat(job.rows("t_old")).containsExactly("older,0");
  }

  @Test
  void aCreateWithTheWrongColumnsIsRefused() {
    job.given("DROP TABLE t", "CREATE TABLE model (code INT) USING parquet");

    job.refuses("CREATE TABLE t (code INT, id BIGINT) USING parquet", "OUTPUT_FIELD_TYPE_MISMATCH");
    job.refuses("CREATE TABLE t (id BIGINT) USING parquet", "MISSING_OUTPUT_FIELD");
    job.refuses("CREATE TABLE t (code STRING) USING orc", "OUTPUT_FORMAT_MISMATCH");
    job.refuses("CREATE TABLE t LIKE model", "OUTPUT_FIELD_TYPE_MISMATCH");

    job.sql("CREATE TABLE t (code STRING, id BIGINT) USING parquet");
    assertThat(job.rows("t")).isEmpty();
  }

  @Test
  void tagsComeBackWithTheRowsThatHadThem() {
    String second =
        "  - {name: staged, location: $DB.staged, derivedFrom: []}\n"
            + "rules: [{type: forbid_sensitive_flow, tags: [pii], outputs: [orders]}]";
    OrdersContract.start(
        job,
        (CONTRACT.substring(0, CONTRACT.indexOf("rules:")) + second)
            .replace("saveMode: overwrite", "derivedFrom: []"));
    job.sql("CREATE TABLE staged USING parquet AS SELECT nvl(maybe, '') AS code, id FROM source");
    String publish = "INSERT OVERWRITE t SELECT nvl(code, ''), id FROM staged";

    assertThatThrownBy(
            () ->
                job.sql("TRUNCATE TABLE staged", "INSERT INTO staged SELECT 1L AS id, 2L AS code"))
        .hasMessageContaining("Put back: ");

    job.refuses(publish, "RULE_SENSITIVE_FLOW_VIOLATION");
  }
}
