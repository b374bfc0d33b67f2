package com.invaract.sparkadapter.enforce;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.testing.Engine;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.OrdersContract;
import com.invaract.sparkadapter.testing.TableKind;
import org.junit.jupiter.api.Test;

/** From 4.1, Spark runs an EXECUTE IMMEDIATE as it analyses it, even under EXPLAIN. */
class ExplainedExecutionTest {
  private final Job job =
      OrdersContract.govern(TableKind.FILES.filled(), "$DB.t", "saveMode: append");

  @Test
  void aGoodInsertRuns() {
    explain(OrdersContract.GOOD);

    assertThat(job.rows("t")).hasSize(Engine.since(4, 1) ? 2 : 1);
  }

  @Test
  void soABadOneIsJudged() {
    String explanation = explain(OrdersContract.BAD);

    assertThat(job.rows("t")).containsExactly("old,1");
    assertThat(explanation).contains(Engine.since(4, 1) ? OrdersContract.NULLS : "Physical Plan");
  }

  /** EXPLAIN turns a refusal into its result. */
  private String explain(String query) {
    return job.sql("EXPLAIN EXECUTE IMMEDIATE 'INSERT INTO t " + query + "'")
        .collectAsList()
        .toString();
  }
}
