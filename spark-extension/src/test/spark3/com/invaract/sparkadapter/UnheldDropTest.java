package com.invaract.sparkadapter;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.junit.jupiter.api.Test;
import scala.Function1;
import scala.runtime.BoxedUnit;

/** On a Spark whose catalog cannot be wrapped, an overwrite is refused ahead of its drop. */
class UnheldDropTest {
  private final Job job = Store.FILES.filled();
  private final SparkSession spark = sessionWithNoField();

  @Test
  void refusesToOverwriteATableThatExists() {
    assertThat(job.refuses(() -> save("overwrite", "t"), "UNVERIFIABLE_WRITE"))
        .hasMessageContaining("INSERT OVERWRITE");
    assertThat(job.rows("t")).containsExactly("old,1");
  }

  @Test
  void letsThroughWhatDropsNothing() {
    save("append", "t");
    save("overwrite", "u");

    assertThat(spark.table(job.expand("$DB.t")).count()).isEqualTo(2);
    assertThat(job.rows("u")).containsExactly("new,2");
  }

  private void save(String mode, String table) {
    spark
        .sql("SELECT 'new' AS code, 2L AS id")
        .write()
        .mode(mode)
        .saveAsTable(job.database + "." + table);
  }

  private SparkSession sessionWithNoField() {
    SparkSessionExtensions extensions = new SparkSessionExtensions();
    extensions.injectCheckRule(UnheldDropTest::guardWithNoField);
    return new SparkSession(
        Engine.context(),
        scala.Option.apply(job.admin.sharedState()),
        scala.Option.empty(),
        extensions,
        scala.collection.immutable.Map$.MODULE$.empty());
  }

  private static Function1<LogicalPlan, BoxedUnit> guardWithNoField(SparkSession session) {
    HeldDrops.Guard guard = new HeldDrops.Guard(session, Optional.empty());
    return plan -> {
      guard.beforePlan();
      return BoxedUnit.UNIT;
    };
  }
}
