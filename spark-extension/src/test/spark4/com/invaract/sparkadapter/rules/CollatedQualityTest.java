package com.invaract.sparkadapter.rules;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.ConstraintVerdicts;
import com.invaract.sparkadapter.testing.Job;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.junit.jupiter.api.Test;

/** Under a collation, a filter for one text lets others through. */
class CollatedQualityTest {
  @Test
  void aCollatedComparisonProvesNothing() throws ParseException {
    Job job =
        new Job()
            .given(
                "CREATE TABLE t (plain string, loose string COLLATE UTF8_LCASE) USING parquet",
                "CREATE TABLE u (plain string) USING parquet");
    job.given("INSERT INTO t VALUES ('A', 'A')");
    ConstraintVerdicts verdicts =
        new ConstraintVerdicts(job)
            .under(
                "outputs: [{name: out, location: $DIR/out, schema: {fields: [{name: v, type:"
                    + " string, constraints: [{type: equals, value: a}]}]}}]");
    String write = "INSERT OVERWRITE DIRECTORY '$DIR/out' USING parquet ";

    assertThat(job.rows("(SELECT loose FROM t WHERE loose = 'a')")).containsExactly("A");
    assertThat(verdicts.of(write + "SELECT loose v FROM t WHERE loose = 'a'"))
        .containsExactly("NotGuaranteed");
    assertThat(verdicts.of(write + "SELECT plain v FROM u WHERE plain IN ('a' COLLATE UTF8_LCASE)"))
        .containsExactly("NotGuaranteed");
    assertThat(verdicts.of(write + "SELECT plain v FROM u WHERE plain = 'a'"))
        .containsExactly("Guaranteed");
  }
}
