package com.invaract.sparkadapter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.invaract.sparkadapter.testing.Job;
import com.invaract.verification.ContractViolationException;
import java.nio.file.Path;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import scala.runtime.BoxedUnit;

/** Attaching the rule from a job's own code. */
class FromCodeTest {
  private final Job job = new Job();

  @Test
  void forContractIsACheckRule() {
    String contract =
        job.file("own.yaml", "{id: own, version: 1.0, outputs: [{name: a, location: $DIR/a}]}");
    SparkSession.clearActiveSession();
    SparkSession.clearDefaultSession();
    SparkSession spark =
        SparkSession.builder()
            .withExtensions(
                extensions -> {
                  extensions.injectCheckRule(
                      ContractEnforcementRule.forContract("file://" + contract));
                  return BoxedUnit.UNIT;
                })
            .getOrCreate();

    spark.range(1).write().json(job.path("a"));
    job.refuses(() -> spark.range(1).write().json(job.path("b")), "OUTPUT_LOCATION_MISMATCH");
    assertThat(job.rows("json.`$DIR/a`")).containsExactly("0");
  }

  @Test
  void aBrokenContractFailsAtOnce() {
    Path contract = Path.of(job.file("own.yaml", "id: own"));

    assertThatThrownBy(() -> ContractEnforcementRule.forContract(contract))
        .isInstanceOf(ContractViolationException.class)
        .hasMessageContaining("[INVALID_CONTRACT]");
  }
}
