package com.invaract.sparkadapter.rules;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.ConstraintVerdicts;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.TableFormat;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Constraints on the values that an UPDATE or a MERGE assigns. */
class RowChangeQualityTest {
  private static final String MERGE =
      "MERGE INTO t USING (SELECT id, CAST(id AS int) - 2 n FROM range(5)) s ON t.id = s.id ";

  @ParameterizedTest
  @EnumSource
  void judgesTheAssignedValuesAndTrustsTheOldOnes(TableFormat format) throws ParseException {
    Job job = format.given("CREATE TABLE t (id bigint, v int) $USING");
    ConstraintVerdicts verdicts = new ConstraintVerdicts(job);
    format.under(
        job,
        """
        outputs:
          - {name: t, location: $HERE.t, schema: {fields: [{name: v, type: int, constraints: [{type: range, gte: 0}]}]}}
        """,
        ConstraintVerdicts.SETTINGS.toArray(String[]::new));

    assertThat(verdicts.of("UPDATE t SET id = 1 WHERE id = 2")).containsExactly("Guaranteed");
    assertThat(verdicts.of("UPDATE t SET v = v - 1 WHERE v > 0")).containsExactly("Guaranteed");
    assertThat(verdicts.of("UPDATE t SET v = v - 1 WHERE id = 2")).containsExactly("NotGuaranteed");
    assertThat(verdicts.of(MERGE + "WHEN MATCHED AND n >= 0 THEN UPDATE SET v = n"))
        .containsExactly("Guaranteed");
    assertThat(
            verdicts.of(
                MERGE
                    + "WHEN MATCHED THEN UPDATE SET v = 1 WHEN NOT MATCHED THEN INSERT (id, v)"
                    + " VALUES (s.id, n)"))
        .containsExactly("NotGuaranteed");
    job.refuses("UPDATE t SET v = -1 WHERE id = 2", ConstraintVerdicts.REFUSAL);
    job.refuses(MERGE + "WHEN MATCHED THEN UPDATE SET v = -1", ConstraintVerdicts.REFUSAL);
  }
}
