package com.invaract.sparkadapter.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.invaract.sparkadapter.enforce.WriteShapes;
import com.invaract.verification.ContractViolationException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.spark.sql.AnalysisException;
import org.junit.jupiter.api.function.Executable;

/** Takes one write shape from a dry run to enforcement of its draft. */
public record DraftRoundTrip(
    String name, Supplier<Job> scene, WriteShapes.Write write, String readFrom, List<String> rows)
    implements Executable {
  private static final String RENAMED = "SELECT code AS label, id FROM source";

  /** The shapes that pay no heed to the names of the query's columns. */
  private static final Pattern BY_POSITION =
      Pattern.compile("insertInto|INSERT (?!\\*|.*(BY NAME|DIRECTORY))");

  /** Those that fit names to a table or to buckets, which Spark may find impossible first. */
  private static final Pattern FITTED =
      Pattern.compile(
          "BY NAME|MERGE|saveAsTable(, append| in)|writeTo, (append|overwrite|dynamic)");

  @Override
  public void execute() throws Throwable {
    Job dry = scene.get();
    write.run(OrdersContract.start(dry, "", DraftFile.settings(dry)), OrdersContract.GOOD);
    assertThat(dry.rows(readFrom)).as("the rows after the dry run").isEqualTo(rows);
    DraftFile draft = DraftFile.by(dry);
    assertThat(draft.text()).contains("derivedFrom: [source]").doesNotContain("\n#");
    assertThat(draft.inferred(dry)).isEqualTo(draft.text());

    Job job = scene.get();
    OrdersContract.start(job, "", draft.enforcing(job));
    if (!BY_POSITION.matcher(name).find()) {
      refusesRenaming(job);
    }
    write.run(job, OrdersContract.GOOD);
    assertThat(job.rows(readFrom)).isEqualTo(rows);

    Throwable second = rerun(job, draft.enforcing(job));
    if (second != null && rerun(job, "mode=off") == null) {
      throw new AssertionError("Spark allows a rerun, and not under\n" + draft.text(), second);
    }
  }

  private void refusesRenaming(Job job) {
    Map<String, String> before = DataSnapshot.of(job);
    Throwable thrown = catchThrowable(() -> write.run(job, RENAMED));
    if (!(thrown instanceof AnalysisException && FITTED.matcher(name).find())) {
      assertThat(thrown)
          .isInstanceOf(ContractViolationException.class)
          .hasMessageContaining("[MISSING_OUTPUT_FIELD]");
    }
    assertThat(DataSnapshot.of(job)).as("the data after the refusal").isEqualTo(before);
  }

  private Throwable rerun(Job job, String... settings) {
    OrdersContract.start(job, "", settings);
    return catchThrowable(() -> write.run(job, OrdersContract.GOOD));
  }
}
