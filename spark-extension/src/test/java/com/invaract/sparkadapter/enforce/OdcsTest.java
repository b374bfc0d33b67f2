package com.invaract.sparkadapter.enforce;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.Job;
import com.invaract.verification.ContractViolationException;
import org.junit.jupiter.api.Test;

/** A file in the Open Data Contract Standard as the contract. */
class OdcsTest {
  /** The job adds the {@code id} and the {@code version}. */
  private static final String RECEIPTS =
      """
      apiVersion: v3.1.0
      kind: DataContract
      servers:
        - {server: dev, type: local, path: "$DIR/dev/{model}", format: json}
        - {server: prod, type: local, path: "$DIR/prod/{model}/*.parquet", format: parquet}
      schema:
        - name: receipts
          physicalName: receipts_v2
          properties:
            - {name: receipt, physicalName: id, logicalType: integer, required: true, unique: true}
            - {name: shop, logicalType: string, physicalType: varchar(8)}
            - {name: total, logicalType: number, physicalType: "decimal(3,2)"}
      """;

  private final Job job = new Job().under(RECEIPTS, "server=prod");

  @Test
  void refusesAWriteThatBreaksItAndPassesItsTwin() {
    write("1 AS id, 'north' AS shop, 1.25 AS total");
    assertThat(job.rows("parquet.`$DIR/prod/receipts_v2`")).containsExactly("1,north,1.25");

    ContractViolationException refusal =
        job.refuses(
            () -> write("2.5D AS id, 'south' AS shop, 1.25D AS total"),
            "OUTPUT_FIELD_TYPE_MISMATCH");
    assertThat(refusal.getMessage())
        .contains("expected: any_integer; actual: double", "contract.yaml:12", "cast(\"long\")")
        .contains("expected: decimal(3,2); actual: double");
    assertThat(refusal.getViolations()).hasSize(2);

    write("2L AS id, 'south' AS shop, 2.50 AS total");
    assertThat(job.rows("parquet.`$DIR/prod/receipts_v2`")).containsExactly("2,south,2.50");
  }

  private void write(String columns) {
    job.sql("SELECT " + columns).write().mode("overwrite").parquet(job.path("prod/receipts_v2"));
  }
}
