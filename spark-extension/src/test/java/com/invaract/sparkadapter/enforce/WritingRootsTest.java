package com.invaract.sparkadapter.enforce;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.plan.SerializationSpec;
import com.invaract.sparkadapter.testing.Job;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.write.BatchWrite;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The core refuses a root that it does not know, so it has to be shown each one that can write. */
@Tag("every-spark")
class WritingRootsTest {
  public record VendorWrite(BatchWrite write, LogicalPlan query) {}

  public record VendorRead(Scan scan) {}

  @Test
  void aRootThatHoldsAWriterIsShownWhateverItsName() {
    SerializationSpec spec =
        new Job().under("outputs: [{name: out, location: out}]").gate.enforcer.spec;
    WritingRoots roots = new WritingRoots(spec);

    assertThat(roots.get(VendorWrite.class)).isTrue();
    assertThat(roots.get(VendorRead.class)).isFalse();
  }
}
