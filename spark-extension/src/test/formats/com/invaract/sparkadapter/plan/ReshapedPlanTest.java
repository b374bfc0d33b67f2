package com.invaract.sparkadapter.plan;

import static org.assertj.core.api.Assertions.assertThat;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.testing.Engine;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.TableFormat;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.analysis.RewriteDeleteFromTable;
import org.apache.spark.sql.catalyst.analysis.RewriteMergeIntoTable;
import org.apache.spark.sql.catalyst.analysis.RewriteUpdateTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Repartition;
import org.apache.spark.sql.catalyst.plans.logical.WriteDelta;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A plan of unknown shape is refused by just those rules that need a fact from it. */
class ReshapedPlanTest {
  private static final String SWITCH = "test.reshape";
  private static final String UNVERIFIABLE = "RULE_UNVERIFIABLE_DML";
  private static final String MERGES = "{type: merge_condition, columns: [id]}";
  private static final String DELETES = "{type: forbid_unconditional_delete}";
  private static final String UPDATES = "{type: allowed_update_columns, columns: [note]}";

  private final Job job =
      TableFormat.MERGE_ON_READ.given(
          "CREATE TABLE t $USING AS SELECT * FROM VALUES (1, 'old'), (2, 'old') v(id, note)");

  /** Shuffles the rows of a merge-on-read write, as an extension that tunes file sizes might. */
  private static final class Shuffle extends Rule<LogicalPlan> {
    private final SparkSession session;

    Shuffle(SparkSession session) {
      this.session = session;
    }

    @Override
    public LogicalPlan apply(LogicalPlan plan) {
      if (!session.conf().contains(SWITCH)) {
        return plan;
      }
      // Spark rewrites row changes after every extension has run, unless one does it first.
      LogicalPlan rewritten =
          RewriteDeleteFromTable.apply(RewriteUpdateTable.apply(RewriteMergeIntoTable.apply(plan)));
      return rewritten instanceof WriteDelta write
          ? (LogicalPlan) write.withNewQuery(new Repartition(1, true, write.query()))
          : plan;
    }
  }

  @BeforeAll
  static void addTheExtensionToLaterSessions() throws ReflectiveOperationException {
    ((SparkSessionExtensions) Reflect.get(new Job(Engine.FORMATS).admin, "extensions"))
        .injectPostHocResolutionRule(Shuffle::new);
  }

  @Test
  void anUpdateConcernsOnlyTheRuleOnColumns() {
    String update = "UPDATE t SET note = 'new' WHERE id = 1";

    assertThat(under(UPDATES).refuses(update, UNVERIFIABLE))
        .hasMessageContaining("which columns this UPDATE changes");
    under(MERGES + ", " + DELETES).sql(update);

    assertThat(job.rows("t")).containsExactly("1,new", "2,old");
  }

  @Test
  void aMergeConcernsEveryRule() {
    String merge =
        "MERGE INTO t USING (SELECT 1 AS id) s ON t.id = s.id"
            + " WHEN MATCHED THEN UPDATE SET note = 'new'";

    under(MERGES).refuses(merge, UNVERIFIABLE);
    under(DELETES).refuses(merge, UNVERIFIABLE);
    under(UPDATES).refuses(merge, UNVERIFIABLE);
    under("").sql(merge);

    assertThat(job.rows("t")).containsExactly("1,new", "2,old");
  }

  @Test
  void aDeleteStillShowsItsPredicate() {
    under(MERGES + ", " + DELETES + ", " + UPDATES)
        .refuses("DELETE FROM t WHERE id = id", "RULE_UNCONDITIONAL_DELETE");
    job.sql("DELETE FROM t WHERE id % 2 = 0");

    assertThat(job.rows("t")).containsExactly("1,old");
  }

  private Job under(String rules) {
    TableFormat.MERGE_ON_READ.under(
        job,
        """
        outputs:
          - {name: t, location: $HERE.t, schema: {fields: [{name: note, type: string, nullable: false}]}}
        rules: [%s]
        """
            .formatted(rules));
    job.spark.conf().set(SWITCH, true);
    return job;
  }
}
