package com.invaract.sparkadapter.enforce;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.Job;
import com.invaract.verification.ContractViolationException;
import com.invaract.verification.Violation;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a job's author sees. */
class RefusalTest {
  private static final String ORDERS =
      """
      outputs:
        - name: orders
          location: $DIR/out
          format: parquet
          saveMode: append
          schema:
            fields:
              - {name: order_id, type: long, required: true}
              - {name: amount, type: "decimal(12,2)"}
      extensions: {owner: data-platform}
      """;

  private final Job job = new Job().under(ORDERS);

  @Test
  void leavesParquetUnwrappedAndSaysWhereAndHowToFixEveryViolation() {
    ContractViolationException refusal =
        job.refuses(
            () ->
                job.sql("SELECT id AS orderid, 1.5D AS amount FROM range(3) WHERE id > 0")
                    .write()
                    .mode("overwrite")
                    .parquet(job.path("out")),
            "OUTPUT_SAVE_MODE_MISMATCH",
            "MISSING_OUTPUT_FIELD",
            "OUTPUT_FIELD_TYPE_MISMATCH");

    assertThat(refusal.getMessage().replaceAll("expires: [-0-9]+", "expires: DAY"))
        .isEqualTo(
            job.expand(
                """
                Contract violation: test@1.0 refuses the write to file:$DIR/out (3 violations; owner: data-platform)
                [OUTPUT_SAVE_MODE_MISMATCH] output `orders` declares `saveMode: append`, and this write uses overwrite
                    expected: append; actual: overwrite; contract: $DIR/contract.yaml:7
                    fix: Write with .mode("append").
                [MISSING_OUTPUT_FIELD] output `orders` lacks the required column `order_id`
                    expected: order_id long; actual: no such column; contract: $DIR/contract.yaml:10
                    fix: Rename it: .withColumnRenamed("orderid", "order_id").
                [OUTPUT_FIELD_TYPE_MISMATCH] the column `amount` of output `orders` has the wrong type
                    expected: decimal(12,2); actual: double; contract: $DIR/contract.yaml:11
                    fix: Cast it if every value fits: .withColumn("amount", col("amount").cast("decimal(12,2)")). If the type comes from an input that has changed, correct that instead.

                To lift this for a while, name a file with these lines in spark.invaract.waivers:
                waivers:
                  - {contract: "test", violation: OUTPUT_SAVE_MODE_MISMATCH, location: "file:$DIR/out", reason: "say why", expires: DAY}
                  - {contract: "test", violation: MISSING_OUTPUT_FIELD, column: "order_id", reason: "say why", expires: DAY}
                  - {contract: "test", violation: OUTPUT_FIELD_TYPE_MISMATCH, column: "amount", reason: "say why", expires: DAY}

                Plan:
                  Project id AS orderid, 1.5 AS amount
                    Filter id > cast(0 AS long)
                      Local values\
                """));
    Violation type = refusal.getViolations().get(2);
    assertThat(List.of(type.getColumn(), type.getExpected(), type.getActual(), type.getLocation()))
        .map(java.util.Optional::orElseThrow)
        .containsExactly("amount", "decimal(12,2)", "double", "file:" + job.path("out"));
    assertThat(refusal.getResult().getContract()).contains("test@1.0");
    assertThat(Path.of(job.path("out"))).doesNotExist();
  }

  @Test
  void passesOnceTheFixesAreApplied() {
    job.sql("SELECT id AS order_id, CAST(1.5 AS decimal(12,2)) AS amount FROM range(1)")
        .write()
        .mode("append")
        .parquet(job.path("out"));

    assertThat(job.rows("parquet.`$DIR/out`")).containsExactly("0,1.50");
  }
}
